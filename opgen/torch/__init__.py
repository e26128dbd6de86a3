"""Importing this defines `torch.ops.opgen.<op>` for every built-in operator."""

from opgen.extras import needs_extra

with needs_extra("torch", "opgen.torch"):
    import torch  # noqa: F401

from opgen.torch.library import define_operators

# The operators exist for as long as their library does.
_LIBRARY = define_operators()
