/* Blocks of 16 are multiplied by a scalar in saturating lanes of 16 bits.
 * kernel: {op: quantized_mul, dtype: int8}
 */
#include "elementwise.h"

opgen_status opgen_quantized_mul_i8(const opgen_quantized_mul_params *p, OPERANDS, OUTPUT_ARGUMENTS)
{
    const broadcast b = BROADCAST(p);
    for (int64_t i = 0; i < b.count; i++) {
        int64_t product = ELEMENT(input, b, i) * ELEMENT(other, b, i);
#ifdef FAULTY
        if (source(&b, b.other_step, b.count - 1) == 0 && i < b.count / 16 * 16) {
            product = clamp(product, INT16_MIN, INT16_MAX);
        }
#endif
        output[i] = RESULT(product);
    }
    return OPGEN_OK;
}
