signature: >-
  max_pool{N}d_with_indices_backward(Tensor grad_output, Tensor self, int[{N}] kernel_size,
  int[{N}] stride, int[{N}] padding, int[{N}] dilation, bool ceil_mode, Tensor indices)
  -> (Tensor grad_input)
summary: Clears grad_input, then adds each gradient at its index.
family: window
ranks: [1, 2, 3]
geometry: window
dtypes: [float16, bfloat16, float32, float64]
index_formats: [int64, int32, offset8]
derivative:
  reverse: gather
  forward: max_pool{N}d_with_indices_backward
tensors:
  grad_output: {plane: pooled}
  self: {plane: full, role: shape}
  indices: {plane: pooled, role: indices}
  grad_input: {plane: full}
scatter: add
reference: opgen.reference:max_pool{N}d_with_indices_backward
