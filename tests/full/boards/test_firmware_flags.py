"""A firmware compiles the library with its own flags, which are seldom opgen's."""

import pytest

from opgen.base.errors import BuildError

from support.boards import boot_with_flags
from support.depthwise_layers import stream_layer
from support.firmware import LAYERS, POOL, SELF_TEST_MAIN, generate_library

VECTOR_LAYERS = [
    POOL | {"name": dtype, "dtype": dtype, "layout": "nhwc", "shape": [1, 19, 6, 7]}
    for dtype in ("int8", "int16", "float32")
]
DEPTHWISE = [
    stream_layer("tiles", [1, 9, 2, 5], [3, 3]),
    # Its bias leaves no room for the shortcuts of tiles.
    stream_layer("windows", [1, 9, 3, 4], [3, 3], change={"bias": 2**31 - 2**18, "shift": -24}),
]
BYTES = {"dtype": "int8", "layout": "nhwc", "shape": [1, 8, 4, 5]}
SCALE = {"input_zero_point": 3, "output_zero_point": -9, "multiplier": 2**30 + 1, "shift": 1}
SUMS = [
    BYTES | {"name": "average", "op": "quantized_avg_pool2d", "kernel_size": 3, "stride": 1},
    BYTES | {"name": "mean", "op": "quantized_mean2d"} | SCALE,
]
M4, M55 = "-mcpu=cortex-m4 -mthumb", "-mcpu=cortex-m55 -mthumb"


def boot(folder, target, flags, compiler="gcc"):
    generate_library(folder, target=target, layers=[*LAYERS, *VECTOR_LAYERS, *DEPTHWISE, *SUMS])
    boot_with_flags(folder, flags, compiler=compiler)


@pytest.mark.parametrize(
    ("target", "compiler", "flags"),
    [
        ("cortex-m0", "gcc", "-mcpu=cortex-m0 -mthumb -O0"),
        ("cortex-m0", "gcc", "-mcpu=cortex-m0 -mthumb -O3 -fno-omit-frame-pointer"),
        ("cortex-m4", "gcc", f"{M4} -O0 -std=gnu17 -mfloat-abi=soft"),
        ("cortex-m4", "gcc", f"{M4} -O3 -mfloat-abi=softfp -mfpu=fpv4-sp-d16 -ffreestanding"),
        ("cortex-m4", "clang", f"{M4} -O0 -mfloat-abi=soft -mno-unaligned-access"),
        ("cortex-m55", "gcc", f"{M55} -Og -mfloat-abi=softfp"),
        ("cortex-m55", "gcc", "-mcpu=cortex-m55+nofp -mthumb -O3 -mfloat-abi=hard"),
        ("rv32imc", "gcc", "-march=rv32im -mabi=ilp32 -Og"),
    ],
)
def test_the_self_test_passes(tmp_path, target, compiler, flags):
    boot(tmp_path, target, flags, compiler)


@pytest.mark.parametrize(
    ("target", "flags"),
    [("cortex-m55", f"{M55} -mfloat-abi=soft"), ("cortex-m4", "-mcpu=cortex-m3 -mthumb")],
)
def test_flags_without_the_instructions_are_explained(tmp_path, target, flags):
    with pytest.raises(BuildError, match=f"was generated for {target}: compile it with"):
        boot(tmp_path, target, flags)


TRAPPING_MAIN = SELF_TEST_MAIN.replace(
    "    return", "    *(volatile uint32_t *)0xE000ED14 |= 8; /* CCR.UNALIGN_TRP */\n    return"
)
SMALL = {"name": "six", "shape": [1, 6, 4, 4], "kernel_size": 2, "padding": 0}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("target", ["cortex-m4", "cortex-m55"])
def test_a_core_that_traps_unaligned_accesses(tmp_path, target, compiler):
    layers = [VECTOR_LAYERS[0] | SMALL, *VECTOR_LAYERS, *DEPTHWISE, *SUMS]
    generate_library(tmp_path, target=target, layers=layers)
    boot_with_flags(tmp_path, more="-mno-unaligned-access", compiler=compiler, main=TRAPPING_MAIN)


def test_without_the_flag_it_traps(tmp_path):
    generate_library(tmp_path, target="cortex-m4", layers=[VECTOR_LAYERS[0] | SMALL])
    boot_with_flags(tmp_path)
    with pytest.raises(AssertionError, match=r"unaligned access|HardFault"):
        boot_with_flags(tmp_path, main=TRAPPING_MAIN)


def test_zephyrs_option_for_helium_is_named(tmp_path):
    with pytest.raises(BuildError, match="set CONFIG_FPU=y"):
        boot(tmp_path, "cortex-m55", f"{M55} -mfloat-abi=soft -D__ZEPHYR__")
