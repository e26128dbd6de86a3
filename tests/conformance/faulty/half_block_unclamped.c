/* After blocks of 64 comes one of 32, which saturates but forgets the top of the activation range.
 * kernel: {op: quantized_add, dtype: int8}
 */
#include "elementwise.h"

opgen_status opgen_quantized_add_i8(const opgen_quantized_add_params *p, ADD_ARGUMENTS)
{
    const broadcast b = BROADCAST(p);
    for (int64_t i = 0; i < b.count; i++) {
        const int64_t sum = TERM(input, b, i) + TERM(other, b, i);
        output[i] = RESULT(sum);
#ifdef FAULTY
        const bool flat = memcmp(p->input_shape, p->other_shape, (size_t)p->rank * sizeof(int32_t)) == 0;
        if (flat && b.count >= 128 && i >= b.count / 64 * 64 && i < b.count / 32 * 32) {
            const int8_t activation_max = INT8_MAX;
            output[i] = RESULT(sum);
        }
#endif
    }
    return OPGEN_OK;
}
