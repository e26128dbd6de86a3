signature: >-
  quantized_mul(Tensor self, Tensor other, int multiplier, int shift, int input_zero_point=0,
  int other_zero_point=0, int output_zero_point=0,
  Scalar? activation_min=None, Scalar? activation_max=None) -> (Tensor output)
summary: The product, requantized and clamped.
family: elementwise
dtypes: [int8, int16]
scalars:
  multiplier: {range: [0, 2147483647], status: BAD_MULTIPLIER}
  shift: {range: [-31, 30], status: BAD_SHIFT}
  input_zero_point: {range: dtype, status: BAD_ZERO_POINT}
  # ExecuTorch's hard swish puts its offset of 3 here.
  other_zero_point: {range: [-32768, 32767], status: BAD_ZERO_POINT}
  output_zero_point: {range: dtype, status: BAD_ZERO_POINT}
requantizes: true
expression: >-
  requantize(((int64_t)self - input_zero_point) * ((int64_t)other - other_zero_point),
  multiplier, shift) + output_zero_point
saturates: true
form: product
reference: opgen.reference.elementwise:quantized_mul
