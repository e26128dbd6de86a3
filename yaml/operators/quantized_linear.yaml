signature: >-
  quantized_linear(Tensor self, Tensor weight, Tensor? bias, Tensor multiplier, Tensor shift,
  int input_zero_point=0, int output_zero_point=0,
  Scalar? activation_min=None, Scalar? activation_max=None) -> (Tensor output)
summary: Weighted sums along the last axis, requantized and clamped.
ranks: [0]
family: convolution
dtypes: [int8]
layouts: [channels_last]
tensors:
  self: {plane: full}
  weight: {plane: filter, role: constant}
  bias: {plane: single, role: constant, dtype: int32}
  multiplier: {plane: scale, role: constant, dtype: int32}
  shift: {plane: scale, role: constant, dtype: int32}
  output: {plane: pooled}
scalars:
  input_zero_point: {range: dtype, status: BAD_ZERO_POINT}
  output_zero_point: {range: dtype, status: BAD_ZERO_POINT}
requantizes: true
reference: opgen.reference:quantized_linear
