# What a float max_poolNd layer with an `activation` computes. A project cannot name it.
signature: >-
  clamped_max_pool{N}d(Tensor self, int[{N}] kernel_size, int[{N}] stride=[],
  int[{N}] padding=0, int[{N}] dilation=1, bool ceil_mode=False,
  Scalar? activation_min=None, Scalar? activation_max=None) -> (Tensor output)
summary: The maximum of each window, clamped to the activation range. A NaN stays a NaN.
ranks: [1, 2, 3]
geometry: window
dtypes: [float32]
tensors:
  self: {plane: full}
  output: {plane: pooled}
zero_ties: either
schedule: select
template: operators/max_pool.c.j2
reference: opgen.reference.clamped:max_pool{N}d
