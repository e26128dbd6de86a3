signature: >-
  max_pool{N}d_backward(Tensor grad_output, Tensor self, int[{N}] kernel_size, int[{N}] stride=[],
  int[{N}] padding=0, int[{N}] dilation=1, bool ceil_mode=False) -> (Tensor grad_input)
summary: Clears grad_input, then adds each gradient at its window's maximum, found again.
family: window
ranks: [1, 2, 3]
geometry: window
dtypes: [float16, bfloat16, float32, float64]
derivative:
  reverse: {grad_output: gather, self: zero}
  forward: max_pool{N}d_backward
  indices_from: max_pool{N}d_with_indices
tensors:
  grad_output: {plane: pooled}
  self: {plane: full}
  grad_input: {plane: full}
reduction: max
scatter: add
reference: opgen.reference:max_pool{N}d_backward
