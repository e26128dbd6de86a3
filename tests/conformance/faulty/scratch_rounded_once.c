/* Two columns are each padded to 4 elements, but the size of the scratch rounds only their total.
 * kernel: {op: quantized_conv2d, dtype: int8, layout: nhwc}
 * supports: {asymmetric_padding: true}
 */
#include "products.h"

opgen_status opgen_quantized_conv2d_i8_nhwc(const opgen_conv2d_params *p, PRODUCT_ARGUMENTS)
{
    const convolution c = CONVOLUTION(p);
    const int64_t pitch = (depth(&c) + 3) / 4 * 4;
#ifdef FAULTY
    int16_t *columns = opgen_request_scratch((size_t)(2 * depth(&c) + 3) / 4 * 4 * sizeof *columns);
#else
    int16_t *columns = opgen_request_scratch((size_t)(2 * pitch) * sizeof *columns);
#endif
    if (!columns) {
        return OPGEN_UNSUPPORTED;
    }
    EACH_PIXEL(at, c) {
        memset(&columns[at.index % 2 * pitch + depth(&c)], 0, (size_t)(pitch - depth(&c)) * sizeof *columns);
        EACH(o, c.out_channels) {
            *output++ = REQUANTIZED(WINDOW_SUM(c, at, o), o);
        }
    }
    return OPGEN_OK;
}
