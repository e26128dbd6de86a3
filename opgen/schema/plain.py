"""What the families on row-major tensors of any shape share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

from opgen.base.errors import ArgumentError, unknown
from opgen.base.status import Status
from opgen.schema.operators import Operator, OperatorFile
from opgen.shapes.axes import INT32_MAX, as_int
from opgen.shapes.extents import Sizes


class PlainFile(OperatorFile):
    # What the argument `output_dtype` may be. The first is its default.
    output_dtypes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class PlainOperator(Operator):
    """A layer gives the shapes of its inputs after `self` under `shapes`."""

    file_model = PlainFile

    facts: PlainFile

    @property
    def others(self) -> list[str]:
        return [tensor.name for tensor in self.inputs if tensor.name != "self"]

    @cached_property
    def shape_arguments(self) -> tuple[str, ...]:
        kinds = ("int[", "ScalarType")
        return tuple(a.name for a in self.signature.arguments if a.type.startswith(kinds))

    @cached_property
    def shape_fields(self) -> tuple[str, ...]:
        return (*self.shape_arguments, *["shapes"] * bool(self.others))

    def told_by(self, shapes: Mapping[str, Sizes]) -> dict[str, Any]:
        return {"shapes": {name: list(shapes[name]) for name in self.others}}

    def specialized(self, arguments: Mapping[str, Any]) -> Operator:
        if not (names := self.facts.output_dtypes):
            return self
        if (name := arguments.get("output_dtype", names[0])) not in names:
            cause = f"{self.name} does not give {name!r}; it gives {', '.join(names)}"
            raise ArgumentError(cause, "output_dtype")
        return _with_output(self, name)

    def input_shapes(self, shape: Sizes, arguments: Mapping[str, Any]) -> dict[str, Sizes]:
        given = arguments.get("shapes", {})
        if not isinstance(given, Mapping):
            raise ArgumentError("shapes takes 'tensor: [sizes]' lines", "shapes")
        for name in (name for name in given if name not in self.others):
            raise ArgumentError(f"shapes: {unknown('tensor', name, self.others)}", "shapes")
        return {t.name: sizes_of(t.name, given.get(t.name, shape)) for t in self.inputs}

    @property
    def output_arguments(self) -> dict[str, Any]:
        dtype = self.outputs[0].own_dtype
        return {"output_dtype": dtype.name} if dtype and self.facts.output_dtypes else {}


@cache
def _with_output(operator: Operator, dtype: str) -> Operator:
    *inputs, output = operator.tensors
    output = replace(output, own_dtype=operator.vocabulary.dtypes[dtype])
    return replace(operator, tensors=(*inputs, output))


def sizes_of(name: str, shape: object) -> Sizes:
    key = "shape" if name == "self" else "shapes"
    if not isinstance(shape, Sequence):
        raise ArgumentError(f"the shape of {name} must be a list", key)
    sizes = tuple(as_int(key, size) for size in shape)
    if not all(0 <= size <= INT32_MAX for size in sizes):
        cause = f"each size of {list(sizes)} must be at least 0, and below 2^31"
        raise ArgumentError(cause, key, Status.BAD_SHAPE)
    return sizes
