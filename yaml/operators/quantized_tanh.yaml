signature: quantized_tanh(Tensor self, float input_scale, int input_zero_point=0) -> (Tensor output)
summary: In fixed point, to a scale of 1/128 and a zero point of 0.
family: elementwise
dtypes: [int8]
scalars:
  input_scale: {range: [1.0e-45, 3.4028235e+38]}
  input_zero_point: {range: dtype, status: BAD_ZERO_POINT}
reference: opgen.reference.elementwise:quantized_tanh
