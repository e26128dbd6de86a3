"""Layers fold their geometry into the code, so each shape is a program of its own."""

import pytest

from support.layers import random_layers
from support.projects import library_of
from support.strict import assert_strict_and_exact


@pytest.mark.parametrize(
    ("target", "optimize", "parts", "count"),
    [
        ("portable", "speed", False, 96),
        ("portable", "size", True, 96),
        ("native", "speed", True, 48),
        ("native", "size", False, 16),
    ],
)
def test_random_layers_are_warning_free_and_exact(tmp_path, target, optimize, parts, count):
    layers = random_layers(f"{target} {optimize}", count)
    library = library_of(tmp_path, target=target, optimize=optimize, parts=parts, layers=layers)
    assert_strict_and_exact(library)
