packs: .
kernels: [{op: or_pool1d, dtype: uint8}]
layers:
  - {name: a, op: or_pool1d, dtype: uint8, shape: [1, 2, 9], kernel_size: 3, stride: 2}
  - {name: b, op: or_pool1d, dtype: uint8, layout: nwc, shape: [1, 3, 8], kernel_size: 2}
