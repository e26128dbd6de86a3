"""A case as a JSON file, which `opgen test --replay` runs again."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pydantic
from pydantic import Field, StrictBool, StrictInt

from opgen.base.errors import FileError, InputError, unknown
from opgen.base.status import Status
from opgen.harness.cases.case import SHIFTS, Case
from opgen.harness.foreign.implementation import supports_of
from opgen.plan.function import Function
from opgen.plan.library import Library
from opgen.reference.indices import decode
from opgen.reference.windows import Array
from opgen.schema.arguments import resolve_extents, resolve_scalars, scalar_arguments
from opgen.schema.document import Model, describe_error
from opgen.schema.memory import bits_of
from opgen.schema.types import DType
from opgen.shapes.axes import INT32_MAX
from opgen.shapes.geometry import geometry_of

# A case is written in the lowest version that has its keys, so that older releases read it.
VERSION = 3


class CallEntry(Model):
    """`inputs` are words in N, C, spatial order: numbers, or 0x and a float's bits."""

    shape: tuple[StrictInt, ...]
    arguments: dict[str, Any]
    inputs: dict[str, str]
    status: str = "OK"
    bad_params: dict[str, StrictInt | list[StrictInt]] = Field({})
    null: tuple[str, ...] = ()
    parts: StrictInt = Field(1, ge=1, le=1024)
    shift: StrictInt = Field(0, ge=0, lt=SHIFTS)
    cleared: StrictBool = False
    aligned: tuple[str, ...] = ()
    guarded: StrictBool = True


class CaseFile(CallEntry):
    """`aligned` and the `earlier` calls are new in version 2, and `guarded` in version 3."""

    format: Literal["opgen-case"]
    version: Literal[1, 2, 3]
    function: str
    rule: str
    problem: str = ""
    earlier: tuple[CallEntry, ...] = ()


def encode_case(case: Case, problem: str) -> str:
    *earlier, call = map(_call_entry, case.calls)
    version = 2 if earlier or "aligned" in call else 1
    content = {
        "format": "opgen-case",
        "version": version if all(each.guarded for each in case.calls) else 3,
        "function": case.function.symbol,
        "rule": case.rule,
        "problem": problem,
        **call,
    }
    lines = [f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in content.items()]
    if calls := ",\n".join(f"    {json.dumps(each)}" for each in earlier):
        lines.append(f'  "earlier": [\n{calls}\n  ]')
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _call_entry(case: Case) -> dict[str, Any]:
    function, extents = case.function, case.extents
    operator = function.operator
    names = operator.shape_fields
    aligned = [tensor.c_name for tensor in operator.tensors if tensor.name in case.aligned]
    return {
        "shape": extents.shape(operator.source.plane),
        "arguments": {name: extents.arguments()[name] for name in names}
        | scalar_arguments(operator, case.scalars),
        "inputs": {
            t.c_name: _words(case.inputs[t.name], function.variant.dtype_of(t))
            for t in function.inputs
        },
        "status": case.status.name,
        "bad_params": dict(case.bad_params),
        "null": ["input" if name == "self" else name for name in case.null],
        "parts": case.parts,
        "shift": case.shift,
        "cleared": bool(case.cleared),
        **({"aligned": aligned} if aligned and case.shift else {}),
        **({} if case.guarded else {"guarded": False}),
    }


def read_case(path: Path, library: Library) -> Case:
    """`path` is the file, or the folder that has it."""
    path = path / "case.json" if path.is_dir() else path
    try:
        data = json.loads(path.read_bytes())
        version = data.get("version") if isinstance(data, dict) else None
        if isinstance(version, int) and version > VERSION:
            raise InputError(f"version {version} is newer than this opgen; upgrade opgen")
        return _case(CaseFile.model_validate(data), library)
    except OSError as error:
        raise FileError(path, None, f"cannot be read: {error.strerror}") from None
    except json.JSONDecodeError as error:
        raise FileError(path, error.lineno, f"not JSON: {error.msg}") from None
    except pydantic.ValidationError as error:
        raise FileError(path, None, describe_error(CaseFile, error.errors()[0])) from None
    except (ValueError, RecursionError) as error:
        raise FileError(path, None, str(error)) from None


def _case(file: CaseFile, library: Library) -> Case:
    functions = {function.symbol: function for function in library.functions}
    if file.function not in functions:
        raise InputError(f"the project has an {unknown('function', file.function, functions)}")
    supports = supports_of(library)
    *earlier, last = (
        replace(_call(entry, functions[file.function], file.rule), number=number, supports=supports)
        for number, entry in enumerate([*file.earlier, file])
    )
    return replace(last, earlier=tuple(earlier))


