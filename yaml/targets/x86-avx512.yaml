name: x86-avx512
summary: x86-64 with AVX-512 F, BW, DQ and VL.
architecture: x86_64
cpu_features: [AVX512F, AVX512BW, AVX512DQ, AVX512VL]
flags: [-mavx512f, -mavx512bw, -mavx512dq, -mavx512vl]
required_macros: [__AVX512F__, __AVX512BW__, __AVX512DQ__, __AVX512VL__]
multicore: true
capabilities: [scratch_rows]
scratch_bytes: 24576
unroll_taps: 27
vectors:
  template: primitives/x86/avx512.h.j2
  bytes: 64
  half_template: primitives/x86/avx512_half.h.j2
  template_64bit: primitives/x86/64bit.h.j2
  dtypes: [float16, bfloat16, float32, float64, int8, uint8, int16, int32, int64]
  index_dtypes: [float16, bfloat16, float32, float64, int8, uint8, int16, int32, int64]
  average_dtypes: [float16, bfloat16, float32, float64]
  strides: [2, 3, 4]
  spreads: true
  adds_widened: true
sums:
  template: primitives/x86/sums.h.j2
  lanes: {int8: 16, uint8: 16}
  loads_pairs: true
  vectors: 4
