"""Where the self-test puts each layer's tensors, and what it fills them with."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from opgen.plan.function import Function
from opgen.plan.model import End, ModelPlan
from opgen.schema.tensors import Tensor
from opgen.schema.types import DType
from opgen.shapes.extents import Extents

# Each layer runs this often. Round r has its own pattern, and starts each tensor r elements late.
ROUNDS = 4
ALIGNMENT = 16

# Generation runs the reference on every layer, which takes many times this much memory.
_MOST_BYTES = 64 * 2**20


class Pattern(NamedTuple):
    """An element is random bits, of which only `varying` stay, and the `fixed` ones."""

    varying: int
    fixed: int


@dataclass(frozen=True)
class Slot:
    """A tensor, `offset` bytes into the workspace."""

    tensor: Tensor
    dtype: DType
    count: int
    offset: int

    @property
    def end(self) -> int:
        return self.offset + (self.count + ROUNDS - 1) * self.dtype.bytes


@dataclass(frozen=True)
class LayerCheck:
    function: Function
    extents: Extents
    slots: tuple[Slot, ...]

    @property
    def inputs(self) -> list[Slot]:
        return [slot for slot in self.slots if not slot.tensor.is_written]

    @property
    def filled(self) -> list[Slot]:
        """A layer that adds a residual also reads its output."""
        layer = self.function.layer
        return self.inputs + (self.outputs if layer and layer.residual else [])

    @property
    def outputs(self) -> list[Slot]:
        return [slot for slot in self.slots if slot.tensor.is_output]

    @property
    def ignores_zero_signs(self) -> bool:
        return self.function.dtype.is_float and self.function.operator.either_zero_ties

    def patterns(self, slot: Slot) -> tuple[str, dict[str, Pattern]]:
        """A name, and a pattern for each round."""
        if (sample := self.function.sample_constants().get(slot.tensor.name)) is None:
            return slot.dtype.suffix, _patterns(slot.dtype)
        fixed, bits = sample[0] % 2**slot.dtype.bits, sample[1]
        valid = {f"round {turn}": Pattern(2**bits - 1, fixed) for turn in range(ROUNDS)}
        return f"{fixed:x}_{bits}", valid

    def filling(self, slot: Slot) -> str:
        """What fills an input: "values", or indices within a "plane" or "window"."""
        index = self.function.index
        return index.within if index and slot.tensor.role == "indices" else "values"


@dataclass(frozen=True)
class ModelCheck:
    """The workspace is the model's arena."""

    model: ModelPlan

    @property
    def inputs(self) -> list[End]:
        return [end for end in self.model.ends if end.is_input]

    @property
    def outputs(self) -> list[End]:
        return [end for end in self.model.ends if not end.is_input]


@dataclass(frozen=True)
class SelfTest:
    checks: tuple[LayerCheck, ...]
    models: tuple[ModelCheck, ...] = ()

    @property
    def timed(self) -> list[str]:
        runs = (f"{check.model.symbol}_run" for check in self.models)
        return [*(check.function.symbol for check in self.checks), *runs]

    @property
    def widths(self) -> list[int]:
        """Of the elements, in bits."""
        slots = {slot.dtype.bits for check in self.checks for slot in check.slots}
        return sorted(slots | {end.dtype.bits for c in self.models for end in c.model.ends})

    @property
    def workspace_bytes(self) -> int:
        ends = [slot.end for check in self.checks for slot in check.slots]
        ends += [check.model.arena.bytes for check in self.models]
        return max(ends, default=0) + ALIGNMENT - 1

    @property
    def fillings(self) -> set[str]:
        return {check.filling(slot) for check in self.checks for slot in check.inputs}

    @property
    def patterns(self) -> dict[str, dict[str, Pattern]]:
        """By their names in C."""
        values = ((c, s) for c in self.checks for s in c.inputs if c.filling(s) == "values")
        of_models = {e.dtype.suffix: _patterns(e.dtype) for c in self.models for e in c.inputs}
        return dict(check.patterns(slot) for check, slot in values) | of_models


def plan_self_test(functions: Iterable[Function], models: Iterable[ModelPlan] = ()) -> SelfTest:
    checks = tuple(_check(function) for function in functions if function.layer)
    return SelfTest(checks, tuple(map(ModelCheck, models)))


def _patterns(dtype: DType) -> dict[str, Pattern]:
    """One for each round."""
    sign = dtype.sign_mask
    if not dtype.is_float:
        return {
            "any value": Pattern(sign | (sign - 1), 0),
            "the high bit set": Pattern(sign - 1, sign),
            "ties": Pattern(sign | 3, 0),
            "extremes": Pattern(sign | 3, sign - 4),
        }
    step = sign >> dtype.exponent_bits  # the lowest bit of the exponent
    magnitudes, near_one = 4 * step - 1, sign // 2 - 4 * step
    return {
        "ordinary values": Pattern(sign | magnitudes, near_one),
        "negative values": Pattern(magnitudes, sign | near_one),
        "ties among zeros and subnormals": Pattern(sign | 3, 0),
        "huge values, infinities and NaNs": Pattern(sign | 3 * step | 1, sign - 4 * step),
    }


def _check(function: Function) -> LayerCheck:
    layer, operator = function.layer, function.operator
    assert layer
    if function.tensor_bytes > _MOST_BYTES:
        raise function.project.error(
            layer.line,
            f"layer {layer.name!r} is too large for self_test: its tensors take "
            f"{function.tensor_bytes:,} bytes, and the limit is {_MOST_BYTES:,}",
        )
    slots: list[Slot] = []
    for tensor in function.buffers:
        end = max((slot.end for slot in slots), default=0)
        overwrites = function.in_place and tensor == operator.outputs[0]
        offset = 0 if overwrites else -(-end // ALIGNMENT) * ALIGNMENT
        count = function.count(tensor)
        slots.append(Slot(tensor, function.variant.dtype_of(tensor), count, offset))
    return LayerCheck(function, layer.extents, tuple(slots))
