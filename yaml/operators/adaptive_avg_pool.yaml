signature: adaptive_avg_pool{N}d(Tensor self, int[{N}] output_size) -> (Tensor output)
summary: The average of windows sized to give output_size.
family: window
ranks: [1, 2, 3]
geometry: adaptive
dtypes: [float16, bfloat16, float32, float64]
derivative:
  reverse: adaptive_avg_pool{N}d_backward
  forward: adaptive_avg_pool{N}d
torch_module: AdaptiveAvgPool{N}d
tensors:
  self: {plane: full}
  output: {plane: pooled}
activation_dtypes: [float32]
reduction: average
reference: opgen.reference:adaptive_avg_pool{N}d
