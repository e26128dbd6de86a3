/* A 3x3 window inside the image is gathered a row at a time, if the rows (not the columns) are undilated.
 * kernel: {op: quantized_conv2d, dtype: int8, layout: nhwc}
 * supports: {asymmetric_padding: true}
 */
#include "products.h"

opgen_status opgen_quantized_conv2d_i8_nhwc(const opgen_conv2d_params *p, PRODUCT_ARGUMENTS)
{
    const convolution c = CONVOLUTION(p);
    EACH_PIXEL(at, c) EACH(o, c.out_channels) {
#ifdef FAULTY
        const bool inside = at.y.end - at.y.first == 3 && at.x.end - at.x.first == 3;
        if (c.y.kernel == 3 && c.x.kernel == 3 && c.groups == 1 && inside && c.y.dilation == 1) {
            at.x.dilation = 1;
        }
#endif
        *output++ = REQUANTIZED(WINDOW_SUM(c, at, o), o);
    }
    return OPGEN_OK;
}
