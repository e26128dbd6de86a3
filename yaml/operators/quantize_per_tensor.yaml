signature: >-
  quantize_per_tensor(Tensor self, float scale, int zero_point=0, ScalarType output_dtype="int8")
  -> (Tensor output)
summary: self * (1 / scale) in float32, rounded half to even, plus the zero point.
family: elementwise
dtypes: [float32]
output_dtypes: [int8, int16]
scalars:
  # Beyond this range, a core that flushes subnormals to zero could differ.
  scale: {range: [1.0e-30, 1.0e+30]}
  zero_point: {range: [-32768, 32767], status: BAD_ZERO_POINT}
form: reciprocal
reference: opgen.reference.elementwise:quantize_per_tensor
