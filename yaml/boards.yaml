# The boards that QEMU emulates. A target names one as its `board`.

platforms:
  cortex-m: &cortex-m
    tool_prefix: arm-none-eabi-
    compiler_package: gcc-arm-none-eabi
    libc_package: libnewlib-arm-none-eabi
    # newlib is built with short enums, which are gcc's default here and not clang's.
    clang_flags: [--target=arm-none-eabi, -fshort-enums]
    emulator: qemu-system-arm
    emulator_package: qemu-system-arm
    start_up: boards/cortex_m.j2
  riscv: &riscv
    tool_prefix: riscv64-unknown-elf-
    compiler_package: gcc-riscv64-unknown-elf
    libc_package: picolibc-riscv64-unknown-elf
    gcc_flags: [--specs=picolibc.specs]
    clang_flags: [--target=riscv32-unknown-elf]
    emulator: qemu-system-riscv32
    emulator_package: qemu-system-misc
    start_up: boards/riscv.j2

boards:
  microbit:
    platform: *cortex-m
    core: Cortex-M0
    machine: microbit
    flash: {origin: 0, bytes: 0x40000}
    ram: {origin: 0x20000000, bytes: 0x4000}
    stack_bytes: 0x800
    # TIMER0 of the nRF51: 32 bits wide, undivided, started, and captured before each reading.
    timer:
      address: 0x40008540
      hertz: 16000000
      start: {0x40008508: 3, 0x40008510: 0, 0x40008000: 1}
      latch: {0x40008040: 1}
  mps2-an385: &an385
    platform: *cortex-m
    core: Cortex-M3
    machine: mps2-an385
    flash: {origin: 0, bytes: 0x400000}
    ram: {origin: 0x21000000, bytes: 0x1000000}
    timer: {address: 0x40028018, hertz: 25000000}
    slow_timer: {address: 0x40028014, hertz: 100}
  # The micro:bit is QEMU's only Cortex-M0, and most layers do not fit its RAM.
  mps2-an385-aligned:
    <<: *an385
    trap_unaligned: true
  mps2-an386:
    <<: *an385
    core: Cortex-M4
    machine: mps2-an386
  mps2-an500:
    <<: *an385
    core: Cortex-M7
    machine: mps2-an500
    ram: {origin: 0x60000000, bytes: 0x1000000}
  mps2-an505: &an505
    platform: *cortex-m
    core: Cortex-M33
    machine: mps2-an505
    flash: {origin: 0x10000000, bytes: 0x400000}
    ram: {origin: 0x80000000, bytes: 0x1000000}
    timer: {address: 0x50302018, hertz: 20000000}
    slow_timer: {address: 0x50302014, hertz: 100}
  # QEMU has no Cortex-M23.
  mps2-an505-aligned:
    <<: *an505
    trap_unaligned: true
  mps3-an547:
    platform: *cortex-m
    core: Cortex-M55
    machine: mps3-an547
    # It starts from 512 KB at 0, which a large library would not fit.
    boot: {origin: 0, bytes: 0x80000}
    flash: {origin: 0x21000000, bytes: 0x400000}
    ram: {origin: 0x60000000, bytes: 0x1000000}
    timer: {address: 0x49302018, hertz: 20000000}
    slow_timer: {address: 0x49302014, hertz: 100}
  virt-rv32:
    platform: *riscv
    core: RV32IMC
    machine: virt
    options: [-bios, none, -cpu, "rv32,a=off,f=off,d=off,zba=off,zbb=off,zbc=off,zbs=off"]
    flash: {origin: 0x80000000, bytes: 0x400000}
    ram: {origin: 0x81000000, bytes: 0x1000000}
    slow_timer: {address: 0x0200BFF8, hertz: 10000000}
