/* Two outer axes are merged if each stretches an operand, though it may not be the same one.
 * kernel: {op: quantized_add, dtype: int8}
 */
#include "elementwise.h"

opgen_status opgen_quantized_add_i8(const opgen_quantized_add_params *p, ADD_ARGUMENTS)
{
    broadcast b = BROADCAST(p);
#ifdef FAULTY
    for (int a = 2; a < b.rank; a++) {
        if (!b.input_step[a] && b.other_step[a] && b.input_step[a - 1] && !b.other_step[a - 1]) {
            b.other_step[a] = 0;
        }
    }
#endif
    for (int64_t i = 0; i < b.count; i++) {
        output[i] = RESULT(TERM(input, b, i) + TERM(other, b, i));
    }
    return OPGEN_OK;
}
