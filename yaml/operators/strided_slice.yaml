signature: strided_slice(Tensor self, int[] start, int[] size, int[] step) -> (Tensor output)
summary: Along each axis, size elements from start on. A step may be negative.
family: copy
dtypes: [float32, int8, uint8, int16, int32, int64]
reference: opgen.reference.copies:strided_slice
