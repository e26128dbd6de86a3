signature: adaptive_argmin{N}d(Tensor self, int[{N}] output_size) -> (Tensor indices)
summary: Where the last minimum of each window lies.
ranks: [1, 3]
geometry: adaptive
dtypes: [int16]
index_formats: [int64, int32]
tensors:
  self: {plane: full}
  indices: {plane: pooled, holds: indices}
template: argmin.c.j2
reference: reference.py:argmin{N}d
