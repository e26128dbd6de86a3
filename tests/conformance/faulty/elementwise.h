/* The right broadcasts, sums and products of two tensors. The macros use the names in their arguments. */
#include "arithmetic.h"
#include "opgen_adapter.h"

/* The last axis comes first. A step of 0 stretches an operand. */
typedef struct {
    int rank;
    int64_t count, size[6], input_step[6], other_step[6];
} broadcast;

static inline broadcast broadcast_of(int rank, const int32_t *input_shape, const int32_t *other_shape)
{
    broadcast b = {rank, 1, {1}, {0}, {0}};
    int64_t input_step = 1, other_step = 1;
    for (int a = 0; a < rank; a++) {
        const int64_t ours = input_shape[rank - 1 - a], theirs = other_shape[rank - 1 - a];
        b.count *= b.size[a] = ours == 1 ? theirs : ours;
        b.input_step[a] = ours == 1 ? 0 : input_step;
        b.other_step[a] = theirs == 1 ? 0 : other_step;
        input_step *= ours;
        other_step *= theirs;
    }
    return b;
}

static inline int64_t source(const broadcast *b, const int64_t *step, int64_t index)
{
    int64_t at = 0;
    for (int a = 0; a < b->rank; index /= b->size[a++]) {
        at += index % b->size[a] * step[a];
    }
    return at;
}

#define OPERANDS const int8_t *input, const int8_t *other
#define OUTPUT_ARGUMENTS                                                                    \
    int32_t multiplier, int32_t shift, int32_t input_zero_point, int32_t other_zero_point, \
        int32_t output_zero_point, int8_t activation_min, int8_t activation_max, int8_t *output
#define ADD_ARGUMENTS                                                                 \
    OPERANDS, int32_t input_multiplier, int32_t input_shift, int32_t other_multiplier, \
        int32_t other_shift, OUTPUT_ARGUMENTS

#define BROADCAST(p) broadcast_of((p)->rank, (p)->input_shape, (p)->other_shape)
#define ELEMENT(name, b, i) (int64_t)(name[source(&(b), (b).name##_step, i)] - name##_zero_point)
#define TERM(name, b, i) requantize(ELEMENT(name, b, i) * (1 << 20), name##_multiplier, name##_shift)
#define RESULT(x) \
    (int8_t)clamp(requantize(x, multiplier, shift) + output_zero_point, activation_min, activation_max)
