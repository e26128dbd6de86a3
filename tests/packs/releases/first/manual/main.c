#include "net.h"

int main(void)
{
    static char workspace[NET_SELF_TEST_BYTES];
    int8_t input[NET_POOL1_INPUT_COUNT] = {-5, 9};
    int8_t output[NET_POOL1_OUTPUT_COUNT];
    if (net_pool1(input, output) != NET_OK || output[0] != 0 || output[1] != 9) {
        return 1;
    }

    const net_pool2d_params params = {
        .batch = 1, .channels = 1, .input_size = {2, 2},
        .kernel_size = {2, 2}, .stride = {2, 2}, .dilation = {1, 1},
    };
    const float plane[4] = {1, 2, 7, 3};
    float best;
    uint8_t where;
    net_status status = net_max_pool2d_with_indices_f32_nhwc_offset8(&params, plane, &best, &where);
    if (status != NET_OK || best != 7 || where != 2) {
        return 2;
    }
    return net_self_test(workspace, sizeof workspace) == NULL ? 0 : 3;
}
