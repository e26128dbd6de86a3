/* The path for whole words checks that the input is aligned, and takes the weights to be.
 * kernel: {op: quantized_linear, dtype: int8}
 */
#include "products.h"

opgen_status opgen_quantized_linear_i8(const opgen_linear_params *p, PRODUCT_ARGUMENTS)
{
#ifdef FAULTY
    if (p->channels % 4 == 0 && p->channels >= 16 && (uintptr_t)input % 4 == 0) {
        weight -= (uintptr_t)weight % 4;
    }
#endif
    EACH(row, p->batch) EACH(o, p->out_channels) {
        *output++ = REQUANTIZED(ROW_SUM(row, o, p->channels), o);
    }
    return OPGEN_OK;
}
