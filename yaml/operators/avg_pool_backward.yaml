signature: >-
  avg_pool{N}d_backward(Tensor grad_output, Tensor self, int[{N}] kernel_size, int[{N}] stride,
  int[{N}] padding, bool ceil_mode, bool count_include_pad, int? divisor_override)
  -> (Tensor grad_input)
summary: Clears grad_input, then shares each gradient out over its window.
family: window
ranks: [1, 2, 3]
geometry: window
refuses_dilation: true
dtypes: [float16, bfloat16, float32, float64]
derivative:
  reverse: avg_pool{N}d
  forward: avg_pool{N}d_backward
tensors:
  grad_output: {plane: pooled}
  self: {plane: full, role: shape}
  grad_input: {plane: full}
scalars:
  # ATen's signature has no defaults. A layer takes the forward's.
  count_include_pad: {default: true}
  divisor_override: {default: null, excludes: 0, status: BAD_DIVISOR}
scatter: spread
reference: opgen.reference:avg_pool{N}d_backward
