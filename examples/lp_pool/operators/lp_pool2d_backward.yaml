# All but grad_output come, by name, from the call of lp_pool2d.
signature: >-
  lp_pool2d_backward(Tensor grad_output, Tensor self, Tensor output, int[2] kernel_size,
  int[2] stride) -> (Tensor grad_input)
summary: Gives each tap its window's gradient, times its own value over the window's norm.
family: window
ranks: [2]
geometry: window
dtypes: [float32]
tensors:
  grad_output: {plane: pooled}
  self: {plane: full}
  output: {plane: pooled}
  grad_input: {plane: full}
template: lp_pool_backward.c.j2
reference: reference.py:lp_pool2d_backward
