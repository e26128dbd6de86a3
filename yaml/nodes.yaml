# The nodes of a runtime's model that opgen can serve, and how each route hands them over.
# opgen/schema/runtimes.py explains the keys. `fields`, `needs`, `arrays` and `only_if` are C, and may use:
#   tflite_micro  `options`; the `type` and `output_type`; and the axes of `input`, `output` and `second`,
#                 which is the second input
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
      - functions: {int8: arm_max_pool_s8, int16: arm_max_pool_s16}
        reading: &pool_call
          parameters: >-
            const cmsis_nn_context *context, const cmsis_nn_pool_params *options,
            const cmsis_nn_dims *input_dims, const T *input, const cmsis_nn_dims *filter_dims,
            const cmsis_nn_dims *output_dims, T *output
          fields:
            output_channels: input_dims->c
            dilation: ["1", "1"]
    executorch: [int8]

  - name: AVERAGE_POOL_2D
    operators: [avg_pool, quantized_avg_pool]
    tflite_micro: {method: AddAveragePool2D, float_reference: AveragePool, reading: *pool}
    cmsis_nn:
      - {functions: {int8: arm_avgpool_s8, int16: arm_avgpool_s16}, reading: *pool_call}
    executorch: [int8]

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
          filter_channels: "1"
          kernel_size: &filter_size ["second.sizes[1]", "second.sizes[2]"]
          stride: *stride
          dilation: &dilation [options.dilation_height_factor, options.dilation_width_factor]
    cmsis_nn:
      - functions: {int8: arm_depthwise_conv_wrapper_s8}
        reading:
          parameters: >-
            const cmsis_nn_context *context, const cmsis_nn_dw_conv_params *options,
            const cmsis_nn_per_channel_quant_params *scales, const cmsis_nn_dims *input_dims,
            const T *input, const cmsis_nn_dims *filter_dims, const int8_t *weight,
            const cmsis_nn_dims *bias_dims, const int32_t *bias, const cmsis_nn_dims *output_dims,
            T *output
          arrays: &arrays {weight: weight, bias: bias, multiplier: scales->multiplier, shift: scales->shift}
          needs: ["((int64_t)input_dims->c * options->ch_mult) == output_dims->c"]
          fields:
            filter_channels: "1"
            dilation: &call_dilation [options->dilation.h, options->dilation.w]
            <<: &offsets
              quantization.input_zero_point: -options->input_offset
              quantization.output_zero_point: options->output_offset
    executorch: [int8]

  # Filters that each read one channel also make a depthwise convolution.
  - name: CONV_2D
    operators: [quantized_conv, quantized_depthwise_conv]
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
        only_if_depthwise: second.rank == 4 && second.sizes[3] == 1
        needs: [second.rank == 4]
        fields:
          output_channels: second.sizes[0]
          filter_channels: second.sizes[3]
          kernel_size: *filter_size
          stride: *stride
          dilation: *dilation
    cmsis_nn:
      - functions: {int8: arm_convolve_wrapper_s8}
        reading:
          parameters: &convolution_parameters >-
            const cmsis_nn_context *context, const cmsis_nn_conv_params *options,
            const cmsis_nn_per_channel_quant_params *scales, const cmsis_nn_dims *input_dims,
            const T *input, const cmsis_nn_dims *filter_dims, const int8_t *weight,
            const cmsis_nn_dims *bias_dims, const int32_t *bias, const cmsis_nn_dims *output_dims,
            T *output
          arrays: *arrays
          only_if_depthwise: filter_dims->c == 1
          fields: {filter_channels: filter_dims->c, dilation: *call_dilation, <<: *offsets}
    executorch: [int8]

  - name: FULLY_CONNECTED
    operators: [quantized_linear]
    form: linear
    scaling: by_channel
    takes_kernels: false
    tflite_micro:
      method: AddFullyConnected
      reading: {options: TfLiteFullyConnectedParams, constants: [kTfLiteInt8, kTfLiteInt32]}
    cmsis_nn:
      - functions: {int8: arm_fully_connected_s8}
        may_get_sums: true
        reading:
          parameters: >-
            const cmsis_nn_context *context, const cmsis_nn_fc_params *options,
            const cmsis_nn_per_tensor_quant_params *scales, const cmsis_nn_dims *input_dims,
            const T *input, const cmsis_nn_dims *filter_dims, const int8_t *weight,
            const cmsis_nn_dims *bias_dims, const int32_t *bias, const cmsis_nn_dims *output_dims,
            T *output
          arrays: {weight: weight, bias: bias, multiplier: "&scales->multiplier", shift: "&scales->shift"}
          only_if: options->filter_offset == 0
          fields: {per_tensor: 1u}
      - functions: {int8: arm_fully_connected_per_channel_s8}
        may_get_sums: true
        needs_scales_by_channel: true
        reading:
          parameters: >-
            const cmsis_nn_context *context, const cmsis_nn_fc_params *options,
            const cmsis_nn_per_channel_quant_params *scales, const cmsis_nn_dims *input_dims,
            const T *input, const cmsis_nn_dims *filter_dims, const int8_t *weight,
            const cmsis_nn_dims *bias_dims, const int32_t *bias, const cmsis_nn_dims *output_dims,
            T *output
          arrays: *arrays
          only_if: options->filter_offset == 0
      # TFLite Micro calls this for an output of three or four axes, and repeats a single scale for it.
      - functions: {int8: arm_convolve_1x1_s8_fast}
        has_other_callers: true
        reading:
          parameters: *convolution_parameters
          arrays: *arrays
          only_if: (input_dims->h == 1) && (input_dims->w == 1)
          fields: {channels: input_dims->c}
    executorch: [int8]

  - name: ADD
    operators: [quantized_add]
    form: elementwise
    dtypes: [int8]
    scaling: sum
    takes_kernels: false
    tflite_micro:
      method: AddAdd
      reading:
        options: TfLiteAddParams
        only_if: type == kTfLiteInt8 && repeats_in(input, output) && repeats_in(second, output)
    cmsis_nn:
      - functions: {int8: arm_elementwise_add_s8}
        older_parameter: [int32_t count, uint32_t count]
        reading:
          parameters: >-
            const T *input, const T *other, int32_t input_offset, int32_t input_multiplier,
            int32_t input_shift, int32_t other_offset, int32_t other_multiplier, int32_t other_shift,
            int32_t left_shift, T *output, int32_t output_offset, int32_t multiplier, int32_t shift,
            int32_t least, int32_t most, int32_t count
          arrays: {other: other}
          only_if: left_shift == 20
          fields:
            batch: "0"
            channels: count
            filter_channels: count
            output_channels: count
            quantization.input_zero_point: -input_offset
            quantization.output_zero_point: output_offset
            quantization.multiplier: multiplier
            quantization.shift: shift
            quantization.activation_min: least
            quantization.activation_max: most
            terms.other_zero_point: -other_offset
            terms.input_multiplier: input_multiplier
            terms.input_shift: input_shift
            terms.other_multiplier: other_multiplier
            terms.other_shift: other_shift
    executorch: [int8]

  - name: QUANTIZE
    operators: [quantize, requantize]
    form: elementwise
    dtypes: &any_type [int8, uint8, int16, float32]
    scaling: converted
    takes_kernels: false
    tflite_micro:
      method: AddQuantize
      reading: {only_if: type != kTfLiteInt32 && output_type != kTfLiteInt32}

  - name: DEQUANTIZE
    operators: [dequantize]
    form: elementwise
    dtypes: *any_type
    scaling: converted
    takes_kernels: false
    tflite_micro:
      method: AddDequantize
      reading: {only_if: output_type == kTfLiteFloat32}

  # ExecuTorch's rounds in another way than TFLite's.
  - name: QUANTIZE_PER_TENSOR
    operators: [quantize_per_tensor]
    form: elementwise
    dtypes: *any_type
    scaling: converted
    takes_kernels: false
    executorch: [float32]
    unlike_with: helium # Its vector code rounds once less.

