"""Layers fold their geometry into the code, so each shape is a program of its own."""

import pytest

from support.layers import random_layers
from support.projects import library_of
from support.strict import assert_strict_and_exact


@pytest.mark.parametrize(
    ("target", "optimize", "parts", "count"),
    [
        ("portable", "speed", False, 24),
        ("portable", "size", True, 48),
        ("native", "speed", True, 16),
        ("native", "size", False, 6),
    ],
)
def test_random_layers_are_warning_free_and_exact(
    request, tmp_path, target, optimize, parts, count
):
    count *= 6 if request.config.getoption("exhaustive") else 1
    layers = random_layers(f"{target} {optimize}", count)
    library = library_of(tmp_path, target=target, optimize=optimize, parts=parts, layers=layers)
    assert_strict_and_exact(library)
