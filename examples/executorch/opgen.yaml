# The kernels that the example runner is built with.
target: portable
executorch: true
parts: true   # large tensors are split over the runtime's threads

kernels:
  - op: max_pool2d_with_indices
    layout: [channels_first, channels_last]
  - op: max_pool2d
    layout: [channels_first, channels_last]
  - op: quantized_max_pool2d
    dtype: int8
    layout: [channels_first, channels_last]

layers:
  - name: resnet_stem
    op: max_pool2d_with_indices
    shape: [1, 64, 112, 112]
    kernel_size: 3
    stride: 2
    padding: 1
