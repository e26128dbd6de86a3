/* The table of exponentials is filled again when the multiplier changes, but not the shift.
 * kernel: {op: quantized_softmax, dtype: int8}
 */
#include "softmax.h"

opgen_status opgen_quantized_softmax_i8(const opgen_softmax_params *p, SOFTMAX_ARGUMENTS)
{
    static int64_t weights[256];
    static int32_t kept_multiplier = -1;
#ifndef FAULTY
    kept_multiplier = -1;
#endif
    if (kept_multiplier != multiplier) {
        fill_weights(weights, multiplier, shift);
        kept_multiplier = multiplier;
    }
    for (int32_t row = 0; row < p->rows; row++, input += p->length, output += p->length) {
        share_out(input, p->length, largest(input, p->length), weights, 3, output);
    }
    return OPGEN_OK;
}
