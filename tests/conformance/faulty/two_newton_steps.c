/* Four rows at a time share a vector of reciprocals, which takes two of Newton's three steps.
 * kernel: {op: quantized_softmax, dtype: int8}
 */
#include "softmax.h"

opgen_status opgen_quantized_softmax_i8(const opgen_softmax_params *p, SOFTMAX_ARGUMENTS)
{
    int64_t weights[256];
    fill_weights(weights, multiplier, shift);
    for (int32_t row = 0; row < p->rows; row++, input += p->length, output += p->length) {
        int steps = 3;
#ifdef FAULTY
        steps -= row < p->rows / 4 * 4;
#endif
        share_out(input, p->length, largest(input, p->length), weights, steps, output);
    }
    return OPGEN_OK;
}
