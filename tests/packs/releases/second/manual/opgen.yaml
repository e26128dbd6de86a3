prefix: model
rounding: double
self_test: true
kernels:
  - {op: quantized_depthwise_conv1d, dtype: int8}
layers:
  - &convolution
    name: dw1
    op: quantized_depthwise_conv2d
    dtype: int8
    shape: [1, 2, 3, 3]
    padding: same
    input_zero_point: -128
    output_zero_point: -128
    activation: [-128, 127]
    constants: dw1.npz
    node: 1
    node_op: DEPTHWISE_CONV_2D
  - {<<: *convolution, name: dw2, node: 2, output_zero_point: 3}
  - {name: smooth, op: avg_pool2d, shape: [1, 2, 5, 5], kernel_size: 3, padding: 1,
     count_include_pad: false}
  - {name: average, op: quantized_avg_pool2d, dtype: int8, layout: nhwc, shape: [1, 4, 4, 4],
     kernel_size: 2}
  - {name: mean, op: quantized_mean2d, dtype: int8, layout: nhwc, shape: [1, 4, 3, 3],
     input_zero_point: -128, output_zero_point: -100, multiplier: 1073741824, shift: 1}
