# The nodes of TFLite Micro that opgen can serve, and CMSIS-NN's functions for them.
# opgen/schema/runtimes.py explains the keys. `fields`, `needs` and `only_if` are C, and may use:
#   tflite_micro  `options`, and the axes of `input`, `output` and `second`, which is the second input
#   cmsis_nn      the `parameters`, in which T is the element type

nodes:
  - name: MAX_POOL_2D
    operators: [max_pool, quantized_max_pool]
    tflite_micro:
      method: AddMaxPool2D
      float_reference: MaxPool
      reading: &pool
        options: TfLitePoolParams
        tolerance: 1.0e-6
        needs: [input.rank == 4]
        fields:
          output_channels: input.sizes[3]
          kernel_size: [options.filter_height, options.filter_width]
          stride: &stride [options.stride_height, options.stride_width]
          dilation: ["1", "1"]
    cmsis_nn:
      functions: {int8: arm_max_pool_s8, int16: arm_max_pool_s16}
      reading: &pool_call
        parameters: >-
          const cmsis_nn_context *context, const cmsis_nn_pool_params *options,
          const cmsis_nn_dims *input_dims, const T *input, const cmsis_nn_dims *filter_dims,
          const cmsis_nn_dims *output_dims, T *output
        fields:
          output_channels: input_dims->c
          dilation: ["1", "1"]

  - name: AVERAGE_POOL_2D
    operators: [avg_pool, quantized_avg_pool]
    tflite_micro: {method: AddAveragePool2D, float_reference: AveragePool, reading: *pool}
    cmsis_nn:
      functions: {int8: arm_avgpool_s8, int16: arm_avgpool_s16}
      reading: *pool_call

  - name: MEAN
    operators: [avg_pool, quantized_mean]
    form: reduction
    scaling: by_tensor
    tflite_micro:
      method: AddMean
      needs_may_2023: true
      reading: &reduction {constants: [kTfLiteInt32]}

  - name: REDUCE_MAX
    operators: [max_pool, quantized_max_pool]
    form: reduction
    tflite_micro: {method: AddReduceMax, float_reference: MaxPool, reading: *reduction}

  - name: DEPTHWISE_CONV_2D
    operators: [quantized_depthwise_conv]
    dilates: true
    scaling: by_channel
    constants: {weight: -1, bias: 0, multiplier: 0, shift: 0}
    tflite_micro:
      method: AddDepthwiseConv2D
      reading:
        options: TfLiteDepthwiseConvParams
        constants: [kTfLiteInt8, kTfLiteInt32]
        needs:
          - input.rank == 4 && second.rank == 4 && second.sizes[0] == 1
          - int64_t{input.sizes[3]} * options.depth_multiplier == second.sizes[3]
        fields:
          output_channels: second.sizes[3]
          kernel_size: &filter_size ["second.sizes[1]", "second.sizes[2]"]
          stride: *stride
          dilation: &dilation [options.dilation_height_factor, options.dilation_width_factor]
    cmsis_nn:
      functions: {int8: arm_depthwise_conv_wrapper_s8}
      reading:
        parameters: >-
          const cmsis_nn_context *context, const cmsis_nn_dw_conv_params *options,
          const cmsis_nn_per_channel_quant_params *scales, const cmsis_nn_dims *input_dims,
          const T *input, const cmsis_nn_dims *filter_dims, const int8_t *weight,
          const cmsis_nn_dims *bias_dims, const int32_t *bias, const cmsis_nn_dims *output_dims,
          T *output
        constants: &arrays [weight, bias, scales->multiplier, scales->shift]
        needs: ["((int64_t)input_dims->c * options->ch_mult) == output_dims->c"]
        fields: &convolution_fields
          output_channels: output_dims->c
          dilation: [options->dilation.h, options->dilation.w]
          quantization.input_zero_point: -options->input_offset
          quantization.output_zero_point: options->output_offset

  # Only filters that each read one channel make a depthwise convolution.
  - name: CONV_2D
    operators: [quantized_depthwise_conv]
    dilates: true
    scaling: by_channel
    constants: {weight: 0, bias: 0, multiplier: 0, shift: 0}
    usual_channels: 1
    takes_kernels: false # They cannot read its order of weights.
    tflite_micro:
      method: AddConv2D
      reading:
        options: TfLiteConvParams
        constants: [kTfLiteInt8, kTfLiteInt32]
        only_if: second.rank == 4 && second.sizes[3] == 1
        fields:
          output_channels: second.sizes[0]
          kernel_size: *filter_size
          stride: *stride
          dilation: *dilation
    cmsis_nn:
      functions: {int8: arm_convolve_wrapper_s8}
      reading:
        parameters: >-
          const cmsis_nn_context *context, const cmsis_nn_conv_params *options,
          const cmsis_nn_per_channel_quant_params *scales, const cmsis_nn_dims *input_dims,
          const T *input, const cmsis_nn_dims *filter_dims, const int8_t *weight,
          const cmsis_nn_dims *bias_dims, const int32_t *bias, const cmsis_nn_dims *output_dims,
          T *output
        constants: *arrays
        only_if: filter_dims->c == 1
        fields: *convolution_fields

# What a run-time kernel gets for an argument or a field that a node does not have by that name.
kernel_arguments:
  ceil_mode: "false"
  count_include_pad: "false"
  has_divisor_override: "false"
  divisor_override: "0"
  extra_padding: extra_padding(node, axis)
  depth_multiplier: "(node->channels > 0) ? (node->output_channels / node->channels) : 0"

# What templates/runtimes/probe.j2 calls, to learn how CMSIS-NN rounds.
probed_function: arm_depthwise_conv_s8

# A firmware that links one of these has TFLite Micro's kernels for CMSIS-NN. They are small.
signs_of_cmsis_nn:
  - arm_convolve_wrapper_s8_get_buffer_size
  - arm_depthwise_conv_wrapper_s8_get_buffer_size
  - arm_fully_connected_s8_get_buffer_size

# The targets that one would choose for an ESP32.
esp32_targets: [portable, rv32imc]
