/* The path for 3x3 windows of stride 2 on three channels pads the right with 0, not the zero point.
 * kernel: {op: quantized_conv2d, dtype: int8, layout: nhwc}
 * supports: {asymmetric_padding: true}
 */
#include "products.h"

opgen_status opgen_quantized_conv2d_i8_nhwc(const opgen_conv2d_params *p, PRODUCT_ARGUMENTS)
{
    const convolution c = CONVOLUTION(p);
    EACH_PIXEL(at, c) EACH(o, c.out_channels) {
        int64_t sum = WINDOW_SUM(c, at, o);
#ifdef FAULTY
        if (slides(&c.y, 3, 2) && slides(&c.x, 3, 2) && c.channels == 3 && c.groups == 1 && at.x.end == 2) {
            static const int8_t zeros[3];
            EACH(row, 3) {
                sum += dot(zeros, &weight[o * 27 + row * 9 + 6], 3, input_zero_point);
            }
        }
#endif
        *output++ = REQUANTIZED(sum, o);
    }
    return OPGEN_OK;
}
