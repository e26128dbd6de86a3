"""The kernels in ExecuTorch: `register` at run time, and `retarget_pools` at export."""

from typing import TYPE_CHECKING

from opgen.executorch.plugin import Plugin, register
from opgen.executorch.wheel import import_executorch

if TYPE_CHECKING:
    from executorch.exir import EdgeProgramManager

__all__ = ["Plugin", "register", "retarget_pools"]


def retarget_pools(edge: "EdgeProgramManager") -> "EdgeProgramManager":
    """`edge`, with pools that need no indices or no floats on opgen's leaner operators."""
    import_executorch("executorch.exir")
    from opgen.executorch.retarget import retarget

    return edge.transform([retarget])
