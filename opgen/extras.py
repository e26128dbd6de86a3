"""The optional packages."""

from collections.abc import Iterator
from contextlib import contextmanager

from opgen.errors import ToolError


class MissingPackageError(ToolError, ImportError):
    """An optional package is not installed."""


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Makes a failed import in the block say which of opgen's extras to install."""
    try:
        yield
    except MissingPackageError:
        raise
    except ImportError as error:
        raise MissingPackageError(
            f"{purpose} needs a package that is missing ({error}). "
            f"Install it with: pip install 'opgen[{extra}]'"
        ) from None
