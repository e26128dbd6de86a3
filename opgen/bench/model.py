"""What a model's function costs, and each of its steps, on one random input."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from opgen.bench.board import Cost, Measurement, counting
from opgen.bench.cycles.estimate import Cycles, Estimator
from opgen.bench.cycles.timings import Timings
from opgen.bench.timing import best_times
from opgen.boards.toolchain import Toolchain
from opgen.harness.cases.verdict import Outcome
from opgen.harness.model_check import Probe, judge_probe, probes_of_run
from opgen.harness.runners.arena import GUARD, ArenaRunner
from opgen.harness.runners.board import BoardRunner, board_runner
from opgen.native.compiler import Progress
from opgen.native.model_binding import aligned_bytes
from opgen.native.shared_library import load_shared
from opgen.oracle.models import model_runs, random_values
from opgen.plan.library import probed_library
from opgen.plan.model import ModelPlan


def measure_model(
    plan: ModelPlan, toolchain: Toolchain, timings: Timings | None, progress: Progress | None = None
) -> list[Measurement]:
    """Each step's cost, and last the whole function's, whose cycles are the steps' sum."""
    runner = board_runner(probed_library(plan), toolchain, None, progress, measured=True)
    probes, flash = _probes(plan), runner.firmware.flash_bytes
    with counting(runner) as (counted, counts):
        outcomes = _run(plan, probes, counted)
    problems = [judge_probe(plan, *pair) for pair in zip(probes, outcomes, strict=False)]
    if any(problems):
        unrun = [None] * (len(probes) - len(problems))
        return [problem or "another step is wrong" for problem in problems + unrun]
    estimator, costs = timings and Estimator(runner, timings), []
    # A node that runs row by row makes the same call many times.
    known: dict[Hashable, Cycles | None] = {}
    for step, probe, (instructions, stack) in zip(plan.steps, probes, counts, strict=False):
        entry, call = probe.call.entry, partial(_run, plan, [probe])
        symbol = plan.entries[entry].symbol
        key = step.function, instructions, *(operand.offset % 16 for operand in step.operands)
        if key not in known:
            known[key] = estimator.cycles(symbol, entry, call, instructions) if estimator else None
        costs.append(Cost(instructions, flash(symbol), stack, known[key]))
        if progress:
            progress(len(costs), len(probes))
    parts = [cost.estimated_cycles for cost in costs if cost.estimated_cycles]
    total = Cycles(sum(c.total for c in parts), sum(c.unaligned for c in parts))
    whole = Cost(counts[-1][0], flash(*plan.exports), counts[-1][1])
    return [*costs, replace(whole, estimated_cycles=total) if len(parts) == len(costs) else whole]


def time_model(plan: ModelPlan, rounds: int) -> Iterator[float | str]:
    """Each step's microseconds on this machine, and last the whole function's; or what is wrong."""
    shared, arena = load_shared(probed_library(plan)), aligned_bytes(plan.arena.bytes)
    for probe in _probes(plan):
        function = shared.function(plan.entries[probe.call.entry].symbol)
        call = partial(function, shared.ffi.from_buffer(arena.data))
        arena[:] = np.frombuffer(probe.call.arena, np.uint8)
        outcome = Outcome(call(), [GUARD + arena.tobytes() + GUARD])
        yield judge_probe(plan, probe, outcome) or best_times({"": call}, rounds)[""]


def _probes(plan: ModelPlan) -> list[Probe]:
    rng = np.random.default_rng(0)
    inputs = [random_values(tensor, rng) for tensor in plan.graph.inputs]
    (values,) = model_runs(plan.model, [inputs], plan.project.rounding)
    return list(probes_of_run(plan, values))


def _run(plan: ModelPlan, probes: Sequence[Probe], runner: BoardRunner) -> list[Outcome]:
    return ArenaRunner(plan, runner).run([probe.call for probe in probes])
