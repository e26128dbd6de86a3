name: x86-avx2
summary: x86-64 with AVX2.
architecture: x86_64
cpu_features: [AVX2, F16C]
flags: [-mavx2, -mf16c]
required_macros: [__AVX2__]
multicore: true
capabilities: [scratch_rows]
scratch_bytes: 24576
unroll_taps: 27
vectors:
  template: primitives/x86/avx2.h.j2
  bytes: 32
  template_64bit: primitives/x86/64bit.h.j2
  dtypes: [float16, bfloat16, float32, float64, int8, uint8, int16, int32, int64]
  index_dtypes: [float16, bfloat16, float32, float64, int8, uint8, int16, int32, int64]
  average_dtypes: [float16, bfloat16, float32, float64]
  strides: [2, 3, 4]
  spreads: true
sums:
  template: primitives/x86/sums.h.j2
  lanes: {int8: 16, uint8: 16}
  loads_pairs: true
  vectors: 4
