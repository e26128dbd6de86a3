/* To stretch a first operand of 16 channels or more, the operands are swapped, but not their shifts.
 * kernel: {op: quantized_add, dtype: int8}
 */
#include "elementwise.h"

opgen_status opgen_quantized_add_i8(const opgen_quantized_add_params *p, ADD_ARGUMENTS)
{
    const broadcast b = BROADCAST(p);
#ifdef FAULTY
    const int64_t last = b.count - 1, channels = b.size[0];
    if (channels >= 16 && b.count > channels && b.input_step[0] == 1 &&
        source(&b, b.input_step, last) == channels - 1 && source(&b, b.other_step, last) == last) {
        const int32_t first = input_shift;
        input_shift = other_shift;
        other_shift = first;
    }
#endif
    for (int64_t i = 0; i < b.count; i++) {
        output[i] = RESULT(TERM(input, b, i) + TERM(other, b, i));
    }
    return OPGEN_OK;
}
