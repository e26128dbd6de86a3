# One small function for each loop nest, on each kind of target that uses it. Each is a project
# with one layer or kernel, and its C is the file of its name in this folder.

each_window-portable:
  {target: portable, optimize: size, layers: [{name: pool, op: max_pool2d, shape: [1, 2, 6, 6], kernel_size: 3, stride: 2, padding: 1}]}
found_runs-cortex-m4:
  {target: cortex-m4, optimize: size, kernels: [{op: max_pool2d, dtype: int8, layout: nhwc}]}
planned_runs-portable:
  {target: portable, layers: [{name: pool, op: max_pool2d_with_indices, shape: [1, 2, 4, 5], kernel_size: 2, ceil_mode: true}]}
planned_runs-cortex-m0:
  {target: cortex-m0, layers: [{name: pool, op: max_pool2d, dtype: int8, layout: nhwc, shape: [1, 2, 4, 4], kernel_size: 2}]}
planned_runs-cortex-m4:
  {target: cortex-m4, layers: [{name: pool, op: quantized_max_pool2d, dtype: int8, layout: nhwc, shape: [1, 6, 4, 4], kernel_size: 2, activation: [0, 127]}]}
planned_runs-cortex-m55:
  {target: cortex-m55, layers: [{name: pool, op: max_pool2d, dtype: int8, layout: nhwc, shape: [1, 8, 6, 6], kernel_size: 2}]}
planned_runs-x86-avx2:
  {target: x86-avx2, layers: [{name: pool, op: max_pool2d_backward, layout: nhwc, shape: [1, 12, 4, 4], kernel_size: 2}]}
shared_columns-cortex-m4:
  {target: cortex-m4, layers: [{name: pool, op: max_pool2d, dtype: int8, layout: nhwc, shape: [1, 8, 7, 9], kernel_size: 3, stride: 2}]}
shared_columns-rv32imc:
  {target: rv32imc, layers: [{name: pool, op: max_pool1d, dtype: int8, shape: [1, 2, 16], kernel_size: 3, stride: 1, padding: 1}]}
common_windows-portable:
  {target: portable, kernels: [{op: max_pool1d, dtype: int8}]}
common_windows-cortex-m55:
  {target: cortex-m55, kernels: [{op: max_pool1d, dtype: int8, layout: nwc}]}
planned_runs-average-cortex-m4:
  {target: cortex-m4, layers: [{name: pool, op: quantized_avg_pool2d, dtype: int8, layout: nhwc, shape: [1, 8, 4, 4], kernel_size: 2}]}
long_sums-cortex-m55:
  {target: cortex-m55, layers: [{name: pool, op: quantized_mean2d, dtype: int8, layout: nhwc, shape: [1, 8, 3, 3], input_zero_point: -128, output_zero_point: -128, multiplier: 1518500250, shift: 1}]}
long_sums-rv32imc:
  {target: rv32imc, layers: [{name: pool, op: quantized_avg_pool1d, dtype: int8, layout: nwc, shape: [1, 8, 300], kernel_size: 300}]}
strided_windows-x86-avx2:
  {target: x86-avx2, parts: false, layers: [{name: pool, op: quantized_avg_pool2d, dtype: int8, shape: [1, 2, 4, 40], kernel_size: 2}]}
long_windows-x86-avx2:
  {target: x86-avx2, layers: [{name: pool, op: quantized_avg_pool2d, dtype: uint8, shape: [1, 2, 7, 7], kernel_size: 7}]}
channel_blocks-x86-avx2:
  {target: x86-avx2, layers: [{name: pool, op: max_pool2d, layout: nhwc, shape: [1, 40, 7, 7], kernel_size: 7}]}
across_columns-x86-avx2:
  {target: x86-avx2, layers: [{name: pool, op: max_pool2d_with_indices, shape: [1, 2, 20, 20], kernel_size: 3, stride: 2, padding: 1}]}
across_columns-aarch64-neon:
  {target: aarch64-neon, layers: [{name: pool, op: max_pool2d_backward, shape: [1, 2, 20, 20], kernel_size: 2}]}
across_columns_average-x86-avx2:
  {target: x86-avx2, layers: [{name: pool, op: avg_pool2d, shape: [1, 2, 20, 20], kernel_size: 3, stride: 1, padding: 1, count_include_pad: false}]}
across_columns_gathered-x86-avx2:
  {target: x86-avx2, layers: [{name: pool, op: max_pool1d, shape: [1, 2, 200], kernel_size: 10}]}
across_planes-x86-avx2:
  {target: x86-avx2, layers: [{name: pool, op: adaptive_avg_pool2d, shape: [1, 20, 7, 7], output_size: 1}]}
across_planes_staggered-x86-avx2:
  {target: x86-avx2, layers: [{name: pool, op: adaptive_avg_pool2d, shape: [1, 16, 32, 32], output_size: 1}]}
along_window-x86-avx2:
  {target: x86-avx2, layers: [{name: pool, op: max_pool2d_with_indices, shape: [1, 2, 7, 7], kernel_size: 7}]}
