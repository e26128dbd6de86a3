signature: >-
  adaptive_max_pool{N}d_backward(Tensor grad_output, Tensor self, Tensor indices)
  -> (Tensor grad_input)
summary: Clears grad_input, then adds each gradient at its index.
family: window
ranks: [1, 2, 3]
geometry: adaptive
dtypes: [float16, bfloat16, float32, float64]
index_formats: [int64, int32]
derivative:
  reverse: gather
  forward: adaptive_max_pool{N}d_backward
tensors:
  grad_output: {plane: pooled}
  self: {plane: full, role: shape}
  indices: {plane: pooled, role: indices}
  grad_input: {plane: full}
scatter: add
reference: opgen.reference:adaptive_max_pool{N}d_backward
