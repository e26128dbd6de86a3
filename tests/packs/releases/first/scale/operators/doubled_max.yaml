signature: doubled_max1d(Tensor self, int[1] kernel_size) -> (Tensor output)
summary: Twice each window's maximum, saturated.
ranks: [1]
geometry: window
dtypes: [int8]
tensors: {self: {plane: full, holds: values}, output: {plane: pooled}}
template: doubled_max.c.j2
reference: reference.py:doubled_max1d
