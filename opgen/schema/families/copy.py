"""Operators that only move elements."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

from opgen.base.errors import ArgumentError
from opgen.base.status import Status
from opgen.schema.operators import Operator, Variant
from opgen.schema.plain import PlainOperator, sizes_of
from opgen.schema.signature import parse_signature
from opgen.shapes.axes import as_int
from opgen.shapes.extents import Extents, PlainExtents, Sizes

# C promises a function 127 parameters.
_MOST_INPUTS = 126


class CopyOperator(PlainOperator):
    @cached_property
    def shape_arguments(self) -> tuple[str, ...]:
        return tuple(a.name for a in self.signature.arguments if a.type.startswith("int"))

    def specialized(self, arguments: Mapping[str, Any]) -> Operator:
        shapes = arguments.get("shapes")
        count = len(shapes) + 1 if isinstance(shapes, Mapping) else 0
        if count > _MOST_INPUTS:
            raise ArgumentError(f"it has {count} inputs, and the limit is {_MOST_INPUTS}", "shapes")
        return _with_inputs(self, count) if self.others and count > 2 else self

    def extents(self, variant: Variant, shape: Sizes, arguments: Mapping[str, Any]) -> Extents:
        shapes = self.input_shapes(shape, arguments)
        given = {name: self._argument(name, arguments) for name in self.shape_arguments}
        result = sizes_of("self", _RESULTS[self.name](*shapes.values(), **given))
        return PlainExtents(shapes | {"output": result}, given | self.told_by(shapes))

    def _argument(self, name: str, arguments: Mapping[str, Any]) -> Any:
        if (value := arguments.get(name)) is None:
            raise ArgumentError(f"{self.name} needs {name}", name)
        if name == "dim":
            return as_int(name, value)
        _require(isinstance(value, Sequence), f"{name} must be a list")
        return [as_int(name, item) for item in value]


@cache
def _with_inputs(operator: Operator, count: int) -> Operator:
    source, other, output = operator.tensors
    further = [replace(other, name=f"other{n}", plane=f"other{n}") for n in range(2, count)]
    listed = "".join(f", Tensor {tensor.name}" for tensor in (other, *further))
    signature = parse_signature(operator.signature.text.replace(", Tensor other", listed))
    return replace(operator, signature=signature, tensors=(source, other, *further, output))


def _padded(shape: Sizes, before: list[int], after: list[int]) -> list[int]:
    _require(len(before) == len(after) == len(shape), "before and after need a size for each axis")
    _require(min([0, *before, *after]) == 0, "padding must not be negative")
    return [sum(sizes) for sizes in zip(before, shape, after, strict=True)]


def _joined(*shapes: Sizes, dim: int) -> list[int]:
    rank = len(shapes[0])
    _require(-rank <= dim < rank, f"{list(shapes[0])} has no axis {dim}")
    dim %= rank
    rests = {(len(shape), shape[:dim], shape[dim + 1 :]) for shape in shapes}
    _require(len(rests) == 1, f"the shapes may differ only along axis {dim}")
    return [*shapes[0][:dim], sum(shape[dim] for shape in shapes), *shapes[0][dim + 1 :]]


def _sliced(shape: Sizes, start: list[int], size: list[int], step: list[int]) -> list[int]:
    fits = len(start) == len(size) == len(step) == len(shape)
    _require(fits, "start, size and step need an item for each axis")
    for axis, (whole, first, count, by) in enumerate(zip(shape, start, size, step, strict=True)):
        fits = count == 0 or (0 <= first < whole and 0 <= first + (count - 1) * by < whole)
        _require(fits, f"the slice leaves axis {axis} of {list(shape)}")
    return size


def _transposed(shape: Sizes, dims: list[int]) -> list[int]:
    _require(sorted(dims) == list(range(len(shape))), f"dims {dims} must name each axis once")
    return [shape[axis] for axis in dims]


def _resized(shape: Sizes, size: list[int]) -> list[int]:
    _require(len(shape) == 4 and 0 not in shape[1:3], "the shape must be [N, H, W, C], with pixels")
    _require(len(size) == 2, "size must be a height and a width")
    return [shape[0], *size, shape[3]]


def _require(holds: bool, cause: str) -> None:
    if not holds:
        raise ArgumentError(cause, "arguments", Status.BAD_SHAPE)


_RESULTS: dict[str, Callable[..., list[int]]] = {
    "pad": _padded,
    "concatenate": _joined,
    "strided_slice": _sliced,
    "transpose": _transposed,
    "resize_nearest": _resized,
}
