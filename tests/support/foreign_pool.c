/* An int8 channels-last pool with no dilation, already in its adapter. Each macro is a fault. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#include "opgen_adapter.h"

opgen_status opgen_max_pool2d_i8_nhwc(const opgen_pool2d_params *p, const int8_t *input, int8_t *output)
{
    const int height = p->input_size[0], width = p->input_size[1], channels = p->channels;
    const int rows = opgen_pool2d_output_extent(p, 0), columns = opgen_pool2d_output_extent(p, 1);
#if defined(DECLINES_CEIL)
    if (p->ceil_mode) return OPGEN_UNSUPPORTED;
#elif defined(CRASHES)
    if (channels == 17) __builtin_trap();
#elif defined(SHOUTS)
    if (channels == 17) fputs("<oops & \033[31m\001\377", stderr), abort();
#elif defined(ASSERTS)
    assert(channels != 17);
#elif defined(EXITS)
    if (channels == 17) exit(0);
#elif defined(SPINS)
    for (volatile int stuck = channels == 1030; stuck;) {}
#elif defined(OVERREADS)
    if (channels == 17) (void)((const volatile int8_t *)input)[p->batch * height * width * channels];
#elif defined(UNDERREADS)
    if (channels == 17) (void)((const volatile int8_t *)input)[-1];
#elif defined(OVERWRITES)
    if (channels == 17) output[p->batch * rows * columns * channels] = 0;
#elif defined(REMEMBERS)
    static bool was_17;
    if (was_17 && channels != 17) return OPGEN_BAD_ARGUMENT;
    was_17 = channels == 17;
#elif defined(KEEPS_BY_ADDRESS)
    static struct { const int8_t *output; int channels, width, kernel; } kept;
    if (kept.output == output && kept.channels == channels && kept.width == width && channels > 1 &&
        kept.kernel != p->kernel_size[1]) return OPGEN_BAD_ARGUMENT;
    kept.output = output, kept.channels = channels, kept.width = width, kept.kernel = p->kernel_size[1];
#elif defined(NEEDS_ALIGNMENT)
    if ((uintptr_t)input % 64) return OPGEN_BAD_ARGUMENT;
#endif
    for (int image = 0; image < p->batch; ++image, input += height * width * channels) {
        for (int at = 0; at < rows * columns * channels; ++at) {
            const int top = at / channels / columns * p->stride[0] - p->padding[0];
            const int left = at / channels % columns * p->stride[1] - p->padding[1];
            int8_t best = INT8_MIN;
            for (int y = top; y < top + p->kernel_size[0]; ++y) {
                for (int x = left; x < left + p->kernel_size[1]; ++x) {
#ifdef PADS_WITH_ZERO
                    int8_t value = 0;
#else
                    int8_t value = INT8_MIN;
#endif
                    if (y >= 0 && y < height && x >= 0 && x < width) {
                        value = input[(y * width + x) * channels + at % channels];
                    }
                    best = value > best ? value : best;
                }
            }
            *output++ = best;
        }
    }
    return OPGEN_OK;
}
