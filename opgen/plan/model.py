"""A model's one function: a list of steps, each with its operands' places."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from opgen.graph.arena import Arena, Demand, plan_arena
from opgen.graph.graph import COPY, Array, Graph, Node, Tensor
from opgen.graph.overlap import Overlap
from opgen.graph.placing import ALIGNMENT
from opgen.plan.budget import Option, flash_of, priced
from opgen.plan.c_types import literal
from opgen.plan.forms import chosen_forms
from opgen.plan.function import Estimate, Function, Parameter
from opgen.plan.less_ram import demand
from opgen.plan.loops import Call, Repeat, repeats
from opgen.plan.shared_code import SharedCode, plan_shared_code
from opgen.schedules.work import copy_instructions
from opgen.schema.costs import known_costs
from opgen.schema.project import Model, Project
from opgen.schema.types import DType

MOST_ARENA_BYTES = 2**28
# The flash of a model's entry points, of a step that copies or calls again, and of memcpy.
_ENTRY_BYTES, _COPY_BYTES, _MEMCPY_BYTES = 48, 16, 300
# Positions among the entries of a model.
RESET, RUN, FIRST_STEP = range(3)


@dataclass(frozen=True)
class Operand:
    """`offset` bytes into the arena, or else the array called `constant`. Scratch has no type."""

    dtype: DType | None
    offset: int = 0
    constant: str | None = None


@dataclass(frozen=True)
class Step:
    """A call of `function`, or without one a copy from the first operand to the second.

    A copy of one repeated byte has only the second, and that byte as its `fill`.
    """

    node: Node
    function: Function | None
    operands: tuple[Operand, ...]
    fill: int | None = None

    @property
    def call(self) -> Call:
        copied = None if self.function else (self.routine, self.node.output.bytes, self.fill)
        constants = tuple(operand.constant for operand in self.operands)
        kind = self.node.origin, self.function, copied, constants
        return Call(kind, tuple(operand.offset for operand in self.operands))

    @property
    def routine(self) -> str:
        """The C library's, for a copy."""
        if self.fill is not None:
            return "memset"
        source, output = self.operands
        is_apart = source.constant or abs(source.offset - output.offset) >= self.node.output.bytes
        return "memcpy" if is_apart else "memmove"


@dataclass(frozen=True)
class Constant:
    name: str
    dtype: DType
    values: Array

    @property
    def literals(self) -> list[str]:
        end = {"float": "f", "unsigned": "u"}.get(self.dtype.kind, "")
        texts = map(literal, self.values.tolist())
        return [text if text.endswith(")") else text + end for text in texts]


@dataclass(frozen=True)
class End:
    """An input or an output. `name` is as in "input0"."""

    name: str
    tensor: Tensor
    dtype: DType
    offset: int
    is_input: bool


@dataclass(frozen=True)
class Entry:
    """A function that takes only a model's arena, and returns a status."""

    symbol: str
    parameters = (Parameter("void *", "arena"),)


