signature: or_pool1d(Tensor self, int[1] kernel_size, int[1] stride=[]) -> (Tensor output)
summary: The bits that are set anywhere in each window.
ranks: [1]
geometry: window
dtypes: [uint8]
tensors:
  self: {plane: full}
  output: {plane: pooled}
reduction: any_bits
reference: bits.py:or_pool1d
