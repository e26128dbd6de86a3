signature: >-
  quantized_mean{N}d(Tensor self, int input_zero_point, int output_zero_point, int multiplier,
  int shift) -> (Tensor output)
summary: The mean of each channel, requantized.
family: window
ranks: [1, 2, 3]
geometry: global
dtypes: [int8, int16]
# So that a sum fits 32 bits.
max_taps: {int8: 8388608, int16: 65536}
tensors:
  self: {plane: full}
  output: {plane: pooled}
scalars:
  input_zero_point: {range: dtype, status: BAD_ZERO_POINT}
  output_zero_point: {range: dtype, status: BAD_ZERO_POINT}
  multiplier: {range: [0, 2147483647], status: BAD_MULTIPLIER}
  shift: {range: [-31, 30], status: BAD_SHIFT}
requantizes: true
reduction: requantized_mean
reference: opgen.reference:quantized_mean{N}d
