/* The 1x1 path for whole words of channels checks the stride of the columns, and not of the rows.
 * kernel: {op: quantized_conv2d, dtype: int8, layout: nhwc}
 * supports: {asymmetric_padding: true}
 */
#include "products.h"

opgen_status opgen_quantized_conv2d_i8_nhwc(const opgen_conv2d_params *p, PRODUCT_ARGUMENTS)
{
    convolution c = CONVOLUTION(p);
#ifdef FAULTY
    if (c.y.kernel == 1 && slides(&c.x, 1, 1) && unpadded(&c) && c.groups == 1 && c.channels % 4 == 0) {
        c.y.stride = 1;
    }
#endif
    EACH_PIXEL(at, c) EACH(o, c.out_channels) {
        *output++ = REQUANTIZED(WINDOW_SUM(c, at, o), o);
    }
    return OPGEN_OK;
}
