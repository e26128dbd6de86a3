name: rv64gcv
summary: 64-bit RISC-V with the vector extension 1.0.
architecture: riscv64
cpu_features: [RVV]
flags: [-march=rv64gcv]
required_macros: [__riscv_v]
multicore: true
capabilities: [scratch_rows]
scratch_bytes: 24576
unroll_taps: 27
vectors:
  template: primitives/rvv/vectors.h.j2
  bytes: 32
  dtypes: [float16, bfloat16, float32, int8, uint8, int16, int32]
  index_dtypes: [float16, bfloat16, float32, int8, uint8, int16, int32]
  average_dtypes: [float16, bfloat16, float32, float64]
  strides: [2, 3, 4]
  spreads: true
sums:
  template: primitives/rvv/sums.h.j2
  lanes: {int8: 16, uint8: 16}
  loads_pairs: true
  vectors: 4
emulator:
  # Lanes that an instruction may leave undefined are filled with ones, as a real CPU may do.
  command:
    - qemu-riscv64
    - -cpu
    - rv64,v=true,vext_spec=v1.0,vlen=128,rvv_ta_all_1s=true,rvv_ma_all_1s=true
  package: qemu-user
  compilers:
    clang:
      programs: [clang-19, clang]
      flags: [--target=riscv64-linux-gnu, -static, -fuse-ld=lld, -Qunused-arguments]
      packages: [clang-19, lld-19, libc6-dev-riscv64-cross, libgcc-12-dev-riscv64-cross]
