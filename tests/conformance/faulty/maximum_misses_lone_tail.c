/* After two or more blocks of 16, the search for the maximum skips a tail of one element.
 * kernel: {op: quantized_softmax, dtype: int8}
 */
#include "softmax.h"

opgen_status opgen_quantized_softmax_i8(const opgen_softmax_params *p, SOFTMAX_ARGUMENTS)
{
    int64_t weights[256], searched = p->length;
    fill_weights(weights, multiplier, shift);
#ifdef FAULTY
    searched -= searched > 32 && searched % 16 == 1;
#endif
    for (int32_t row = 0; row < p->rows; row++, input += p->length, output += p->length) {
        share_out(input, p->length, largest(input, searched), weights, 3, output);
    }
    return OPGEN_OK;
}
