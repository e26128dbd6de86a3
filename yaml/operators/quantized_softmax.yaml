signature: >-
  quantized_softmax(Tensor self, int multiplier, int shift, ScalarType output_dtype="int8")
  -> (Tensor output)
summary: Along the last axis, onto the output's whole range. The scale is beta * input scale * 2^26.
family: softmax
dtypes: [int8]
output_dtypes: [int8, int16]
scalars:
  multiplier: {range: [0, 2147483647], status: BAD_MULTIPLIER}
  shift: {range: [0, 31], status: BAD_SHIFT}
reference: opgen.reference.elementwise:quantized_softmax
