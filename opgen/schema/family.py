"""Finds a family's classes by its name, so that no shared code imports or lists them."""

import importlib
import pkgutil
from functools import cache
from pathlib import Path
from typing import Any, Literal

_SUFFIXES = {"schema": "Operator", "plan": "Function", "harness": "Cases"}


@cache
def family_names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules([Path(__file__).with_name("families")])]


@cache
def family_class(room: Literal["schema", "plan", "harness"], family: str) -> Any:
    """Such as `WindowFunction`, of opgen/plan/families/window.py."""
    module = importlib.import_module(f"opgen.{room}.families.{family}")
    return getattr(module, family.title().replace("_", "") + _SUFFIXES[room])
