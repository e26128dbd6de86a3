signature: >-
  quantized_add(Tensor self, Tensor other, int input_multiplier, int input_shift,
  int other_multiplier, int other_shift, int multiplier, int shift, int input_zero_point=0,
  int other_zero_point=0, int output_zero_point=0,
  Scalar? activation_min=None, Scalar? activation_max=None) -> (Tensor output)
summary: Scales each input times 2^20 (int16, 2^15), and requantizes their sum.
family: elementwise
dtypes: [int8, int16]
scalars:
  input_multiplier: {range: [0, 2147483647], status: BAD_MULTIPLIER}
  input_shift: {range: [-31, 0], status: BAD_SHIFT}
  other_multiplier: {range: [-2147483647, 2147483647], status: BAD_MULTIPLIER}
  other_shift: {range: [-31, 0], status: BAD_SHIFT}
  multiplier: {range: [0, 2147483647], status: BAD_MULTIPLIER}
  shift: {range: [-31, 30], status: BAD_SHIFT}
  input_zero_point: {range: dtype, status: BAD_ZERO_POINT}
  other_zero_point: {range: dtype, status: BAD_ZERO_POINT}
  output_zero_point: {range: dtype, status: BAD_ZERO_POINT}
requantizes: true
expression: >-
  requantize(scaled_term(self, input_zero_point, input_multiplier, input_shift, sizeof(self))
  + scaled_term(other, other_zero_point, other_multiplier, other_shift, sizeof(other)),
  multiplier, shift) + output_zero_point
saturates: true
form: sum
reference: opgen.reference.elementwise:quantized_add
