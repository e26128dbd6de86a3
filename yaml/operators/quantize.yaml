signature: >-
  quantize(Tensor self, float scale, int zero_point=0, ScalarType output_dtype="int8")
  -> (Tensor output)
summary: self / scale in float32, rounded half away from zero, plus the zero point.
family: elementwise
dtypes: [float32]
output_dtypes: [int8, uint8, int16]
scalars:
  scale: {range: [1.0e-45, 3.4028235e+38]}
  zero_point: {range: [-32768, 32767], status: BAD_ZERO_POINT}
form: quotient
reference: opgen.reference.elementwise:quantize
