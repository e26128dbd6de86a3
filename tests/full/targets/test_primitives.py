"""Each vector primitive against the scalar operations, on every pattern of the narrow types."""

import subprocess

import pytest

from opgen.schema.catalog import builtin_catalog

from support.emulation import strict_emulation
from support.primitives import build_checks, lane_formats


@pytest.mark.parametrize(
    ("name", "compiler", "vlen"),
    [
        ("x86-avx2", "gcc", None),
        ("x86-avx512", "gcc", None),
        ("aarch64-neon", "gcc", None),
        ("rv64gcv", "clang", 128),
        ("rv64gcv", "clang", 1024),
    ],
)
def test_primitives_match_the_scalar_operations(tmp_path, name, compiler, vlen):
    target = builtin_catalog().target(name)
    emulation = strict_emulation(name, compiler, vlen)
    program = build_checks(target, emulation.compiler)
    done = subprocess.run(
        [*emulation.command, program], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.split() == [lanes.name for lanes in lane_formats(target)]
