/* Tiles are 4 pixels by 8 channels. The one of 3 pixels and the last channels takes the first scales.
 * kernel: {op: quantized_conv2d, dtype: int8, layout: nhwc}
 * supports: {asymmetric_padding: true}
 */
#include "products.h"

opgen_status opgen_quantized_conv2d_i8_nhwc(const opgen_conv2d_params *p, PRODUCT_ARGUMENTS)
{
    const convolution c = CONVOLUTION(p);
    EACH_PIXEL(at, c) EACH(o, c.out_channels) {
        int64_t scale = o;
#ifdef FAULTY
        if (c.groups == 1 && pixels(&c) % 4 == 3 && at.index >= pixels(&c) - 3 && o >= c.out_channels / 8 * 8) {
            scale = o % 8;
        }
#endif
        *output++ = REQUANTIZED(WINDOW_SUM(c, at, o), scale);
    }
    return OPGEN_OK;
}
