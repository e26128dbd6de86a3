"""Stand-ins for CMSIS-NN, and a program that calls one: with nodes.MAX_POOL, and with another."""

import ctypes
import re
import shutil
from pathlib import Path

from opgen.schema.runtimes import NODE_OPS

from support.processes import STRICT_FLAGS, run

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

STOCK_STATUS = 7
_REPLACED = [name for op in NODE_OPS for each in op.cmsis_nn for name in each.functions.values()]
# On Helium, the stock depthwise function may call the general convolution, and so its replacement.
# The linear one writes what the glue's probe expects of either kind of CMSIS-NN.
_STOCK = f"""
#include "opgen_nodes.h"
int takes_sums;
int arm_fully_connected_s8(void *context, void *options, void *scale, const int32_t *input_dims,
    void *input, void *filter_dims, void *weight, void *bias_dims, void *bias, void *output_dims,
    int8_t *output)
{{
    *output = (int8_t)(input_dims[3] == 1 ? 1 + takes_sums : 0);
    return {STOCK_STATUS};
}}
""" + "".join(
    f"int {name}(void) {{ opgen_served_calls.by_stock += {int('depthwise' in name)} * NESTS;"
    f" return {STOCK_STATUS}; }}\n"
    for name in _REPLACED
    if name != "arm_fully_connected_s8"
)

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


def build(folder, *flags, nests=False):
    """The library in folder/generated, linked as its own options say."""
    library = folder / "generated"
    (folder / "stock.c").write_text(_STOCK + PROBED)
    write_headers(folder)
    # As one translation unit, which every library must allow.
    sources = sorted(library.glob("src/*.c"))
    (folder / "all.c").write_text("".join(f'#include "{path}"\n' for path in sources))
    options = re.findall(r"-Wl,\S+", (library / "opgen.mk").read_text())
    command = ["cc", "-std=c99", *STRICT_FLAGS, "-shared", "-fPIC", f"-I{library}/include", *flags]
    command += ["-I.", "-Wno-unused-parameter", f"-DNESTS={int(nests)}"]
    run(*command[:-2], "-c", "all.c", cwd=folder)
    run(*command, "all.o", "stock.c", *options, "-o", "library.so", cwd=folder)
    return ctypes.CDLL(str(folder / "library.so"))


def words(*values):
    return (ctypes.c_int32 * len(values))(*map(int, values))
