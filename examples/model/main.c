/* Asks the model about two striped images. */

#include <stdio.h>

#include "opgen.h"

enum { SIDE = 16 };

static _Alignas(16) unsigned char arena[OPGEN_STRIPES_ARENA_BYTES];

static int percent(int8_t chance)
{
    return (int)(100 * OPGEN_STRIPES_OUTPUT0_SCALE * (float)(chance - OPGEN_STRIPES_OUTPUT0_ZERO_POINT));
}

int main(void)
{
    opgen_stripes_reset(arena);
    for (int vertical = 0; vertical <= 1; ++vertical) {
        int8_t *const image = opgen_stripes_input0(arena);
        for (int i = 0; i < OPGEN_STRIPES_INPUT0_COUNT; ++i) {
            const int across = vertical ? i % SIDE : i / SIDE;
            image[i] = across % 4 < 2 ? INT8_MAX : INT8_MIN;
        }
        if (opgen_stripes_run(arena) != OPGEN_OK) {
            return 1;
        }
        const int8_t *const chances = opgen_stripes_output0(arena);
        printf("horizontal %d%%, vertical %d%%\n", percent(chances[0]), percent(chances[1]));
    }
    return 0;
}
