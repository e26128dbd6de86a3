# L2 pooling and its backward, from the pack in this folder. Run `opgen test` or `python train.py`.
packs: .

kernels:
  - {op: lp_pool2d, layout: [channels_first, channels_last]}
  - {op: lp_pool2d_backward, layout: [channels_first, channels_last]}

layers:
  - {name: energy, op: lp_pool2d, shape: [1, 4, 9, 9], kernel_size: 3, stride: 2}
