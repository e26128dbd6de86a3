signature: >-
  quantized_depthwise_conv{N}d(Tensor self, Tensor weight, Tensor? bias, Tensor multiplier,
  Tensor shift, int[{N}] stride=1, int[{N}] padding=0, int[{N}] dilation=1,
  int input_zero_point=0, int output_zero_point=0,
  Scalar? activation_min=None, Scalar? activation_max=None) -> (Tensor output)
summary: The weighted sum of each channel's window, requantized and clamped.
ranks: [1, 2]
family: depthwise
dtypes: [int8]
layouts: [channels_last]
tensors:
  self: {plane: full}
  weight: {plane: window, role: constant}
  bias: {plane: single, role: constant, dtype: int32}
  multiplier: {plane: single, role: constant, dtype: int32}
  shift: {plane: single, role: constant, dtype: int32}
  output: {plane: pooled}
scalars:
  input_zero_point: {range: dtype, status: BAD_ZERO_POINT}
  output_zero_point: {range: dtype, status: BAD_ZERO_POINT}
requantizes: true
reference: opgen.reference:quantized_depthwise_conv{N}d
