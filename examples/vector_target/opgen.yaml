# Built-in operators, on the target in this folder.
packs: .
target: gnu-vector

kernels:
  - op: max_pool2d
    dtype: [float32, int8]
    layout: [channels_first, channels_last]
  - op: max_pool2d_with_indices
    layout: [channels_first, channels_last]

layers:
  - name: pool1
    op: quantized_max_pool2d
    dtype: int8
    layout: channels_last
    shape: [1, 32, 32, 32]
    kernel_size: 3
    stride: 2
    ceil_mode: true
    activation: [0, 100]
