# A target with two types, some of whose primitives are macros.
packs: .
target: pairs
layers:
  - {name: a, op: max_pool1d, dtype: int8, layout: nwc, shape: [1, 9, 8], kernel_size: 2}
  - {name: b, op: max_pool1d, dtype: int16, layout: nwc, shape: [1, 5, 8], kernel_size: 3}
