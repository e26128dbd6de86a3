version: 1
prefix: net
optimize: size
parts: true
self_test: true
build_systems: [zephyr, esp-idf, platformio, arduino]
kernels:
  - {op: max_pool2d_with_indices, dtype: [float32, int8], layout: channels_last, index: offset8}
layers:
  - name: pool1
    op: quantized_max_pool2d
    dtype: int8
    layout: channels_last
    shape: [1, 2, 4, 4]
    kernel_size: 3
    stride: 2
    padding: same
    activation: [0, 127]
  - {name: relu, op: max_pool1d, shape: [2, 8], kernel_size: 2, activation: [0, .inf], in_place: true}
  - {name: back, op: max_unpool1d, shape: [1, 2, 3], kernel_size: 2, index: int32}
  - {name: fit, op: adaptive_max_pool2d, layout: NHWC, shape: [1, 3, 5, 5], output_size: 2}
