# What the ExecuTorch glue needs to know, beyond each operator's own file.

# Each element type's name in executorch::aten::ScalarType.
scalar_types:
  float16: Half
  bfloat16: BFloat16
  float32: Float
  float64: Double
  int8: Char
  uint8: Byte
  int16: Short
  int32: Int
  int64: Long

# Every operator serves opgen::<name>.out. These operators of other libraries compute the same.
# A `signature` is given where it differs from `op`'s; what it leaves out takes `op`'s default.
# `renames` has the overload's names for `op`'s arguments, and it gives those in `negated` with the
# other sign. With `channels_last_axes`, the tensors' sizes are in N, spatial, C order.
overloads:
  - name: aten::max_pool{N}d_with_indices.out
    op: max_pool{N}d_with_indices
    ranks: [2, 3]
  - name: aten::max_pool{N}d_with_indices_backward.grad_input
    op: max_pool{N}d_with_indices_backward
    ranks: [2, 3]
  - name: aten::adaptive_max_pool{N}d.out
    op: adaptive_max_pool{N}d
    ranks: [2, 3]
  - name: aten::adaptive_max_pool{N}d_backward.grad_input
    op: adaptive_max_pool{N}d_backward
    ranks: [2, 3]
  - name: aten::max_unpool2d.out
    op: max_unpool2d
    ranks: [2]
    signature: max_unpool2d(Tensor self, Tensor indices, int[2] output_size) -> (Tensor out)
  - name: aten::max_unpool3d.out
    op: max_unpool3d
    ranks: [3]
    signature: >-
      max_unpool3d(Tensor self, Tensor indices, int[3] output_size, int[3] stride, int[3] padding)
      -> (Tensor out)
  - name: aten::avg_pool{N}d.out
    op: avg_pool{N}d
    ranks: [2, 3]
  - name: aten::avg_pool{N}d_backward.grad_input
    op: avg_pool{N}d_backward
    ranks: [2, 3]
  - name: aten::_adaptive_avg_pool{N}d.out
    op: adaptive_avg_pool{N}d
    ranks: [2, 3]
  - name: aten::_adaptive_avg_pool{N}d_backward.out
    op: adaptive_avg_pool{N}d_backward
    ranks: [2, 3]
  - name: cortex_m::quantized_max_pool2d.out
    op: quantized_max_pool2d
    ranks: [2]
    dtypes: [int8]
    signature: >-
      quantized_max_pool2d(Tensor input, int[] kernel_size, int[] stride, int[] padding,
      int[] dilation, bool ceil_mode, int input_zero_point, int output_zero_point,
      int activation_min, int activation_max) -> (Tensor out)
    equal: [input_zero_point, output_zero_point]
  - name: cortex_m::quantized_max_pool2d_nhwc.out
    op: quantized_max_pool2d
    ranks: [2]
    dtypes: [int8]
    signature: >-
      quantized_max_pool2d_nhwc(Tensor input, int[] kernel_size, int[] stride, int[] padding,
      int[] dilation, bool ceil_mode, int input_zero_point, int output_zero_point,
      int activation_min, int activation_max) -> (Tensor out)
    equal: [input_zero_point, output_zero_point]
    channels_last_axes: true
  # The backend's own C ignores zero_point, multiplier and shift.
  - name: cortex_m::quantized_avg_pool2d.out
    op: quantized_avg_pool2d
    ranks: [2]
    dtypes: [int8]
    signature: >-
      quantized_avg_pool2d(Tensor input, int[] kernel_size, int[] stride, int[] padding,
      bool ceil_mode, int zero_point, int multiplier, int shift, Tensor scratch) -> (Tensor out)
  - name: cortex_m::quantized_avg_pool2d_nhwc.out
    op: quantized_avg_pool2d
    ranks: [2]
    dtypes: [int8]
    signature: >-
      quantized_avg_pool2d_nhwc(Tensor input, int[] kernel_size, int[] stride, int[] padding,
      bool ceil_mode, int zero_point, int multiplier, int shift, Tensor scratch) -> (Tensor out)
    channels_last_axes: true
  - name: cortex_m::quantized_depthwise_conv2d.out
    op: quantized_depthwise_conv2d
    ranks: [2]
    signature: >-
      quantized_depthwise_conv2d(Tensor input, Tensor weight, Tensor? bias, int[] stride,
      int[] padding, int[] dilation, int depth_multiplier, int input_offset, int output_offset,
      Tensor requantize_multipliers, Tensor requantize_shifts, int activation_min,
      int activation_max, Tensor scratch) -> (Tensor out)
    renames:
      input_zero_point: input_offset
      output_zero_point: output_offset
      multiplier: requantize_multipliers
      shift: requantize_shifts
    negated: [input_zero_point]
  - name: cortex_m::quantized_depthwise_conv2d_nhwc.out
    op: quantized_depthwise_conv2d
    ranks: [2]
    signature: >-
      quantized_depthwise_conv2d_nhwc(Tensor input, Tensor weight, Tensor? bias, int[] stride,
      int[] padding, int[] dilation, int depth_multiplier, int input_offset, int output_offset,
      Tensor requantize_multipliers, Tensor requantize_shifts, int activation_min,
      int activation_max, Tensor scratch) -> (Tensor out)
    renames:
      input_zero_point: input_offset
      output_zero_point: output_offset
      multiplier: requantize_multipliers
      shift: requantize_shifts
    negated: [input_zero_point]
    channels_last_axes: true

