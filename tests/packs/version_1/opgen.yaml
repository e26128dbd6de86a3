# A pack as it was written for version 1 of the format. Never edit this folder to pass a test:
# if it breaks, so do users' packs.
packs: .
target: plain-lanes

kernels:
  - {op: adaptive_argmin1d, dtype: int16, index: [int64, int32]}
  - {op: coverage2d, layout: channels_last}
  - {op: quantized_max_pool1d, dtype: int8, layout: channels_last}
  - {op: max_pool1d_with_indices, dtype: [float32, int8], layout: channels_last, index: offset8}
  - {op: max_pool1d_backward, layout: channels_last}

layers:
  - {name: even, op: adaptive_argmin3d, dtype: int16, layout: ndhwc, shape: [2, 3, 4, 4, 6], output_size: 2}
  - {name: edge, op: coverage1d, shape: [2, 9], kernel_size: 3, padding: [[1, 2]], dilation: 2,
     ceil_mode: true, arguments: {scale: 0.5, bias: -3}}
  - {name: pool, op: max_pool2d, layout: nhwc, shape: [1, 9, 7, 7], kernel_size: 3, stride: 2, padding: 1}
