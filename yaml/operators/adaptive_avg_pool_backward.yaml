signature: adaptive_avg_pool{N}d_backward(Tensor grad_output, Tensor self) -> (Tensor grad_input)
summary: Clears grad_input, then shares each gradient out over its window.
family: window
ranks: [1, 2, 3]
geometry: adaptive
dtypes: [float16, bfloat16, float32, float64]
derivative:
  reverse: adaptive_avg_pool{N}d
  forward: adaptive_avg_pool{N}d_backward
tensors:
  grad_output: {plane: pooled}
  self: {plane: full, role: shape}
  grad_input: {plane: full}
scatter: spread
reference: opgen.reference:adaptive_avg_pool{N}d_backward
