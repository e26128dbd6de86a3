"""Draws a case's tensors, with the window in [ ] and the wrong element in < >."""

import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np

from opgen.harness.cases.case import Case
from opgen.harness.cases.family import cases_of
from opgen.harness.check import Failure
from opgen.reference.windows import Array
from opgen.schema.arguments import scalar_arguments

_MOST_PLANES = 3
_MOST_ROWS = 7
_MOST_COLUMNS = 9
_MOST_WEIGHTS = 49
_DEFAULTS = {
    "padding": 0,
    "extra_padding": 0,
    "dilation": 1,
    "ceil_mode": False,
    "depth_multiplier": 1,
    "groups": 1,
}

Place = tuple[int, ...]


def describe_call(case: Case) -> str:
    """The shape, and each argument that is not at its default."""
    extents, params = case.extents, case.params
    shown: dict[str, object] = {"shape": list(extents.shape(case.function.operator.source.plane))}
    for name, value in (params | scalar_arguments(case.function.operator, case.scalars)).items():
        is_default = name in _DEFAULTS and np.all(np.equal(value, _DEFAULTS[name]))
        in_shape = name in ("batch", "channels", "input_size", "rank", "input_shape")
        if name in case.bad_params or not (in_shape or is_default or value is None):
            is_padded = name == "other_shape" and not case.bad_params  # With zeros, past the rank.
            shown[name] = value[: params["rank"]] if is_padded and "rank" in params else value
    words = [f"{name}={value}".replace(", ", ",").lower() for name, value in shown.items()]
    words += [f"parts={case.parts}"] * (case.parts > 1)
    aligned = case.aligned if case.shift else ()
    words += [f"{t.c_name}=aligned" for t in case.function.tensors if t.name in aligned]
    null = (t.c_name for t in case.function.operator.tensors if t.name in case.null)
    return " ".join([*words, *(f"{name}=NULL" for name in null)])


def draw(failure: Failure) -> list[str]:
    case, mismatch, family = failure.case, failure.mismatch, cases_of(failure.case.function)
    blocks: list[tuple[str, list[str]]] = []
    for tensor in case.function.operator.data_inputs:
        window = family.blamed(case.extents, mismatch, tensor) if mismatch else []
        centre = tuple(items[len(items) // 2] if items else 0 for items in window)

        def mark(place: Place, window: Sequence[range] = window) -> str:
            inside = window and all(at in items for at, items in zip(place, window, strict=True))
            return "[]" if inside else "  "

        blocks += _blocks(tensor.c_name, case.inputs[tensor.name], case, centre, mark)
    if mismatch:
        for label, part in family.blamed_constants(case, mismatch):
            text = np.array2string(part, threshold=_MOST_WEIGHTS, separator=" ")
            blocks.append((label, text.splitlines()))
        wrong = mismatch.wrong
        for label, array in (("expected", mismatch.expected), ("actual", mismatch.actual)):
            name = f"{label} {mismatch.tensor.c_name}"
            blocks += _blocks(name, array, case, mismatch.at, lambda p: "<>" if wrong[p] else "  ")
    width = max((len(label) for label, _ in blocks), default=0)
    return [
        f"{label if number == 0 else '':{width}}  {row}".rstrip()
        for label, rows in blocks
        for number, row in enumerate(rows)
    ]


def _blocks(
    name: str, array: Array, case: Case, centre: Place, mark: Callable[[Place], str]
) -> list[tuple[str, list[str]]]:
    """A label and rows for each plane that is shown. Large tensors are cropped round `centre`."""
    if not (array.size and array.ndim):
        return []
    centre = centre or (0,) * array.ndim
    outer = array.ndim - min(case.extents.rank or array.ndim, 2)
    few = math.prod(array.shape[:outer]) <= _MOST_PLANES
    limits = (_MOST_ROWS, _MOST_COLUMNS)[outer - array.ndim :]
    spans = list(map(_around, centre[outer:], array.shape[outer:], limits))
    whole = tuple(map(len, spans)) == array.shape[outer:]
    crop = [] if whole else [f"{span.start}:{span.stop}" for span in spans]
    planes = list(np.ndindex(array.shape[:outer])) if few else [centre[:outer]]
    places = [(*plane, *at) for plane in planes for at in itertools.product(*spans)]
    cells = {place: str(array[place]).removesuffix(".0") for place in places}
    width = max(map(len, cells.values()))
    blocks = []
    for plane in planes:
        rows = [
            [(*plane, *row, column) for column in spans[-1]]
            for row in itertools.product(*spans[:-1])
        ]
        lines = ["".join(cells[p].rjust(width).join(mark(p)) for p in row) for row in rows]
        index = ", ".join([*map(str, plane), *crop])
        blocks.append((f"{name}[{index}]" if index else name, lines))
    return blocks


def _around(centre: int, size: int, most: int) -> range:
    start = max(min(centre - most // 2, size - most), 0)
    return range(start, min(start + most, size))
