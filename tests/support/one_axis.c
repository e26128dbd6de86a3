#include <stddef.h>

#include "opgen.h"

typedef struct {
    int32_t size, kernel, stride, dilation, before, after, ceil_mode, status, pooled;
    uint32_t digest; /* of each window's first and last tap */
} row_t;

#include "rows.h"

static bool agrees(const row_t *row)
{
    opgen_pool1d_params params = {
        1, 1, {row->size}, {row->kernel}, {row->stride}, {row->before},
        {row->after - row->before}, {row->dilation}, row->ceil_mode,
    };
    int32_t pooled = 0;
    if ((int32_t)opgen_pool1d_output_size(&params, &pooled) != row->status || pooled != row->pooled) {
        return false;
    }
    if (row->status != OPGEN_OK || row->size > MOST || pooled > MOST) {
        return true;
    }

    /* A falling channel's maximum is its window's first tap, and a rising one's is the last. */
    int8_t input[2 * MOST], output[2 * MOST];
    int32_t indices[2 * MOST];
    for (int32_t at = 0; at < row->size; ++at) {
        input[at] = (int8_t)-at;
        input[row->size + at] = (int8_t)at;
    }
    params.channels = 2;
    if (opgen_max_pool1d_with_indices_i8_ncw_idx32(&params, input, output, indices) != OPGEN_OK) {
        return false;
    }
    uint32_t digest = 0;
    for (int32_t at = 0; at < pooled; ++at) {
        digest = digest * 65599 + (uint32_t)(indices[at] + 2);
        digest = digest * 65599 + (uint32_t)(indices[pooled + at] + 2);
    }
    return digest == row->digest;
}

/* The number of the first row that disagrees, or -1. */
int32_t first_disagreement(void)
{
    for (size_t number = 0; number < sizeof rows / sizeof *rows; ++number) {
        if (!agrees(&rows[number])) {
            return (int32_t)number;
        }
    }
    return -1;
}

int main(void)
{
    return first_disagreement() != -1;
}
