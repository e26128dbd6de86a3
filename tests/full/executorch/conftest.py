import ast

import pytest

from opgen.executorch.wheel import wheel_folder


@pytest.fixture(scope="session")
def cortex_m_schema():
    """The operator's schema, from the source of the installed Cortex-M backend."""
    source = ast.parse((wheel_folder() / "backends/cortex_m/ops/operators.py").read_text())
    texts = [str(node.value) for node in ast.walk(source) if isinstance(node, ast.Constant)]
    (schema,) = [text for text in texts if text.startswith("quantized_max_pool2d.out(")]
    return schema
