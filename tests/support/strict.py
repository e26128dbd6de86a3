"""Builds with the warnings that generated C promises to be free of."""

import shlex
from contextlib import contextmanager

import pytest

from opgen.harness.runners.choose import choose_runner
from opgen.native.compiler import find_compiler

from support.processes import STRICT_FLAGS
from support.projects import assert_matches_reference


@contextmanager
def strict_compiler(command=None):
    """Inside, every build that opgen starts treats those warnings as errors."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CC", shlex.join([*(command or find_compiler().command), *STRICT_FLAGS]))
        yield


def assert_strict_and_exact(library, cases=0, seed=0, command=None):
    with strict_compiler(command):
        runner = choose_runner(library)
    assert_matches_reference(library, cases, seed, runner)
