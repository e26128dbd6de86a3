signature: >-
  quantized_avg_pool{N}d(Tensor self, int[{N}] kernel_size, int[{N}] stride=[],
  int[{N}] padding=0, bool ceil_mode=False,
  Scalar? activation_min=None, Scalar? activation_max=None) -> (Tensor output)
summary: The rounded average of each window, clamped to the activation range.
family: window
ranks: [1, 2, 3]
geometry: window
refuses_dilation: true
dtypes: [int8, uint8, int16]
# So that a sum fits 32 bits.
max_taps: {int8: 8388608, uint8: 8388608, int16: 65536}
tensors:
  self: {plane: full}
  output: {plane: pooled}
reduction: rounded_average
reference: opgen.reference:quantized_avg_pool{N}d
