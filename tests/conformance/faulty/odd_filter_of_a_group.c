/* Groups of whole words take filters in pairs. One left after the pairs reads the first group's inputs.
 * kernel: {op: quantized_conv2d, dtype: int8, layout: nhwc}
 * supports: {asymmetric_padding: true}
 */
#include "products.h"

opgen_status opgen_quantized_conv2d_i8_nhwc(const opgen_conv2d_params *p, PRODUCT_ARGUMENTS)
{
    const convolution c = CONVOLUTION(p);
    EACH_PIXEL(at, c) EACH(o, c.out_channels) {
        pixel from = at;
#ifdef FAULTY
        const int64_t filters = c.out_channels / c.groups, inputs = c.channels / c.groups;
        if (inputs % 4 == 0 && filters > 2 && filters % 2 == 1 && o % filters == filters - 1) {
            from.image -= o / filters * inputs;
        }
#endif
        *output++ = REQUANTIZED(WINDOW_SUM(c, from, o), o);
    }
    return OPGEN_OK;
}
