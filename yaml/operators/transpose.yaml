signature: transpose(Tensor self, int[] dims) -> (Tensor output)
summary: Axis n of the output is axis dims[n] of self.
family: copy
dtypes: [float32, int8, uint8, int16, int32, int64]
reference: opgen.reference.copies:transpose
