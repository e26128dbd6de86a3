"""What this machine's CPU and operating system can run."""

import math
import os
import platform
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Protocol

from numpy._core._multiarray_umath import __cpu_features__  # type: ignore[import-not-found]

from opgen.base.errors import ToolError

LINUX = sys.platform == "linux"
WINDOWS = sys.platform == "win32"

_LINUX_NAMES = {"amd64": "x86_64", "arm64": "aarch64"}


class Needs(Protocol):
    """What a target asks of a CPU."""

    @property
    def architecture(self) -> str | None: ...

    @property
    def cpu_features(self) -> tuple[str, ...]: ...


@cache
def architecture() -> str:
    machine = platform.machine().lower()
    return _LINUX_NAMES.get(machine, machine)


@cache
def cpu_features() -> frozenset[str]:
    """NumPy asks both the CPU and the operating system, on every platform."""
    return frozenset(name for name, present in __cpu_features__.items() if present)


def usable_cores() -> int:
    """A container may see all of a machine's cores, and get the time of two."""
    if sys.platform != "linux":
        return os.cpu_count() or 1
    cores = len(os.sched_getaffinity(0))
    with suppress(OSError, ValueError):  # With no limit, the quota is "max".
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_bytes().split())
        cores = min(cores, math.ceil(quota / period))
    return cores


def obstacle(target: Needs) -> str | None:
    """Why this CPU cannot run `target`'s code, if it cannot."""
    if target.architecture not in (None, architecture()):
        return f"it is for {target.architecture}, and this CPU is {architecture()}"
    if missing := [name for name in target.cpu_features if name not in cpu_features()]:
        return f"this CPU lacks {', '.join(missing)}"
    return None


def refuse_windows(feature: str) -> None:
    if WINDOWS:
        raise ToolError(f"{feature} cannot run on Windows; use Linux, such as under WSL")


def runs(target: Needs) -> bool:
    return obstacle(target) is None
