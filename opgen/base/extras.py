"""The optional packages."""

from collections.abc import Iterator
from contextlib import contextmanager

from opgen.base.errors import ToolError

# An extra is named after its package. The executorch package does not require torch itself.
_PACKAGES = {"executorch": "executorch torch"}


class MissingPackageError(ToolError, ImportError):
    """An optional package is not installed."""


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Makes a failed import in the block say which packages to install."""
    try:
        yield
    except MissingPackageError:
        raise
    except ImportError as error:
        raise MissingPackageError(
            f"{purpose} needs a package that is missing ({error}). "
            f"Install it with: pip install {_PACKAGES.get(extra, extra)}"
        ) from None
