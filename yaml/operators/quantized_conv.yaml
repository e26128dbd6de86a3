signature: >-
  quantized_conv{N}d(Tensor self, Tensor weight, Tensor? bias, Tensor multiplier,
  Tensor shift, int[{N}] stride=1, int[{N}] padding=0, int[{N}] dilation=1,
  int input_zero_point=0, int output_zero_point=0,
  Scalar? activation_min=None, Scalar? activation_max=None) -> (Tensor output)
summary: The weighted sum of each window, across a group of channels, requantized and clamped.
ranks: [1, 2]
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
reference: opgen.reference:quantized_conv{N}d
