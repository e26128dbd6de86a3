/* Blocks of 16 outputs round a negative half up, where the shift down is of more than 8 bits.
 * kernel: {op: quantized_linear, dtype: int8}
 */
#include "products.h"

opgen_status opgen_quantized_linear_i8(const opgen_linear_params *p, PRODUCT_ARGUMENTS)
{
    EACH(row, p->batch) EACH(o, p->out_channels) {
        const int64_t sum = ROW_SUM(row, o, p->channels);
        *output = REQUANTIZED(sum, o);
#ifdef FAULTY
        if (o < p->out_channels / 16 * 16 && shift[o] < -8) {
            const int64_t rounded = ((requantize(sum, multiplier[o], 0) >> (-shift[o] - 1)) + 1) >> 1;
            *output = (int8_t)clamp(rounded + output_zero_point, activation_min, activation_max);
        }
#endif
        output++;
    }
    return OPGEN_OK;
}
