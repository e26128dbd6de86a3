/* The right steps of a softmax in fixed point. Qn has n of its 32 bits before the point. */
#include "arithmetic.h"
#include "opgen_adapter.h"

#define SOFTMAX_ARGUMENTS const int8_t *input, int32_t multiplier, int32_t shift, int8_t *output

static inline int64_t times(int64_t a, int64_t b) { return (a * b + (1 << 30)) >> 31; }

/* From Q5 to Q0. */
static inline int64_t exponential(int64_t x)
{
    static const int64_t of_quarters[] = {1672461947, 1302514674, 790015084, 290630308, 39332535, 720401, 242};
    const int64_t quarter = 1 << 24, rest = (x & (quarter - 1)) - quarter;
    const int64_t y = rest * 32 + (1 << 28), square = times(y, y), of_an_eighth = 1895147668;
    const int64_t higher = divide_rounding(times(square, square), 4) + times(square, y);
    int64_t result =
        of_an_eighth + times(of_an_eighth, y + divide_rounding(times(higher, 715827883) + square, 2));
    for (int bit = 0; bit < 7; bit++) {
        result = (rest - x) & quarter << bit ? times(result, of_quarters[bit]) : result;
    }
    return x == 0 ? INT32_MAX : result;
}

/* By how far an input lies below its row's largest. */
static inline void fill_weights(int64_t weights[256], int32_t multiplier, int32_t shift)
{
    for (int64_t below = 0; below < 256; below++) {
        const bool counts = below <= (31 << 26) / ((int64_t)1 << shift);
        weights[below] = counts ? exponential(times(-(below << shift), multiplier)) : 0;
    }
}

static inline int largest(const int8_t *row, int64_t length)
{
    int best = INT8_MIN;
    for (int64_t i = 0; i < length; i++) {
        best = (int)most(best, row[i]);
    }
    return best;
}

static inline void share_out(const int8_t *row, int64_t length, int best, const int64_t weights[256],
                             int newton_steps, int8_t *output)
{
    int64_t total = 0;
    for (int64_t i = 0; i < length; i++) {
        total += divide_rounding(weights[most(best - row[i], 0)], 1 << 12);
    }
    int bits = 0;
    while (total >> bits) {
        bits++;
    }
    const int64_t half = total << (32 - bits) >> 1;
    int64_t inverse = 1515870810 + times(half, -1010580540);
    while (newton_steps--) {
        inverse += 4 * times(inverse, (1 << 29) - times(half, inverse));
    }
    for (int64_t i = 0; i < length; i++) {
        const int64_t share = times(least(2 * inverse, INT32_MAX), weights[most(best - row[i], 0)]);
        output[i] = (int8_t)least(divide_rounding(share, (int64_t)1 << (bits + 3)) - 128, 127);
    }
}