# The fields that a function of CMSIS-NN has unless its row says otherwise: all of them, and by the node's form.
cmsis_nn_fields:
  all:
    per_tensor: 0u
    filter_channels: "0"
    batch: input_dims->n
    channels: input_dims->c
    output_channels: output_dims->c
    quantization.input_zero_point: "0"
    quantization.output_zero_point: "0"
    quantization.multiplier: "0"
    quantization.shift: "0"
    quantization.activation_min: options->activation.min
    quantization.activation_max: options->activation.max
  window:
    input_size: [input_dims->h, input_dims->w]
    output_size: [output_dims->h, output_dims->w]
    kernel_size: [filter_dims->h, filter_dims->w]
    stride: [options->stride.h, options->stride.w]
    padding: [options->padding.h, options->padding.w]
  linear:
    channels: filter_dims->n
    <<: *offsets

# What a run-time kernel gets for an argument or a field that a node does not have by that name.
kernel_arguments:
  ceil_mode: "false"
  count_include_pad: "false"
  has_divisor_override: "false"
  divisor_override: "0"
  extra_padding: extra_padding(node, axis)
  depth_multiplier: "(node->channels > 0) ? (node->output_channels / node->channels) : 0"

# For estimates: the bytes of each route's glue, those that each operator and each layer add to it, and
# the instructions that it adds to a call. Measured in the real runtimes on Cortex-M4, and rounded up.
# `probe_bytes` are those of `probed_function`, which only a model with a depthwise node links anyway.
glue_costs:
  tflite_micro: {bytes: 3000, operator_bytes: 600, layer_bytes: 130, probe_bytes: 2100, instructions: 100}
  cmsis_nn: {bytes: 600, operator_bytes: 600, layer_bytes: 130, probe_bytes: 2100, instructions: 300}
  executorch: {bytes: 3600, operator_bytes: 400, layer_bytes: 130, instructions: 550}

# What templates/runtimes/probe.j2 calls, to learn how CMSIS-NN rounds.
probed_function: arm_depthwise_conv_s8

# A firmware that links one of these has TFLite Micro's kernels for CMSIS-NN. They are small.
signs_of_cmsis_nn:
  - arm_convolve_wrapper_s8_get_buffer_size
  - arm_depthwise_conv_wrapper_s8_get_buffer_size
  - arm_fully_connected_s8_get_buffer_size

# The targets that one would choose for an ESP32.
esp32_targets: [portable, rv32imc]
