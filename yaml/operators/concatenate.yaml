signature: concatenate(Tensor self, Tensor other, int dim) -> (Tensor output)
summary: Joins along an axis. A layer's shapes may add other2, other3 and so on.
family: copy
dtypes: [float32, int8, uint8, int16, int32, int64]
reference: opgen.reference.copies:concatenate
