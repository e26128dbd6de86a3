/* For one row, each filter's total of weights is kept while the weights' address and shape stay.
 * kernel: {op: quantized_linear, dtype: int8}
 */
#include "products.h"

opgen_status opgen_quantized_linear_i8(const opgen_linear_params *p, PRODUCT_ARGUMENTS)
{
    static int64_t totals[256];
    const bool folded = p->batch == 1 && p->out_channels <= 256;
    bool known = false;
#ifdef FAULTY
    static const int8_t *kept_weight;
    static opgen_linear_params kept;
    if (folded) {
        known = kept_weight == weight && memcmp(&kept, p, sizeof kept) == 0;
        kept_weight = weight;
        kept = *p;
    }
#endif
    EACH(row, p->batch) EACH(o, p->out_channels) {
        int64_t total = 0;
        EACH(i, p->channels) {
            total += weight[o * p->channels + i];
        }
        if (folded && !known) {
            totals[o] = total;
        }
        const int64_t error = folded ? (total - totals[o]) * input_zero_point : 0;
        *output++ = REQUANTIZED(ROW_SUM(row, o, p->channels) + error, o);
    }
    return OPGEN_OK;
}
