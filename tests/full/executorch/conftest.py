import ast

import pytest
import torch
from executorch.extension.pybindings.portable_lib import _unsafe_reset_threadpool

import opgen.torch
from opgen.executorch.wheel import wheel_folder

from support.constants import constants_file
from support.programs import DEPTHWISE
from support.projects import PACKS, write_project


@pytest.fixture(autouse=True, scope="module")
def _no_idle_threads():
    """Those of both pools spin, which slows the tests that run beside these."""
    torch.set_num_threads(1)
    _unsafe_reset_threadpool(1)


@pytest.fixture(autouse=True)
def _built_in_operators():
    """The project's pack takes the name avg_pool2d."""
    yield
    opgen.torch.register()


@pytest.fixture(scope="session")
def cortex_m_schemas():
    """Of each operator and of its twin with N, H, W, C axes, from the backend's source."""
    source = ast.parse((wheel_folder() / "backends/cortex_m/ops/operators.py").read_text())
    texts = [str(node.value) for node in ast.walk(source) if isinstance(node, ast.Constant)]
    stems = ("max_pool2d", "avg_pool2d", "depthwise_conv2d")
    names = [f"quantized_{stem}{end}.out(" for stem in stems for end in ("", "_nhwc")]
    return [text for name in names for text in texts if text.startswith(name)]


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    """One for all tests, as each project's plug-in takes seconds to compile."""
    stem = {"shape": [1, 4, 8, 8], "kernel_size": 3, "stride": 2, "padding": 1}
    large = {"shape": [1, 16, 128, 128], "kernel_size": 2}
    quantized = {"op": "quantized_max_pool2d", "dtype": "int8", "layout": "channels_last"}
    uneven = {"op": "avg_pool3d", "shape": [1, 2, 2, 2, 5], "kernel_size": 2, "padding": "same"}
    depthwise = {"op": "quantized_depthwise_conv2d", "dtype": "int8", "shape": [1, 3, 6, 5]}
    depthwise |= {"stride": [2, 1], "padding": 1, "activation": [-100, 127]}
    depthwise |= {"input_zero_point": -7, "output_zero_point": 4}
    unbiased = {name: array for name, array in DEPTHWISE.items() if name != "bias"}
    return write_project(
        tmp_path_factory.mktemp("project"),
        parts=True,
        packs=[str(PACKS[name]) for name in ("avg_pool", "elementwise", "lp_pool")],
        layers=[
            {"name": "stem", "op": "max_pool2d_with_indices", **stem},
            {"name": "unsplit", "op": "max_pool2d", **large, "in_place": True},
            {"name": "clamped", **quantized, **stem, "activation": [-10, 30]},
            {"name": "counts_padding", **uneven},
            {"name": "skips_padding", **uneven, "count_include_pad": False},
            {"name": "head", "op": "adaptive_avg_pool2d", "shape": [2, 3, 5, 7], "output_size": 1},
            {"name": "depthwise", **depthwise, "constants": constants_file(DEPTHWISE)},
            {"name": "unbiased", **depthwise, "constants": constants_file(unbiased)},
            {"name": "mixed", "op": "lerp", "shape": [2, 3, 4, 5], "shapes": {"end": [3, 1, 1]}},
            {"name": "mirrored", "op": "reversed_bits", "dtype": "uint8", "shape": [2, 3]},
        ],
    )
