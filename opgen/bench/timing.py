"""Times rival calls in turns, so that all meet the same state of the machine."""

import ctypes
import math
import platform
import time
from collections.abc import Callable, Mapping

_BURST_SECONDS = 0.0005
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3


def best_times(calls: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """Each call's least time over the rounds, in microseconds, with its data in the cache."""
    bursts = {name: math.ceil(_BURST_SECONDS / _seconds(call, 1)) for name, call in calls.items()}
    best = dict.fromkeys(calls, math.inf)
    for _ in range(rounds):
        for name, call in calls.items():
            best[name] = min(best[name], _seconds(call, bursts[name]) * 1e6)
    return best


def keep_freed_memory() -> None:
    """Peers allocate their outputs. Without this, glibc charges them page faults on every call."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**30)


def _seconds(call: Callable[[], object], repeats: int) -> float:
    call()
    started = time.perf_counter()
    for _ in range(repeats):
        call()
    return (time.perf_counter() - started) / repeats
