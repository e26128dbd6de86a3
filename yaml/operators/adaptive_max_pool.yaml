signature: >-
  adaptive_max_pool{N}d(Tensor self, int[{N}] output_size) -> (Tensor output, Tensor indices)
summary: The maximum of windows sized to give output_size, and where it lies.
family: window
ranks: [1, 2, 3]
geometry: adaptive
dtypes: [float16, bfloat16, float32, float64, int8, uint8, int16, int32, int64]
index_formats: [int64, int32]
derivative:
  reverse: adaptive_max_pool{N}d_backward
  forward: gather
torch_module: AdaptiveMaxPool{N}d
torch_channels_last_ranks: [2]
tensors:
  self: {plane: full}
  output: {plane: pooled}
  indices: {plane: pooled, role: indices}
reduction: max
reference: opgen.reference:adaptive_max_pool{N}d
