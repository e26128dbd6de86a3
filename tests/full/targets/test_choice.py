"""Which target `native` is, which are refused, and which size of vector a layer gets."""

import pytest

import opgen
from opgen.base import host
from opgen.base.errors import ToolError
from opgen.schema.catalog import builtin_catalog

from support.projects import ROOT, library_of, run_cli

SKYLAKE_X = ["AVX2", "F16C", "AVX512F", "AVX512BW", "AVX512DQ", "AVX512VL"]


def pretend(monkeypatch, architecture, features):
    monkeypatch.setattr(host, "architecture", lambda: architecture)
    monkeypatch.setattr(host, "cpu_features", lambda: frozenset(features))


@pytest.mark.parametrize(
    ("architecture", "features", "best"),
    [
        ("x86_64", SKYLAKE_X, "x86-avx512"),
        ("x86_64", ["AVX2", "F16C", "AVX512F"], "x86-avx2"),
        ("x86_64", ["AVX"], "portable"),
        ("aarch64", ["ASIMD"], "aarch64-neon"),
        ("riscv64", ["RVV"], "rv64gcv"),
        ("riscv64", [], "portable"),
        ("ppc64le", ["VSX"], "portable"),
    ],
)
def test_native_is_the_best_that_runs(monkeypatch, architecture, features, best):
    pretend(monkeypatch, architecture, features)
    assert builtin_catalog().target("native").name == best


@pytest.mark.parametrize(
    ("command", "target", "cause"),
    [
        ("test", "x86-avx512", "this CPU lacks AVX512BW, AVX512DQ, AVX512VL"),
        ("bench", "x86-avx512", "this CPU lacks AVX512BW, AVX512DQ, AVX512VL"),
        ("bench", "aarch64-neon", "it is for aarch64, and this CPU is x86_64"),
        ("bench", "rv64gcv", "it is for riscv64, and this CPU is x86_64"),
    ],
)
def test_a_target_that_cannot_run_is_refused(monkeypatch, command, target, cause):
    pretend(monkeypatch, "x86_64", ["AVX2", "AVX512F"])
    result = run_cli(command, "--target", target)
    assert result.exit_code == 2
    assert cause in result.stderr
    with pytest.raises(ToolError, match=cause):
        opgen.load(target=target)


@pytest.mark.parametrize(
    ("layout", "shape", "kernel", "lanes"),
    [
        ("nchw", [1, 4, 16, 16], 2, 8),
        ("nchw", [1, 4, 18, 18], 2, 16),
        ("nchw", [1, 4, 3, 4], [3, 4], 8),
        ("nchw", [1, 4, 7, 7], 7, 8),
        ("nchw", [1, 4, 40, 40], 40, 16),
        ("nhwc", [1, 8, 16, 16], 2, 8),
        ("nhwc", [1, 9, 16, 16], 2, 16),
    ],
)
def test_avx512_layers_halve_a_vector_that_they_cannot_fill(tmp_path, layout, shape, kernel, lanes):
    layer = {"name": "pool", "op": "max_pool2d_with_indices", "kernel_size": kernel}
    layer |= {"layout": layout, "shape": shape}
    (function,) = library_of(tmp_path, target="x86-avx512", layers=[layer]).functions
    assert function.schedules[0].lanes.count == lanes


@pytest.mark.parametrize(
    ("layout", "shape", "lanes"),
    [
        ("nchw", [1, 8, 6, 6], 8),
        ("nchw", [1, 8, 14, 14], 8),
        ("nchw", [1, 8, 20, 20], 16),
        ("nhwc", [1, 12, 6, 6], 8),
        ("nhwc", [1, 16, 6, 6], 16),
    ],
)
def test_avx512_spreads_a_backward_wherever_avx2_does(tmp_path, layout, shape, lanes):
    layer = {"name": "pool", "op": "max_pool2d_with_indices_backward", "kernel_size": 2}
    layer |= {"layout": layout, "shape": shape}
    (function,) = library_of(tmp_path, target="x86-avx512", layers=[layer]).functions
    assert (function.schedules[0].nest, function.schedules[0].lanes.count) == ("write_once", lanes)


def test_the_manual_has_each_targets_flags_and_vector():
    rows = [r for r in (ROOT / "docs/targets.md").read_text().splitlines() if r.startswith("|")]
    for target in builtin_catalog().targets.values():
        cells = next(row for row in rows if f"`{target.name}`" in row.partition(" |")[0]).split("|")
        assert cells[2].strip(" `").replace("<target>", target.name) == " ".join(target.flags)
        assert cells[3].split()[:1] == ([str(target.vectors.bytes)] if target.vectors else [])


@pytest.mark.parametrize(("channels", "lanes"), [(32, 8), (64, 16)])
def test_avx512_keeps_avx2s_schedule_for_global_pooling(tmp_path, channels, lanes):
    layer = {"name": "pool", "op": "max_pool2d", "kernel_size": 7}
    layer |= {"layout": "nhwc", "shape": [1, channels, 7, 7]}
    (function,) = library_of(tmp_path, target="x86-avx512", layers=[layer]).functions
    assert (function.schedules[0].nest, function.schedules[0].lanes.count) == (
        "channel_blocks",
        lanes,
    )
