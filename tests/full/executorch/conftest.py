import ast

import pytest
import torch
from executorch.extension.pybindings.portable_lib import _unsafe_reset_threadpool

from opgen.executorch.wheel import wheel_folder


@pytest.fixture(autouse=True, scope="module")
def _no_idle_threads():
    """Those of both pools spin, which slows the tests that run beside these."""
    torch.set_num_threads(1)
    _unsafe_reset_threadpool(1)


@pytest.fixture(scope="session")
def cortex_m_schema():
    """The operator's schema, from the source of the installed Cortex-M backend."""
    source = ast.parse((wheel_folder() / "backends/cortex_m/ops/operators.py").read_text())
    texts = [str(node.value) for node in ast.walk(source) if isinstance(node, ast.Constant)]
    (schema,) = [text for text in texts if text.startswith("quantized_max_pool2d.out(")]
    return schema
