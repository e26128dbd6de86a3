"""Finds a family's classes by its name, so that no shared code imports or lists them."""

import importlib.util
import inspect
import pkgutil
from functools import cache
from pathlib import Path
from typing import Any, Literal

from opgen.base.errors import FileError

_SUFFIXES = {"schema": "Operator", "plan": "Function", "harness": "Cases"}


@cache
def family_names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules([Path(__file__).with_name("families")])]


@cache
def family_class(room: Literal["schema", "plan", "harness"], family: str) -> Any:
    """Such as `WindowFunction`, of opgen/plan/families/window.py."""
    module = f"opgen.{room}.families.{family}"
    name = family.title().replace("_", "") + _SUFFIXES[room]
    path = f"{module.replace('.', '/')}.py"
    if not importlib.util.find_spec(module):
        raise FileError(path, None, f"the family {family} needs this file, with a class {name}")
    if not (found := getattr(importlib.import_module(module), name, None)):
        raise FileError(path, None, f"it needs a class {name}")
    if inspect.isabstract(found):
        raise FileError(path, None, f"{name} needs {', '.join(sorted(found.__abstractmethods__))}")
    return found
