signature: dequantize(Tensor self, float scale, int zero_point=0) -> (Tensor output)
summary: (self - zero_point) * scale, in float32.
family: elementwise
dtypes: [int8, uint8, int16]
tensors:
  output: {dtype: float32}
scalars:
  scale: {range: [1.0e-45, 3.4028235e+38]}
  zero_point: {range: dtype, status: BAD_ZERO_POINT}
expression: ((float)self - (float)zero_point) * (float)scale
reference: opgen.reference.elementwise:dequantize
