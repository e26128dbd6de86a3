"""Runs cases through Python functions that take the reference's arguments."""

import importlib
import inspect
import runpy
import sys
import traceback
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import Any

import numpy as np

from opgen.base.errors import FileError, InputError
from opgen.base.status import Status
from opgen.harness.cases.buffers import view_tensor
from opgen.harness.cases.case import Case
from opgen.harness.cases.expected import python_arguments
from opgen.harness.cases.verdict import UNSUPPORTED, Outcome
from opgen.harness.foreign.implementation import ForeignLibrary
from opgen.harness.runners.in_process import Call, InProcessRunner
from opgen.reference.windows import Array

Callables = Mapping[str, Callable[..., Any]]


class PythonRunner(InProcessRunner):
    seconds = 20.0
    seconds_per_read = 2e-5

    def __init__(self, library: ForeignLibrary, timeout_seconds: float | None = None) -> None:
        super().__init__(False, timeout_seconds)
        self._callables = _callables(library)

    def bind(self, case: Case) -> Call:
        operator = case.function.operator
        given = aten_arguments(case)
        keywords = {}
        index = given.pop("index", None) if operator.index_formats else None
        if index and index != operator.index_formats[0].name:
            keywords["index"] = index

        def call(tensors: Mapping[str, Array]) -> Outcome:
            if case.null != case.absent:
                return Outcome(UNSUPPORTED)
            passed = (tensor for tensor in case.function.inputs if tensor.name in tensors)
            inputs = {t.name: view_tensor(case, t, tensors[t.name]) for t in passed}
            try:
                result = self._callables[operator.name](*(given | inputs).values(), **keywords)
            except NotImplementedError:
                return Outcome(UNSUPPORTED)
            except Exception as error:
                return Outcome(Status.BAD_ARGUMENT, reason=_describe(error))
            return Outcome(fault=_store(case, result, tensors) if not case.status else None)

        return call


def aten_arguments(case: Case) -> dict[str, Any]:
    """The case's arguments in order, with one number for each axis wherever that is enough."""
    arguments, params = python_arguments(case), case.params
    arguments |= {name: params[name] for name in case.bad_params if name in arguments}
    if "padding" in arguments and not any(params.get("extra_padding", ())):
        arguments["padding"] = params["padding"]
    return arguments


def _store(case: Case, result: object, tensors: Mapping[str, Array]) -> str | None:
    """Copies what a function returned to the outputs, or says why that does not fit them."""
    outputs = case.function.operator.outputs
    results = result if isinstance(result, tuple | list) else (result,)
    if len(results) != len(outputs) or result is None:
        names = " and ".join(tensor.name for tensor in outputs)
        return f"returned {'None' if result is None else f'{len(results)} value(s)'}, not {names}"
    for tensor, value in zip(outputs, results, strict=True):
        array, view = np.asarray(value), view_tensor(case, tensor, tensors[tensor.name])
        if array.shape != view.shape:
            return f"{tensor.name} has shape {list(array.shape)}, not {list(view.shape)}"
        if array.dtype != view.dtype:
            return f"{tensor.name} is {array.dtype}, not {view.dtype}"
        view[...] = array
    return None


def _describe(error: Exception) -> str:
    frames = traceback.extract_tb(error.__traceback__)[1:]
    place = f" ({Path(frames[0].filename).name}:{frames[0].lineno})" if frames else ""
    first_line = str(error).partition("\n")[0][:300]
    return f"{type(error).__name__}: {first_line}{place}"


def _callables(library: ForeignLibrary) -> Callables:
    """From a function, a mapping or an object, or from text that names one."""
    source, folder = library.implementation.python, library.implementation.folder
    operators = list(dict.fromkeys(function.operator.name for function in library.functions))
    label = source if isinstance(source, str) else "the implementation"
    if isinstance(source, str):
        module, _, name = source.partition(":")
        source = _load(module, folder)
        if name:
            source = _function(source, name, module)
    if callable(source) and not any(hasattr(source, name) for name in operators):
        if len(operators) > 1:
            raise InputError(
                f"one function cannot serve {' and '.join(operators)}: name a module with a "
                "function for each, or choose one with --only"
            )
        return {operators[0]: source}
    names = source if isinstance(source, Mapping) else dict(inspect.getmembers(source))
    return {name: _function(names, name, label) for name in operators}


def _function(names: Mapping[str, Any], name: str, label: str) -> Callable[..., Any]:
    if not callable(found := names.get(name)):
        raise InputError(f"{label} has no function {name}")
    return found  # type: ignore[no-any-return]


def _load(module: str, folder: Path) -> Mapping[str, Any]:
    path = folder / module
    is_file = module.endswith(".py")
    sys.path.insert(0, str(path.parent if is_file else folder))
    try:
        with redirect_stdout(sys.stderr):  # Standard output is for the report.
            return runpy.run_path(str(path)) if is_file else vars(importlib.import_module(module))
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        line = error.lineno if isinstance(error, SyntaxError) else next(iter(lines), None)
        cause = f"cannot be loaded: {type(error).__name__}: {error}"
        raise FileError(module, line, cause) from error
    finally:
        with suppress(ValueError):
            sys.path.remove(str(path.parent if is_file else folder))
