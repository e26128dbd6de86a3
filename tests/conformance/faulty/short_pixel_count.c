/* The 1x1 path is one matrix product, whose rows are counted in 16 bits.
 * kernel: {op: quantized_conv2d, dtype: int8, layout: nhwc}
 * supports: {asymmetric_padding: true}
 */
#include "products.h"

opgen_status opgen_quantized_conv2d_i8_nhwc(const opgen_conv2d_params *p, PRODUCT_ARGUMENTS)
{
    const convolution c = CONVOLUTION(p);
    EACH_PIXEL(at, c) EACH(o, c.out_channels) {
#ifdef FAULTY
        if (slides(&c.y, 1, 1) && slides(&c.x, 1, 1) && unpadded(&c) && c.groups == 1 &&
            at.index == (uint16_t)pixels(&c)) {
            return OPGEN_OK;
        }
#endif
        *output++ = REQUANTIZED(WINDOW_SUM(c, at, o), o);
    }
    return OPGEN_OK;
}
