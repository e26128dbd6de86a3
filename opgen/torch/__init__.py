"""Importing this defines `torch.ops.opgen.<op>` for every built-in operator."""

from opgen.base.extras import needs_extra

with needs_extra("torch", "opgen.torch"):
    import torch  # noqa: F401

from opgen.torch.library import register
from opgen.torch.modules import convert

__all__ = ["convert", "register"]
