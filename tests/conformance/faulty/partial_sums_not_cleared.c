/* Filters of over 256 weights add up in scratch. Without a bias, only the first 32 sums are cleared.
 * kernel: {op: quantized_conv2d, dtype: int8, layout: nhwc}
 * supports: {asymmetric_padding: true}
 */
#include "products.h"

opgen_status opgen_quantized_conv2d_i8_nhwc(const opgen_conv2d_params *p, PRODUCT_ARGUMENTS)
{
    const convolution c = CONVOLUTION(p);
    int32_t *sums = opgen_request_scratch((size_t)c.out_channels * sizeof *sums);
    if (!sums) {
        return OPGEN_UNSUPPORTED;
    }
    int64_t cleared = c.out_channels;
#ifdef FAULTY
    cleared = depth(&c) > 256 && !bias ? least(cleared, 32) : cleared;
#endif
    memset(sums, 0, (size_t)cleared * sizeof *sums);
    EACH_PIXEL(at, c) EACH(o, c.out_channels) {
        *output++ = REQUANTIZED(sums[o] + WINDOW_SUM(c, at, o), o);
        sums[o] = 0;
    }
    return OPGEN_OK;
}
