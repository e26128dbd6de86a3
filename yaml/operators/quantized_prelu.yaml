signature: >-
  quantized_prelu(Tensor self, Tensor other, int multiplier, int shift, int negative_multiplier,
  int negative_shift, int input_zero_point=0, int other_zero_point=0, int output_zero_point=0)
  -> (Tensor output)
summary: self, or where it is negative self * other.
family: elementwise
dtypes: [int8]
scalars:
  multiplier: {range: [0, 2147483647], status: BAD_MULTIPLIER}
  shift: {range: [-31, 30], status: BAD_SHIFT}
  negative_multiplier: {range: [0, 2147483647], status: BAD_MULTIPLIER}
  negative_shift: {range: [-31, 30], status: BAD_SHIFT}
  input_zero_point: {range: dtype, status: BAD_ZERO_POINT}
  other_zero_point: {range: dtype, status: BAD_ZERO_POINT}
  output_zero_point: {range: dtype, status: BAD_ZERO_POINT}
requantizes: true
expression: >-
  output_zero_point + ((self >= input_zero_point)
  ? requantize((int64_t)self - input_zero_point, multiplier, shift)
  : requantize(((int64_t)self - input_zero_point) * ((int64_t)other - other_zero_point),
  negative_multiplier, negative_shift))
saturates: true
reference: opgen.reference.elementwise:quantized_prelu
