version: 1
signature: >-
  coverage{N}d(Tensor self, int[{N}] kernel_size, int[{N}] stride=[], int[{N}] padding=0,
  int[{N}] dilation=1, bool ceil_mode=False, float scale=1.0, Scalar? bias=None)
  -> (Tensor counts, Tensor marks)
summary: Each window's scaled number of taps, and minus infinity wherever one reads.
ranks: [1, 2]
geometry: window
dtypes: [float32]
tensors:
  self: {plane: full, holds: shape}
  counts: {plane: pooled}
  marks: {plane: full}
template: coverage.c.j2
reference: reference.py:coverage{N}d
