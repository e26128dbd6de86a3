signature: pad(Tensor self, int[] before, int[] after, Scalar value=0) -> (Tensor output)
summary: Puts value before and after each axis.
family: copy
dtypes: [float32, int8, uint8, int16, int32, int64]
reference: opgen.reference.copies:pad
