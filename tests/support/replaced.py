"""A program that calls a stand-in for arm_max_pool_s8: with nodes.MAX_POOL, and with another."""

import shutil
from pathlib import Path

ARCHIVES = ("opgen", "runtime", "stock")
# What the glue asks for CMSIS-NN's rounding. A test sets `rounds_once` in the loaded library.
PROBED = """
#include <stdint.h>
int rounds_once;
int arm_depthwise_conv_s8(void *context, void *options, const int32_t **scales, void *input_dims,
    const int8_t *input, void *filter_dims, const int8_t *weight, void *bias_dims,
    const int32_t *bias, void *output_dims, int8_t *output)
{
    const int64_t product = (int64_t)(*input * *weight + *bias) * *scales[0];
    const int64_t high = (product + (rounds_once ? 0 : 1 << 30)) >> 31;
    *output = (int8_t)((high + (1 << (-*scales[1] - 1))) >> -*scales[1]);
    return 0;
}
"""

_DECLARATION = """
#include <stdint.h>
int arm_max_pool_s8(const void *context, const int32_t *options, const int32_t *input_dims,
    const int8_t *input, const int32_t *filter_dims, const int32_t *output_dims, int8_t *output)
"""
_SOURCES = {
    "stock.c": _DECLARATION + "{ return 7; }",
    "runtime.c": _DECLARATION
    + """;
        const char *pool(int32_t batch)
        {
            static int8_t input[180], output[90];
            const int32_t options[] = {1, 2, 0, 0, -9, 127}, filter_dims[] = {1, 3, 2, 1};
            const int32_t input_dims[] = {batch, 6, 5, 3}, output_dims[] = {batch, 3, 5, 3};
            return arm_max_pool_s8(0, options, input_dims, input, filter_dims, output_dims, output)
                ? "stock" : "opgen";
        }
    """,
    "main.c": r"""
        #include <stdio.h>
        const char *pool(int batch);
        int main(void)
        {
            printf("own: %s, ", pool(2));
            fflush(stdout);
            printf("other: %s\n", pool(1));
            return 0;
        }
    """,
}


def write_headers(folder):
    shutil.copy(Path(__file__).with_name("micro_cmsis_nn.h"), folder / "arm_nnfunctions.h")
    (folder / "arm_nn_types.h").touch()


def write_stand_ins(folder):
    write_headers(folder)
    for name, text in _SOURCES.items():
        (folder / name).write_text(text)
