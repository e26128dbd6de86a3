"""Counts the instructions, flash and stack of functions on an emulated board."""

import struct
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from opgen.bench.cycles.estimate import Cycles, Estimator
from opgen.bench.cycles.timings import Timings
from opgen.bench.problem import layer_case
from opgen.bench.stream import stream_tensor
from opgen.boards.toolchain import Toolchain
from opgen.harness.cases.buffers import make_buffers
from opgen.harness.cases.verdict import judge
from opgen.harness.runners.board import BoardRunner, board_runner
from opgen.harness.runners.runner import Trial
from opgen.native.cache import scratch_folder
from opgen.native.compiler import Progress
from opgen.plan.function import Function
from opgen.plan.library import Library
from opgen.schema.boards import Board

# A function that only returns OK takes two.
_IDLE_INSTRUCTIONS = 2


@dataclass(frozen=True)
class Cost:
    """Of one call. Flash and stack are in bytes."""

    instructions: int
    flash: int
    stack: int
    estimated_cycles: Cycles | None = None


# A function's cost, or what is wrong with its result.
Measurement = Cost | str


def measure_calls(
    library: Library,
    toolchain: Toolchain,
    calls: Sequence[tuple[Function, Function]],
    progress: Progress | None = None,
    files: Mapping[str, str] | None = None,
    timings: Timings | None = None,
) -> list[Measurement]:
    """Each call is a function, and the layer whose shape and input it gets.

    With a core's `timings`, cycles are estimated too.
    """
    runner = board_runner(library, toolchain, files, progress, measured=True)
    cases = [replace(layer_case(layer, stream_tensor), function=f) for f, layer in calls]
    trials = [Trial(case, make_buffers(case)) for case in cases]
    with counting(runner) as (counted, records):
        outcomes = counted.run(trials)
    counts = iter(records)
    measurements: list[Measurement] = []
    for (case, buffers), outcome in zip(trials, outcomes, strict=True):
        if outcome.abandoned:
            measurements.append("it never ran, as others before it hung")
            continue
        instructions, stack = (0, 0) if outcome.fault else next(counts)
        flash = runner.firmware.flash_bytes(case.function.symbol)
        problem = judge(case, buffers, outcome)
        measurements.append(problem.text if problem else Cost(instructions, flash, stack))
    if timings:
        estimator = Estimator(runner, timings)
        for number, (trial, cost) in enumerate(zip(trials, measurements, strict=True)):
            if progress:
                progress(number, len(trials))
            if isinstance(cost, Cost):
                function, call = trial.case.function, partial(BoardRunner.run, trials=[trial])
                at = library.functions.index(function)
                cycles = estimator.cycles(function.symbol, at, call, cost.instructions)
                measurements[number] = replace(cost, estimated_cycles=cycles)
    return measurements


@contextmanager
def counting(runner: BoardRunner) -> Iterator[tuple[BoardRunner, list[tuple[int, int]]]]:
    """A runner, and after the block the instructions and stack of each call that it finished."""
    board, counts = runner.firmware.toolchain.board, list[tuple[int, int]]()
    with scratch_folder() as folder:
        records = Path(folder) / "measurements.bin"
        records.touch()
        options = ["-icount", f"shift={_shift(board)},align=off,sleep=off"]
        options += ["-semihosting-config", f"arg={str(records).replace(',', ',,')}"]
        yield replace(runner, options=options), counts
        for *ticks, stack in struct.iter_unpack("<4I", records.read_bytes()):
            counts.append((_instructions(board, *ticks), stack))


def _shift(board: Board) -> int:
    """An instruction takes 2**shift ns of emulated time: several ticks, if there is a timer."""
    return 8 if board.timer else 0


def _instructions(board: Board, idle_ticks: int, ticks: int, slow_ticks: int) -> int:
    # Without a timer the core counts nanoseconds of emulated time as its instructions.
    hertz = board.timer.hertz if board.timer else 10**9
    if board.slow_timer:
        roughly = slow_ticks * hertz / board.slow_timer.hertz
        ticks += round((roughly - ticks) / 2**32) * 2**32
    per_instruction = (hertz << _shift(board)) / 10**9
    return round(ticks / per_instruction) - round(idle_ticks / per_instruction) + _IDLE_INSTRUCTIONS
