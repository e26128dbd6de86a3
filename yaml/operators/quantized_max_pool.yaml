signature: >-
  quantized_max_pool{N}d(Tensor self, int[{N}] kernel_size, int[{N}] stride=[],
  int[{N}] padding=0, int[{N}] dilation=1, bool ceil_mode=False,
  Scalar? activation_min=None, Scalar? activation_max=None) -> (Tensor output)
summary: The maximum of each window, clamped to the activation range.
family: window
ranks: [1, 2, 3]
geometry: window
dtypes: [int8, uint8, int16]
tensors:
  self: {plane: full}
  output: {plane: pooled}
reduction: max
reference: opgen.reference:quantized_max_pool{N}d
