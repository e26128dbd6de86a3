/* A stand-in for the little of CMSIS-NN's arm_nnfunctions.h that the glue uses. */
#pragma once

#include <stdint.h>

typedef enum { ARM_SUCCESS, ARM_ARGUMENT_ERROR = -1 } arm_status;
typedef struct { void *buf; } cmsis_nn_context;
typedef struct { int32_t n, h, w, c; } cmsis_nn_dims;
typedef struct { int32_t *multiplier, *shift; } cmsis_nn_per_channel_quant_params;
typedef struct { int32_t multiplier, shift; } cmsis_nn_per_tensor_quant_params;
typedef struct { int32_t input_offset, filter_offset, output_offset; struct { int32_t min, max; } activation; } cmsis_nn_fc_params;

#define WINDOW(...) struct { int32_t w, h; } __VA_ARGS__; struct { int32_t min, max; } activation;
typedef struct { WINDOW(stride, padding) } cmsis_nn_pool_params;
typedef struct { int32_t input_offset, output_offset; WINDOW(stride, padding, dilation) } cmsis_nn_conv_params;
typedef struct { int32_t input_offset, output_offset, ch_mult; WINDOW(stride, padding, dilation) } cmsis_nn_dw_conv_params;

#define DIMS const cmsis_nn_dims *
#define POOL(name, T) arm_status name(const cmsis_nn_context *, const cmsis_nn_pool_params *, DIMS, const T *, DIMS, DIMS, T *);
#define CONVOLUTION(name, ...) arm_status name(const cmsis_nn_context *, __VA_ARGS__, \
    const cmsis_nn_per_channel_quant_params *, DIMS, const int8_t *, DIMS, const int8_t *, DIMS, const int32_t *, DIMS, int8_t *);

#ifdef __cplusplus
extern "C" {
#endif
POOL(arm_max_pool_s8, int8_t) POOL(arm_max_pool_s16, int16_t) POOL(arm_avgpool_s8, int8_t) POOL(arm_avgpool_s16, int16_t)
CONVOLUTION(arm_depthwise_conv_s8, const cmsis_nn_dw_conv_params *)
CONVOLUTION(arm_depthwise_conv_wrapper_s8, const cmsis_nn_dw_conv_params *)
CONVOLUTION(arm_convolve_1x1_s8_fast, const cmsis_nn_conv_params *)
CONVOLUTION(arm_fully_connected_per_channel_s8, const cmsis_nn_fc_params *)
arm_status arm_fully_connected_s8(const cmsis_nn_context *, const cmsis_nn_fc_params *,
    const cmsis_nn_per_tensor_quant_params *, DIMS, const int8_t *, DIMS, const int8_t *, DIMS, const int32_t *, DIMS, int8_t *);
arm_status arm_elementwise_add_s8(const int8_t *, const int8_t *, int32_t, int32_t, int32_t, int32_t, int32_t, int32_t,
    int32_t, int8_t *, int32_t, int32_t, int32_t, int32_t, int32_t, int32_t);
#ifdef FORKED
CONVOLUTION(arm_convolve_wrapper_s8, const cmsis_nn_context *, const cmsis_nn_conv_params *)
#else
CONVOLUTION(arm_convolve_wrapper_s8, const cmsis_nn_conv_params *)
#endif
#ifdef __cplusplus
}
#endif
