# This folder is a pack, and a project that uses it. Run `opgen test` here.
packs: .
kernels:
  - {op: hard_swish}
layers:
  - {name: activate, op: hard_swish, shape: [4, 10]}
