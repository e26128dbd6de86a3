/* Someone else's linear kernel. It widens each row into scratch, and has faults that can be turned on. */
#include "../conformance/sums/requantize.h"

opgen_status opgen_quantized_linear_i8(const opgen_linear_params *params, const int8_t *input,
        const int8_t *weight, const int32_t *bias, const int32_t *multiplier, const int32_t *shift,
        int32_t input_zero_point, int32_t output_zero_point, int8_t low, int8_t high, int8_t *output)
{
    const int32_t depth = params->channels;
    volatile int16_t *const row = opgen_request_scratch((size_t)depth * sizeof *row);
    volatile int32_t *const sum = opgen_request_scratch(sizeof *sum);
    if (row == NULL || sum == NULL) {
        return OPGEN_UNSUPPORTED;
    }
    for (int32_t image = 0; image < params->batch; ++image) {
        for (int32_t at = 0; at < depth; ++at) {
            row[at] = (int16_t)(*input++ - input_zero_point);
        }
#if defined WRITES_PAIRS
        row[depth - 1 + depth % 2] = row[depth - 1];
#elif defined READS_BEFORE
        (void)row[-1];
#endif
        for (int32_t channel = 0; channel < params->out_channels; ++channel) {
#ifndef EXPECTS_ZEROS
            *sum = 0;
#endif
            for (int32_t at = 0; at < depth; ++at) {
                *sum += row[at] * weight[channel * depth + at];
            }
            const int64_t total = (int64_t)*sum + (bias ? bias[channel] : 0);
            const int64_t scaled = requantized(total, multiplier[channel], shift[channel]);
            *output++ = clamped(scaled + output_zero_point, low, high);
            *sum = 0;
        }
    }
    return OPGEN_OK;
}
