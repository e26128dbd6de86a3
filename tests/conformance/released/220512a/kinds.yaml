kernels:
  - {op: max_pool2d_with_indices_backward, dtype: float32, layout: nhwc}
  - {op: quantized_depthwise_conv2d, dtype: int8, layout: nhwc}
  - {op: quantized_mean2d, dtype: int8, layout: nhwc}
  - {op: avg_pool1d, dtype: float16}
parts: true
