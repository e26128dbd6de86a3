signature: >-
  max_pool{N}d_with_indices(Tensor self, int[{N}] kernel_size, int[{N}] stride=[],
  int[{N}] padding=0, int[{N}] dilation=1, bool ceil_mode=False) -> (Tensor output, Tensor indices)
summary: The maximum of each window, and where it lies.
family: window
ranks: [1, 2, 3]
geometry: window
dtypes: [float16, bfloat16, float32, float64, int8, uint8, int16, int32, int64]
index_formats: [int64, int32, offset8]
derivative:
  reverse: max_pool{N}d_with_indices_backward
  forward: gather
torch_module: MaxPool{N}d
torch_channels_last_ranks: [2, 3]
tensors:
  self: {plane: full}
  output: {plane: pooled}
  indices: {plane: pooled, role: indices}
reduction: max
reference: opgen.reference:max_pool{N}d_with_indices
