# A function and a field of one name, in two layers and a kernel.
packs: .
kernels: [{op: doubled_max1d, dtype: int8}]
layers:
  - {name: a, op: doubled_max1d, dtype: int8, shape: [1, 1, 8], kernel_size: 2}
  - {name: b, op: doubled_max1d, dtype: int8, shape: [1, 2, 9], kernel_size: 3}