def _call(file: CallEntry, function: Function, rule: str) -> Case:
    if file.status not in Status.__members__:
        raise InputError(unknown("status", file.status, Status.__members__))
    status = Status[file.status]
    variant, operator = function.variant, function.operator
    extents = resolve_extents(variant, file.shape, file.arguments)
    scalars = _scalars(function, file.arguments, status)
    layer = function.layer
    if layer and (extents != layer.extents or not (layer.is_open or scalars == layer.scalars)):
        raise InputError(f"the case is for another shape or window than {function.symbol} has")
    inputs = {}
    for tensor in function.inputs:
        words, count = file.inputs.get(tensor.c_name, "").split(), extents.count(tensor.plane)
        if len(words) != count:
            raise InputError(f"inputs: {tensor.c_name} needs {count} values, not {len(words)}")
        array = _array(words, variant.dtype_of(tensor)).reshape(extents.shape(tensor.plane))
        if tensor.role == "indices" and status != Status.BAD_INDEX:
            decode(array, geometry_of(extents))
        inputs[tensor.name] = array
    names = {tensor.c_name: tensor.name for tensor in (*operator.tensors, *function.buffers)}
    optional = {tensor.c_name for tensor in function.inputs if tensor.is_optional}
    if set(file.null) - optional and not extents.is_empty and status != Status.NULL_POINTER:
        raise InputError("null goes with an empty batch, or with the status NULL_POINTER")
    for key, given in (("null", file.null), ("aligned", file.aligned)):
        for name in set(given) - set(names):
            raise InputError(f"{key}: {unknown('tensor', name, names)}")
    null = tuple(names[name] for name in file.null)
    case = Case(function, rule, extents, scalars, inputs, status, null=null)
    if status == Status.OK:
        function.check_constants(case.operands, scalars)
    for name, value in file.bad_params.items():
        fits = all(-INT32_MAX - 1 <= item <= INT32_MAX for item in np.ravel(value).tolist())
        if name not in case.params or np.shape(value) != np.shape(case.params[name]) or not fits:
            raise InputError(f"bad_params: {name} cannot be {value}")
    return replace(
        case,
        bad_params=file.bad_params,
        parts=file.parts if function.part_symbol else 1,
        shift=file.shift,
        cleared=file.cleared,
        aligned=tuple(names[name] for name in file.aligned),
        guarded=file.guarded,
    )


def _scalars(function: Function, arguments: Mapping[str, Any], status: Status) -> dict[str, Any]:
    """A range that the kernel must refuse is checked the other way round, and an int not at all."""
    swaps: dict[str, str] = {}
    for name in function.operator.ranges if status == Status.BAD_RANGE else ():
        swaps |= {f"{name}_min": f"{name}_max", f"{name}_max": f"{name}_min"}
    swapped = {swaps.get(name, name): value for name, value in arguments.items()}
    refused = {}
    for name, rule in function.operator.scalar_rules.items():
        if rule.status == status and swapped.get(name) in rule.invalid_values(function.dtype):
            refused[name], swapped[name] = swapped[name], rule.bounds(function.dtype)[1]
    scalars = {**resolve_scalars(function.variant, swapped), **refused}
    return {name: scalars[swaps.get(name, name)] for name in scalars}


def _words(array: Array, dtype: DType) -> str:
    levels, places = np.unique(bits_of(np.ascontiguousarray(array)), return_inverse=True)
    words = [str(value).removesuffix(".0") for value in levels.view(dtype.numpy)]
    for inexact in np.flatnonzero(bits_of(_array(words, dtype)) != levels):
        words[inexact] = hex(levels[inexact])
    return " ".join(words[place] for place in places.ravel())


def _array(words: list[str], dtype: DType) -> Array:
    try:
        if not dtype.is_float:
            return np.array(list(map(int, words)), dtype.numpy)
        with np.errstate(over="ignore"):
            numbers = [0.0 if word.startswith("0x") else float(word) for word in words]
            array = np.array(numbers, np.float64).astype(dtype.numpy)
        for place, word in enumerate(words):
            if word.startswith("0x"):
                bits_of(array)[place] = int(word, 16)
    except (ValueError, OverflowError) as error:
        raise InputError(f"inputs: a value is not {dtype.name}: {error}") from None
    return array
