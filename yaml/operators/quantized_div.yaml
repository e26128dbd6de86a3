signature: >-
  quantized_div(Tensor self, Tensor other, float scale, int input_zero_point=0,
  int other_zero_point=0, int output_zero_point=0) -> (Tensor output)
summary: The quotient times scale in float32, rounded half away from zero. Dividing by 0 gives 0.
family: elementwise
dtypes: [int8, int16]
scalars:
  scale: {range: [1.0e-30, 1.0e+12]}
  input_zero_point: {range: dtype, status: BAD_ZERO_POINT}
  other_zero_point: {range: dtype, status: BAD_ZERO_POINT}
  output_zero_point: {range: dtype, status: BAD_ZERO_POINT}
# It counts whole halves, and takes an odd one away from zero.
expression: >-
  output_zero_point + ((other == other_zero_point) ? 0
  : (((int64_t)((((float)self - (float)input_zero_point) / ((float)other - (float)other_zero_point))
  * (2.0f * (float)scale)) + (((self < input_zero_point) == (other < other_zero_point)) ? 1 : -1)) / 2))
saturates: true
reference: opgen.reference.elementwise:quantized_div
