signature: >-
  quantized_relu(Tensor self, int multiplier, int shift, int negative_multiplier=0,
  int negative_shift=0, int input_zero_point=0, int output_zero_point=0,
  Scalar? activation_min=None, Scalar? activation_max=None) -> (Tensor output)
summary: ReLU, ReLU6 or leaky ReLU. Negative inputs have a scale of their own, of either sign.
family: elementwise
dtypes: [int8, int16]
scalars:
  multiplier: {range: [0, 2147483647], status: BAD_MULTIPLIER}
  shift: {range: [-31, 30], status: BAD_SHIFT}
  negative_multiplier: {range: [-2147483647, 2147483647], status: BAD_MULTIPLIER}
  negative_shift: {range: [-31, 30], status: BAD_SHIFT}
  input_zero_point: {range: dtype, status: BAD_ZERO_POINT}
  output_zero_point: {range: dtype, status: BAD_ZERO_POINT}
requantizes: true
expression: >-
  output_zero_point + ((self >= input_zero_point)
  ? requantize((int64_t)self - input_zero_point, multiplier, shift)
  : ((negative_multiplier >= 0)
  ? requantize((int64_t)self - input_zero_point, negative_multiplier, negative_shift)
  : -requantize((int64_t)self - input_zero_point, -negative_multiplier, negative_shift)))
saturates: true
reference: opgen.reference.elementwise:quantized_relu
