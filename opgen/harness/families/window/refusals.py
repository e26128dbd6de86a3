"""The params and the indices that a kernel must refuse."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from opgen.base.status import Status
from opgen.harness.cases.case import Case
from opgen.harness.families.window import indices as index_values
from opgen.schema.families.window import windowed
from opgen.shapes.axes import INT32_MAX

# A field of the params, a value for its last axis, and the status that it must give.
_BAD_FIELDS = (
    ("batch", -1, Status.BAD_SHAPE),
    ("channels", 0, Status.BAD_SHAPE),
    ("input_size", 0, Status.BAD_SHAPE),
    ("output_size", -1, Status.BAD_SHAPE),
    ("kernel_size", 0, Status.BAD_KERNEL_SIZE),
    ("stride", 0, Status.BAD_STRIDE),
    ("stride", -INT32_MAX - 1, Status.BAD_STRIDE),
    ("dilation", 0, Status.BAD_DILATION),
    ("dilation", INT32_MAX, Status.TOO_LARGE),
    ("padding", -1, Status.BAD_PADDING),
    ("padding", INT32_MAX, Status.BAD_PADDING),
    ("extra_padding", -INT32_MAX, Status.BAD_PADDING),
    ("extra_padding", INT32_MAX, Status.BAD_PADDING),
    ("depth_multiplier", 0, Status.BAD_SHAPE),
    ("depth_multiplier", INT32_MAX, Status.TOO_LARGE),
    ("out_channels", 0, Status.BAD_SHAPE),
    ("groups", 0, Status.BAD_SHAPE),
)
_WINDOW_FIELDS = ("kernel_size", "stride", "padding", "dilation")


def bad_indices(valid: Case) -> Iterator[Case]:
    index = valid.function.index
    for tensor in valid.function.operator.inputs:
        if index and tensor.role == "indices":
            for number, bad in enumerate(index_values.bad_indices(valid.geometry, index), start=1):
                indices = valid.inputs[tensor.name].copy()
                indices.flat[(indices.size - 1) // number] = bad
                inputs = {**valid.inputs, tensor.name: indices}
                rule = "an index outside the plane"
                yield replace(valid, rule=rule, inputs=inputs, status=Status.BAD_INDEX)


def bad_params(valid: Case) -> Iterator[Case]:
    function, rank = valid.function, valid.geometry.rank
    facts = windowed(function.operator).facts
    numbered = function.index is not None and function.index.within == "window"
    changes: list[tuple[dict[str, Any], Status]] = []
    for name, value, status in _BAD_FIELDS:
        ignored = facts.geometry == "unpool" and name in _WINDOW_FIELDS and not numbered
        if function.operator.constants and value == INT32_MAX:
            status = Status.TOO_LARGE  # Its padding has no other limit.
        if name in valid.params and not ignored:
            old = valid.params[name]
            changes.append(({name: [*old[:-1], value] if isinstance(old, list) else value}, status))
    huge = dict.fromkeys(("batch", "channels"), INT32_MAX) | {"input_size": [2**16] * rank}
    changes += [(huge, Status.TOO_LARGE)] * bool(rank)
    if facts.refuses_dilation:
        changes.append(({"dilation": [*[1] * (rank - 1), 2]}, Status.BAD_DILATION))
    if limit := facts.max_taps.get(function.dtype.name):
        sizes = [*[2] * (rank - 1), limit // 2 ** (rank - 1) + 1]
        names = [name for name in ("input_size", "kernel_size") if name in valid.params]
        changes.append(({"batch": 0} | dict.fromkeys(names, sizes), Status.TOO_LARGE))
    if facts.geometry == "window" and rank:
        changes.append(({"kernel_size": [99] * rank}, Status.EMPTY_OUTPUT))
        if numbered:
            wide = {"input_size": [256] * rank, "kernel_size": [*[1] * (rank - 1), 256]}
            changes.append((wide | {"batch": 0, "padding": [0] * rank}, Status.INDEX_TOO_NARROW))
    for bad_params, status in changes:
        yield replace(valid, rule="a bad parameter", bad_params=bad_params, status=status)
