name: aarch64-neon
summary: 64-bit Arm with NEON.
architecture: aarch64
cpu_features: [ASIMD]
# NEON is on by default, and a -march here would clash with the user's -mcpu.
required_macros: [__AARCH64EL__, __ARM_NEON]
multicore: true
capabilities: [scratch_rows]
scratch_bytes: 24576
unroll_taps: 27
vectors:
  template: primitives/neon/vectors.h.j2
  bytes: 16
  dtypes: [float16, bfloat16, float32, int8, uint8, int16, int32]
  index_dtypes: [float16, bfloat16, float32, int8, uint8, int16, int32]
  average_dtypes: [float16, bfloat16, float32, float64]
  strides: [2, 3, 4]
  spreads: true
sums:
  template: primitives/neon/sums.h.j2
  lanes: {int8: 8, uint8: 8}
  loads_pairs: true
  vectors: 8
emulator:
  command: [qemu-aarch64, -cpu, cortex-a53]
  package: qemu-user
  compilers:
    gcc:
      programs: [aarch64-linux-gnu-gcc]
      flags: [-static]
      packages: [gcc-aarch64-linux-gnu, libc6-dev-arm64-cross]
    clang:
      programs: [clang-19, clang]
      flags: [--target=aarch64-linux-gnu, -static, -fuse-ld=lld, -Qunused-arguments]
      packages: [clang-19, lld-19, libc6-dev-arm64-cross, libgcc-12-dev-arm64-cross]