@dataclass(frozen=True, eq=False)
class ModelPlan:
    alignment = ALIGNMENT

    project: Project
    model: Model

    @property
    def graph(self) -> Graph:
        return self.model.graph

    @property
    def symbol(self) -> str:
        """The start of its functions' names, and the name of its file."""
        return f"{self.project.prefix}_{self.model.file.name}"

    @cached_property
    def functions(self) -> tuple[Function, ...]:
        return tuple(dict.fromkeys(self._function_of.values()))

    @cached_property
    def shared_code(self) -> list[SharedCode]:
        return plan_shared_code(self.functions)

    @cached_property
    def arena(self) -> Arena:
        overlaps = self.model.file.passes
        demands = {node: demand(f, overlaps) for node, f in self._function_of.items()}
        if overlaps:
            demands |= {n: Demand(0, Overlap(0)) for n in self.graph.nodes if n.op == COPY}
        arena = plan_arena(self.graph, demands)
        if arena.bytes > MOST_ARENA_BYTES:
            cause = f"needs {arena.bytes:,} bytes of RAM, and the limit is {MOST_ARENA_BYTES:,}"
            raise self.model.file.error(cause)
        return arena

    @cached_property
    def steps(self) -> list[Step]:
        return [self._step(node) for node in self.graph.nodes if node.has_code]

    @cached_property
    def repeats(self) -> list[Repeat]:
        return [*repeats([step.call for step in self.steps])]

    @cached_property
    def estimates(self) -> list[Estimate]:
        """For each step, with all the code that it shares. A target without `costs` has none."""
        return [option.estimate for option in self._prices]

    @property
    def totals(self) -> dict[str, int]:
        """The estimates for the whole model, if there are any."""
        if not self.project.target.costs:
            return {}
        constants = sum(array.values.nbytes for array in self.arrays)
        written = [each.first + n for each in self.repeats for n in range(len(each.moves))]
        distinct = dict.fromkeys(self._prices[at] for at in written)
        calls = (len(written) - len(distinct)) * _COPY_BYTES
        return {
            "instructions": sum(each.instructions for each in self.estimates),
            "flash": flash_of(distinct) + constants + calls + _ENTRY_BYTES,
        }

    @property
    def summary(self) -> str:
        guess = "; an estimated {flash:,} bytes of flash and {instructions:,} instructions"
        totals = self.totals
        return f"an arena of {self.arena.bytes:,} bytes{guess.format(**totals) if totals else ''}"

    @cached_property
    def ends(self) -> list[End]:
        return [
            End(f"{side}{n}", t, self._dtype(t), self.arena.tensors[t], side == "input")
            for side, tensors in (("input", self.graph.inputs), ("output", self.graph.outputs))
            for n, t in enumerate(tensors)
        ]

    @cached_property
    def constants(self) -> dict[Tensor, Constant]:
        """Those that steps read. A layer's own are inside its function."""
        read = (
            tensor for node in self.graph.nodes if _fill(node) is None for tensor in node.inputs
        )
        values = {tensor: tensor.values for tensor in read if tensor.values is not None}
        return {
            tensor: Constant(f"constant{number}", self._dtype(tensor), array.ravel())
            for number, (tensor, array) in enumerate(values.items())
        }

    @cached_property
    def resets(self) -> list[tuple[int, int, int | Constant]]:
        """Each state's offset and size, and its first value: one repeated byte, or an array."""
        resets: list[tuple[int, int, int | Constant]] = []
        for number, state in enumerate(self.graph.states):
            byte = _repeated_byte(state.initial)
            array = Constant(f"initial{number}", self._dtype(state.before), state.initial.ravel())
            offset = self.arena.tensors[state.before]
            resets.append((offset, state.before.bytes, array if byte is None else byte))
        return resets

    @property
    def arrays(self) -> list[Constant]:
        initial = (value for *_, value in self.resets if isinstance(value, Constant))
        return [*self.constants.values(), *initial]

    @property
    def exports(self) -> list[str]:
        return [f"{self.symbol}_{name}" for name in ("reset", "run", *(e.name for e in self.ends))]

    @property
    def entries(self) -> list[Entry]:
        """For tests and benchmarks: a reset, a run, and then each step by itself."""
        steps = (f"step{number}" for number in range(len(self.steps)))
        return [Entry(f"{self.symbol}_{name}") for name in ("restart", "run", *steps)]

    def names(self) -> Iterator[str]:
        """All that it declares, but for its nodes' functions."""
        ends = ("count", "scale", "zero_point", "shape", "dim_order")
        macros = ("arena_bytes", "nodes_h", *(f"{e.name}_{end}" for e in self.ends for end in ends))
        yield from (self.symbol, f"{self.symbol}_nodes", *self.exports)
        yield from (f"{self.symbol}_{macro}".upper() for macro in macros)
        yield from (entry.symbol for entry in self.entries if entry.symbol not in self.exports)

    @cached_property
    def _function_of(self) -> dict[Node, Function]:
        return chosen_forms(replace(self.project, parts=False), self.model)

    @cached_property
    def _prices(self) -> list[Option]:
        if not (core := self.project.target.costs):
            return []
        options = priced(self.functions)

        def copy(size: int) -> Option:
            instructions = round(copy_instructions(size, known_costs()[core]))
            return Option(None, Estimate(instructions, _MEMCPY_BYTES, _COPY_BYTES), "memcpy")

        return [
            options[s.function] if s.function else copy(s.node.output.bytes) for s in self.steps
        ]

    def _step(self, node: Node) -> Step:
        fill = _fill(node)
        operands = [
            Operand(self._dtype(tensor), constant=self.constants[tensor].name)
            if tensor in self.constants
            else Operand(self._dtype(tensor), self.arena.tensors[tensor])
            for tensor in (*(node.operands if fill is None else ()), node.output)
        ]
        function = self._function_of.get(node)
        if function and function.scratch:
            operands.append(Operand(None, self.arena.scratch.get(node, 0)))
        return Step(node, function, (*operands,), fill)

    def _dtype(self, tensor: Tensor) -> DType:
        return self.project.catalog.dtypes[tensor.dtype]


def _fill(node: Node) -> int | None:
    """The byte that a copy of a constant repeats, if it has only one."""
    if node.op != COPY or (values := node.inputs[0].values) is None:
        return None
    return _repeated_byte(values)


def _repeated_byte(values: Array) -> int | None:
    found = set(values.tobytes())
    return found.pop() if len(found) == 1 else None