# The Cortex-M backend's operators that compute a node of nodes.yaml. templates/executorch/cortex_m.j2
# knows the `arguments`; a number is the value that one must have. An operator with a window has a
# twin, <name>_nhwc, whose sizes are in N, H, W, C order. A call ends in its output twice, so
# an older one that lacks an unused argument is read as well.
cortex_m:
  - name: quantized_max_pool2d
    node: MAX_POOL_2D
    arguments: [input, kernel_size, stride, padding, dilation, unused, unused, same_as_last,
      activation_min, activation_max, output]
  - name: quantized_avg_pool2d
    node: AVERAGE_POOL_2D
    arguments: [input, kernel_size, stride, padding, unused, unused, unused, unused, unused, output]
  - name: quantized_depthwise_conv2d
    node: DEPTHWISE_CONV_2D
    arguments: [input, weight, bias, stride, padding, dilation, depth_multiplier, input_offset,
      output_zero_point, multipliers, shifts, activation_min, activation_max, unused, output]
  - name: quantized_conv2d
    node: CONV_2D
    arguments: [input, weight, bias, stride, padding, dilation, input_offset, output_zero_point,
      multipliers, shifts, activation_min, activation_max, unused, output]
  - name: quantized_linear
    node: FULLY_CONNECTED
    arguments: [input, weight, bias, kernel_sum, input_offset, 0, output_zero_point,
      first_multiplier, first_shift, activation_max, activation_min, output]
  - name: quantized_add
    node: ADD
    arguments: [input, input_zero_point, input_multiplier, input_shift, other, other_zero_point,
      other_multiplier, other_shift, output_zero_point, multiplier, shift, activation_min,
      activation_max, output]
  - name: quantize_per_tensor
    node: QUANTIZE_PER_TENSOR
    arguments: [floats, scale, output_zero_point, -128, 127, unused, output]

# aten::mean over all the axes after the first two is this operator, to an output_size of 1.
spatial_mean: adaptive_avg_pool{N}d

# The Cortex-M backend calls these, so one that is linked shows that the firmware has CMSIS-NN.
signs_of_cmsis_nn:
  [arm_depthwise_conv_wrapper_s8, arm_convolve_wrapper_s8, arm_fully_connected_s8, arm_elementwise_add_s8]

# `opgen import` reads these too. The general glue does not serve them.
unserved:
  - &convolution
    name: cortex_m::quantized_conv2d.out
    op: quantized_conv2d
    ranks: [2]
    signature: >-
      quantized_conv2d(Tensor input, Tensor weight, Tensor? bias, int[] stride, int[] padding,
      int[] dilation, int input_offset, int output_offset, Tensor requantize_multipliers,
      Tensor requantize_shifts, int activation_min, int activation_max, Tensor scratch)
      -> (Tensor out)
    renames:
      input_zero_point: input_offset
      output_zero_point: output_offset
      multiplier: requantize_multipliers
      shift: requantize_shifts
    negated: [input_zero_point]
  - <<: *convolution
    name: cortex_m::quantized_conv2d_nhwc.out
    channels_last_axes: true
  - name: cadence::quantized_max_pool2d_nchw.out
    op: max_pool2d
    ranks: [2]
  - name: cadence::quantized_max_pool2d_nhwc.out
    op: max_pool2d
    ranks: [2]
    channels_last_axes: true