sliding_channels-x86-avx2:
  {target: x86-avx2, layers: [{name: pool, op: max_pool2d, layout: nhwc, shape: [1, 8, 12, 12], kernel_size: 5, stride: 1, padding: 2}]}
sliding_columns-x86-avx2:
  {target: x86-avx2, layers: [{name: pool, op: max_pool2d, shape: [1, 2, 40, 40], kernel_size: 13, stride: 1, padding: 6}]}
scatter-portable:
  {target: portable, layers: [{name: pool, op: max_unpool2d, index: offset8, shape: [1, 2, 2, 2], kernel_size: 2}]}
scatter-cortex-m4:
  {target: cortex-m4, layers: [{name: pool, op: max_pool2d_with_indices_backward, shape: [1, 2, 6, 6], kernel_size: 2}]}
write_once-x86-avx2:
  {target: x86-avx2, layers: [{name: pool, op: max_pool2d_with_indices_backward, shape: [1, 2, 16, 16], kernel_size: 2}]}
interleaved_scatter-x86-avx2:
  {target: x86-avx2, layers: [{name: pool, op: max_pool2d_with_indices_backward, shape: [1, 8, 9, 9], kernel_size: 3, stride: 2}]}
route_channels-x86-avx2:
  {target: x86-avx2, layers: [{name: pool, op: max_pool2d_backward, layout: nhwc, shape: [1, 16, 5, 5], kernel_size: 3, stride: 2}]}
spread_windows-cortex-m4:
  {target: cortex-m4, layers: [{name: pool, op: avg_pool2d_backward, shape: [1, 2, 6, 6], kernel_size: 2}]}
spread_windows-portable:
  {target: portable, optimize: size, layers: [{name: pool, op: avg_pool2d_backward, shape: [1, 2, 6, 6], kernel_size: 3, stride: 2, padding: 1}]}
spread_channels-aarch64-neon:
  {target: aarch64-neon, parts: false, layers: [{name: pool, op: avg_pool2d_backward, layout: nhwc, shape: [1, 16, 5, 5], kernel_size: 3, stride: 2}]}
spread_channels-x86-avx2:
  {target: x86-avx2, parts: false, layers: [{name: pool, op: avg_pool1d_backward, layout: nhwc, shape: [1, 19, 9], kernel_size: 3, stride: 1}]}
fill_planes-x86-avx2:
  {target: x86-avx2, layers: [{name: pool, op: adaptive_avg_pool2d_backward, shape: [1, 2, 7, 7], output_size: 1}]}
gather_columns-x86-avx2:
  {target: x86-avx2, layers: [{name: pool, op: avg_pool2d_backward, shape: [1, 2, 20, 20], kernel_size: 3, stride: 2, padding: 1, count_include_pad: false}]}
weighted_tiles-cortex-m0:
  {target: cortex-m0, layers: [{name: dw, op: quantized_depthwise_conv1d, dtype: int8, shape: [1, 2, 4], constants: [3, 2], output_zero_point: -128}]}
weighted_tiles-cortex-m4:
  {target: cortex-m4, layers: [{name: dw, op: quantized_depthwise_conv2d, dtype: int8, shape: [1, 4, 6, 4], constants: [3, 3, 4], padding: [0, 1]}]}
weighted_tiles-cortex-m55:
  {target: cortex-m55, layers: [{name: dw, op: quantized_depthwise_conv2d, dtype: int8, shape: [1, 12, 8, 4], constants: [7, 3, 12], activation: [0, 100]}]}
weighted_windows-cortex-m4:
  {target: cortex-m4, optimize: size, layers: [{name: dw, op: quantized_depthwise_conv2d, dtype: int8, shape: [1, 8, 6, 6], constants: [3, 3, 8], padding: same}]}
weighted_windows-portable:
  {target: portable, optimize: size, kernels: [{op: quantized_depthwise_conv1d, dtype: int8}]}
weighted_planes-cortex-m4:
  {target: cortex-m4, layers: [{name: dw, op: quantized_depthwise_conv2d, dtype: int8, shape: [1, 8, 4, 4], kernel_size: 3, padding: same}]}
weighted_planes-cortex-m55:
  {target: cortex-m55, layers: [{name: dw, op: quantized_depthwise_conv1d, dtype: int8, shape: [1, 12, 20], kernel_size: 3, padding: same}]}
weighted_planes-cortex-m0:
  {target: cortex-m0, layers: [{name: dw, op: quantized_depthwise_conv1d, dtype: int8, shape: [1, 3, 20], kernel_size: 3, padding: same}]}
along_rows-cortex-m4:
  {target: cortex-m4, layers: [{name: pool, op: max_pool2d, dtype: int8, shape: [1, 2, 4, 34], kernel_size: 2, stride: 1}]}
folded_rows-cortex-m4:
  {target: cortex-m4, layers: [{name: pool, op: max_pool2d, dtype: int8, shape: [1, 2, 4, 13], kernel_size: [2, 3], stride: 2, padding: [0, 1]}]}
