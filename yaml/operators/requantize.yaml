signature: >-
  requantize(Tensor self, int multiplier, int shift, int input_zero_point=0,
  int output_zero_point=0, ScalarType output_dtype="int8") -> (Tensor output)
summary: The same numbers with another scale, zero point or type.
family: elementwise
dtypes: [int8, uint8, int16, int32]
output_dtypes: [int8, uint8, int16, int32]
scalars:
  multiplier: {range: [0, 2147483647], status: BAD_MULTIPLIER}
  shift: {range: [-31, 30], status: BAD_SHIFT}
  input_zero_point: {range: dtype, status: BAD_ZERO_POINT}
requantizes: true
expression: requantize((int64_t)self - input_zero_point, multiplier, shift) + output_zero_point
saturates: true
form: product
reference: opgen.reference.elementwise:requantize
