# ATen's 3-d operator has stride and padding. The rest of the window is there to decode offset8.
signature: >-
  max_unpool{N}d(Tensor self, Tensor indices, int[{N}] output_size, int[{N}] stride=[],
  int[{N}] padding=0, int[{N}] kernel_size=[], int[{N}] dilation=1) -> (Tensor output)
summary: Clears the output, then writes each element at its index.
family: window
ranks: [1, 2, 3]
geometry: unpool
dtypes: [float16, bfloat16, float32, float64, int8, uint8, int16, int32, int64]
index_formats: [int64, int32, offset8]
derivative:
  reverse: gather
  forward: max_unpool{N}d
tensors:
  self: {plane: pooled}
  indices: {plane: pooled, role: indices}
  output: {plane: full}
scatter: replace
reference: opgen.reference:max_unpool{N}d