strided_windows-cortex-m55:
  {target: cortex-m55, layers: [{name: pool, op: max_pool1d, dtype: int8, shape: [1, 2, 54], kernel_size: 3}]}
long_windows-cortex-m55:
  {target: cortex-m55, layers: [{name: pool, op: max_pool2d, dtype: int8, shape: [1, 8, 7, 7], kernel_size: 7}]}
along_rows-cortex-m55:
  {target: cortex-m55, layers: [{name: pool, op: max_pool1d, dtype: int8, shape: [1, 2, 56], kernel_size: 3, stride: 2, padding: 1}]}
gathered_planes-cortex-m55:
  {target: cortex-m55, layers: [{name: pool, op: max_pool2d_with_indices, shape: [1, 6, 4, 4], kernel_size: 2}]}
product_tiles-cortex-m4:
  {target: cortex-m4, layers: [{name: conv, op: quantized_conv2d, dtype: int8, shape: [1, 3, 5, 8], constants: [4, 3, 3, 3], padding: same, output_zero_point: -128}]}
product_tiles-cortex-m55:
  {target: cortex-m55, layers: [{name: conv, op: quantized_conv1d, dtype: int8, shape: [1, 8, 6], constants: [11, 3, 8]}]}
product_tiles-cortex-m0:
  {target: cortex-m0, layers: [{name: dense, op: quantized_linear, dtype: int8, shape: [1, 5], constants: [5, 5]}]}
product_tiles-rv32imc:
  {target: rv32imc, layers: [{name: dense, op: quantized_linear, dtype: int8, shape: [2, 2], constants: [4, 2], output_zero_point: -128}]}
product_tiles-portable:
  {target: portable, optimize: size, layers: [{name: dense, op: quantized_linear, dtype: int8, shape: [2, 6], constants: [5, 6]}]}
winograd_tiles-cortex-m4:
  {target: cortex-m4, form: winograd, layers: [{name: conv, op: quantized_conv2d, dtype: int8, shape: [1, 6, 5, 6], constants: [2, 3, 3, 6], padding: same, output_zero_point: -128}]}
winograd_tiles_of_bytes-cortex-m4:
  {target: cortex-m4, layers: [{name: conv, op: quantized_conv2d, dtype: int8, shape: [1, 16, 6, 10], constants: [2, 3, 3, 16]}]}
product_arrays-cortex-m4:
  {target: cortex-m4, optimize: size, layers: [{name: conv, op: quantized_conv1d, dtype: int8, shape: [1, 17, 4], out_channels: 5, kernel_size: 3, padding: 1}]}
product_vectors-cortex-m55:
  {target: cortex-m55, layers: [{name: dense, op: quantized_linear, dtype: int8, shape: [7, 20], out_channels: 6}]}
product_arrays-portable:
  {target: portable, layers: [{name: conv, op: quantized_conv1d, dtype: int8, shape: [1, 4, 9], out_channels: 5, kernel_size: 3, padding: 1}]}
each_element-cortex-m0:
  {target: cortex-m0, layers: [{name: prelu, op: quantized_prelu, dtype: int8, shape: [9, 5], shapes: {other: [5]}, multiplier: 1288490189, shift: 1, arguments: {negative_multiplier: 1099511628, negative_shift: -7}}]}
look_up-cortex-m55:
  {target: cortex-m55, layers: [{name: tanh, op: quantized_tanh, dtype: int8, shape: [40], arguments: {input_scale: 0.02}}]}
straight_line-cortex-m55:
  {target: cortex-m55, layers: [{name: add, op: quantized_add, dtype: int8, shape: [6, 9], shapes: {other: [6, 1]}, multiplier: 1467694783, shift: -18, activation: [-128, 90], arguments: {input_multiplier: 1073741824, input_shift: 0, other_multiplier: 1632274481, other_shift: -1, other_zero_point: 48}}]}
scaled_terms-cortex-m55:
  {target: cortex-m55, layers: [{name: mul, op: quantized_mul, dtype: int8, shape: [24], multiplier: 1467694783, shift: -7, input_zero_point: -128}]}
rounded_quotients-cortex-m55:
  {target: cortex-m55, layers: [{name: to_bytes, op: quantize, shape: [30], arguments: {scale: 0.02, zero_point: -3}}]}
rounded_products-cortex-m55:
  {target: cortex-m55, layers: [{name: to_bytes, op: quantize_per_tensor, shape: [30], arguments: {scale: 0.02, zero_point: -3}}]}
softmax-cortex-m4:
  {target: cortex-m4, layers: [{name: shares, op: quantized_softmax, dtype: int8, shape: [2, 12], multiplier: 1242899200, shift: 26}]}
copy-cortex-m4:
  {target: cortex-m4, layers: [{name: border, op: pad, dtype: int8, shape: [1, 4, 5, 3], arguments: {before: [0, 1, 1, 0], after: [0, 1, 1, 0], value: -5}}]}
