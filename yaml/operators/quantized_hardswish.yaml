signature: >-
  quantized_hardswish(Tensor self, float input_scale, float output_scale, int input_zero_point=0,
  int output_zero_point=0) -> (Tensor output)
summary: x * relu6(x + 3) / 6, in fixed point.
family: elementwise
dtypes: [int8]
scalars:
  input_scale: {range: [1.0e-45, 3.4028235e+38]}
  output_scale: {range: [1.0e-45, 3.4028235e+38]}
  input_zero_point: {range: dtype, status: BAD_ZERO_POINT}
  output_zero_point: {range: dtype, status: BAD_ZERO_POINT}
reference: opgen.reference.elementwise:quantized_hardswish
