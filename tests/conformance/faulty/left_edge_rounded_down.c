/* The 1xN path counts the outputs that touch the left padding as padding / stride, or at least one.
 * kernel: {op: quantized_conv1d, dtype: int8, layout: nwc}
 * supports: {asymmetric_padding: true}
 */
#include "products.h"

opgen_status opgen_quantized_conv1d_i8_nwc(const opgen_conv1d_params *p, PRODUCT_ARGUMENTS)
{
    const convolution c = CONVOLUTION(p);
    EACH_PIXEL(at, c) EACH(o, c.out_channels) {
#ifdef FAULTY
        if (c.x.dilation == 1 && c.groups == 1 && c.channels * c.x.stride % 4 == 0 &&
            at.x.output >= most(c.x.before / c.x.stride, 1)) {
            at.x.first = 0;
        }
#endif
        *output++ = REQUANTIZED(WINDOW_SUM(c, at, o), o);
    }
    return OPGEN_OK;
}
