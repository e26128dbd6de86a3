signature: lp_pool2d(Tensor self, int[2] kernel_size, int[2] stride=[]) -> (Tensor output)
summary: The Euclidean norm of each window, as torch.nn.LPPool2d(2, ...) gives it.
family: window
ranks: [2]
geometry: window
dtypes: [float32]
tensors:
  self: {plane: full}
  output: {plane: pooled}
reduction: norm
reference: reference.py:lp_pool2d
derivative:
  reverse: lp_pool2d_backward
