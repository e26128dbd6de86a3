"""What this machine's CPU can run."""

import platform
from functools import cache

from numpy._core._multiarray_umath import __cpu_features__  # type: ignore[import-not-found]

from opgen.schema.targets import Target

_LINUX_NAMES = {"amd64": "x86_64", "arm64": "aarch64"}


@cache
def architecture() -> str:
    machine = platform.machine().lower()
    return _LINUX_NAMES.get(machine, machine)


@cache
def cpu_features() -> frozenset[str]:
    """NumPy asks both the CPU and the operating system, on every platform."""
    return frozenset(name for name, present in __cpu_features__.items() if present)


def obstacle(target: Target) -> str | None:
    """Why this CPU cannot run `target`'s code, if it cannot."""
    if target.architecture not in (None, architecture()):
        return f"it is for {target.architecture}, and this CPU is {architecture()}"
    if missing := [name for name in target.cpu_features if name not in cpu_features()]:
        return f"this CPU lacks {', '.join(missing)}"
    return None


def runs(target: Target) -> bool:
    return obstacle(target) is None
