"""Compares a model's function, and each of its steps, with the operators' references."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from opgen.graph.graph import Array, Tensor
from opgen.graph.weighted import is_weighted
from opgen.harness.cases.buffers import POISON
from opgen.harness.cases.verdict import Outcome
from opgen.harness.families.weights import AIMS, aimed_input
from opgen.harness.runners.arena import GUARD, ArenaCall, ArenaRunner
from opgen.oracle.models import Values, model_runs, node_output, random_values
from opgen.plan.model import FIRST_STEP, RESET, RUN, ModelPlan
from opgen.quantization.rounding import Rounding
from opgen.schema.families.convolution import ConvolutionOperator
from opgen.schema.layer import Layer
from opgen.schema.memory import in_memory_order

_BATCH_BYTES = 32 * 2**20


@dataclass(frozen=True)
class Probe:
    """A call, the tensors that it must give, and the bytes of the arena that it may write."""

    subject: str
    call: ArenaCall
    expected: Mapping[str, tuple[Tensor, Array]]
    writable: Sequence[slice]


@dataclass
class ModelResult:
    """`problems` has the first of each subject: nodes in order, and then the whole function."""

    name: str
    passed: int = 0
    failed: int = 0
    problems: dict[str, str] = field(default_factory=dict)

    @property
    def explanation(self) -> str:
        (first, problem), *others = self.problems.items()
        also = f"\nalso wrong: {', '.join(subject for subject, _ in others)}" * bool(others)
        return f"the first to differ is {first}: {problem}{also}"


def check_model(runner: ArenaRunner, runs: int, seed: int) -> ModelResult:
    plan, result = runner.plan, ModelResult(runner.plan.symbol)
    problems: dict[tuple[bool, int], tuple[str, str]] = {}
    probes = _probes(plan, runs, np.random.default_rng(seed))
    while batch := list(itertools.islice(probes, _BATCH_BYTES // plan.arena.bytes + 1)):
        outcomes = runner.run([probe.call for probe in batch])
        for probe, outcome in zip(batch, outcomes, strict=False):
            if problem := judge_probe(plan, probe, outcome):
                entry = probe.call.entry
                problems.setdefault((entry < FIRST_STEP, entry), (probe.subject, problem))
            result.failed += bool(problem)
            result.passed += not problem
        if outcomes[-1].fault:
            break
    result.problems = dict(problems[key] for key in sorted(problems))
    return result


def probes_of_run(plan: ModelPlan, values: Values) -> Iterator[Probe]:
    """Each step on the tensors of one run of the reference, and then the whole function."""
    graph = plan.graph
    yield from (_step_probe(plan, number, values) for number in range(len(plan.steps)))
    expected = {f"output {n}": (t, values[t]) for n, t in enumerate(graph.outputs)}
    expected |= {f"state {n}": (s.after, values[s.after]) for n, s in enumerate(graph.states)}
    call = ArenaCall(RUN, _image(plan, graph.given, values))
    yield Probe(f"{plan.symbol}_run", call, expected, [slice(None)])


def judge_probe(plan: ModelPlan, probe: Probe, outcome: Outcome) -> str | None:
    if outcome.fault or outcome.status:
        return outcome.fault or f"it returned the status {outcome.status}"
    (image,) = outcome.images
    if not (image.startswith(GUARD) and image.endswith(GUARD)):
        return "it wrote outside the arena"
    arena = np.frombuffer(image, np.uint8)[len(GUARD) : -len(GUARD)]
    for name, (tensor, values) in probe.expected.items():
        found, wanted = arena[_extent(plan, tensor)].view(tensor.dtype), values.ravel()
        bits = f"u{tensor.element_bytes}"
        for at in (wrong := np.flatnonzero(found.view(bits) != wanted.view(bits)))[:1]:
            index = [int(i) for i in np.unravel_index(at, tensor.shape)]
            share = f"{len(wrong)} of {tensor.count} elements differ"
            return f"{name}{index} is {found[at]}, not {wanted[at]}; {share}"
    changed = arena != np.frombuffer(probe.call.arena, np.uint8)
    for extent in probe.writable:
        changed[extent] = False
    return f"it wrote byte {changed.argmax()} of the arena, not its own" if changed.any() else None


def _probes(plan: ModelPlan, runs: int, rng: np.random.Generator) -> Iterator[Probe]:
    graph, rounding = plan.graph, plan.project.rounding
    initial = {f"state {n}": (s.before, s.initial) for n, s in enumerate(graph.states)}
    yield Probe(
        f"{plan.symbol}_reset", ArenaCall(RESET, _image(plan, (), {})), initial, [slice(None)]
    )
    calls = ([random_values(tensor, rng) for tensor in graph.inputs] for _ in range(runs))
    for values in model_runs(plan.model, calls, rounding):
        yield from probes_of_run(plan, values)
    # Deep in a network, a random input leaves little variety. So each node gets its own, too.
    aimed = set[str]()
    for number, node in enumerate(step.node for step in plan.steps):
        layer = plan.model.layers.get(node)
        arena = np.empty(plan.arena.bytes, np.uint8)
        for tensor in (t for t in node.inputs if t.values is None):
            arena[_extent(plan, tensor)] = random_values(tensor, rng).ravel().view(np.uint8)
        # Two inputs may be views of the same bytes.
        first, *others = (
            arena[_extent(plan, t)].view(t.dtype) if t.values is None else t.values
            for t in node.inputs
        )
        firsts = [first]
        if layer and is_weighted(node) and layer.name not in aimed:
            aimed.add(layer.name)
            firsts += _aimed_inputs(layer, rounding, rng)
        for inputs in ([each, *others] for each in firsts):
            output = node_output(node, layer, inputs, rounding)
            values = dict(zip((*node.inputs, node.output), (*inputs, output), strict=True))
            yield _step_probe(plan, number, values)


def _aimed_inputs(layer: Layer, rounding: Rounding, rng: np.random.Generator) -> Iterator[Array]:
    """Random inputs reach neither the sums that overflow a shortcut, nor those beside a step."""
    operator, geometry = layer.variant.operator, layer.geometry
    assert isinstance(operator, ConvolutionOperator)
    constants = {**layer.constants, "weight": operator.channels_last(layer.constants["weight"])}
    for aim in AIMS.values():
        image = aimed_input(rng, aim, geometry, layer.scalars, constants, rounding)
        yield in_memory_order(image, layer.variant.layout, geometry.rank)


def _step_probe(plan: ModelPlan, number: int, values: Values) -> Probe:
    node, function = plan.steps[number].node, plan.steps[number].function
    writable = [_extent(plan, node.output)]
    if function and (start := plan.arena.scratch.get(node)) is not None:
        writable.append(slice(start, start + (function.scratch_bytes or 0)))
    call = ArenaCall(FIRST_STEP + number, _image(plan, node.inputs, values))
    return Probe(str(node.origin), call, {"output": (node.output, values[node.output])}, writable)


def _image(plan: ModelPlan, tensors: Iterable[Tensor], values: Values) -> bytes:
    arena = bytearray([POISON]) * plan.arena.bytes
    for tensor in (tensor for tensor in tensors if tensor.values is None):
        arena[_extent(plan, tensor)] = values[tensor].tobytes()
    return bytes(arena)


def _extent(plan: ModelPlan, tensor: Tensor) -> slice:
    return slice(plan.arena.tensors[tensor], plan.arena.tensors[tensor] + tensor.bytes)
