signature: >-
  avg_pool{N}d(Tensor self, int[{N}] kernel_size, int[{N}] stride=[], int[{N}] padding=0,
  bool ceil_mode=False, bool count_include_pad=True, int? divisor_override=None) -> (Tensor output)
summary: The average of each window.
family: window
ranks: [1, 2, 3]
geometry: window
refuses_dilation: true
dtypes: [float16, bfloat16, float32, float64]
derivative:
  reverse: avg_pool{N}d_backward
  forward: avg_pool{N}d
torch_module: AvgPool{N}d
torch_channels_last_ranks: [2]
tensors:
  self: {plane: full}
  output: {plane: pooled}
scalars:
  divisor_override: {excludes: 0, status: BAD_DIVISOR}
activation_dtypes: [float32]
reduction: average
reference: opgen.reference:avg_pool{N}d
