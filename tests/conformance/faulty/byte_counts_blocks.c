/* Four filters at a time run over blocks of 16 inputs, which are counted in a byte.
 * kernel: {op: quantized_linear, dtype: int8}
 */
#include "products.h"

opgen_status opgen_quantized_linear_i8(const opgen_linear_params *p, PRODUCT_ARGUMENTS)
{
    EACH(row, p->batch) EACH(o, p->out_channels) {
        int64_t count = p->channels;
#ifdef FAULTY
        if (o < p->out_channels / 4 * 4) {
            count = (uint8_t)(count / 16) * 16 + count % 16;
        }
#endif
        *output++ = REQUANTIZED(ROW_SUM(row, o, count), o);
    }
    return OPGEN_OK;
}
