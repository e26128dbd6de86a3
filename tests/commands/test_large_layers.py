"""A layer past a limit is refused at once, and within them the reference follows the work."""

import tracemalloc

import numpy as np
import pytest

from opgen import reference
from opgen.reference import windows
from opgen.reference.pooling import select
from opgen.shapes.geometry import adaptive_geometry, window_geometry

from support.projects import run_cli, write_project

LARGE = {"shape": [64, 256, 1024, 1024], "kernel_size": 2}
WIDE = {"shape": [1, 1, 1000, 1000], "kernel_size": 500, "stride": 1}
ELEMENTS = "its input and output have 21,474,836,480 elements, and the limit is 67,108,864"
READS = "its windows cover 62,750,250,000 elements, and the limit is 4,294,967,296"
BYTES = "its tensors take 85,899,345,920 bytes, and the limit is 67,108,864"


@pytest.mark.parametrize(
    ("command", "layer", "cause"),
    [
        ("test", LARGE, f"to test: {ELEMENTS}"),
        ("test", WIDE, f"to test: {READS}"),
        ("bench", LARGE, f"to check and measure: {ELEMENTS}"),
        ("export-cases --max-bytes 99999999", WIDE, f"to test: {READS}"),
        ("generate", LARGE, f"for self_test: {BYTES}"),
        ("generate", WIDE, f"for self_test: {READS}"),
    ],
)
def test_a_refusal_gives_the_limit(tmp_path, monkeypatch, command, layer, cause):
    monkeypatch.chdir(tmp_path)
    layers = [{"name": "big", "op": "max_pool2d", **layer}]
    write_project(tmp_path, layers=layers, self_test=command == "generate")
    result = run_cli(*command.split())
    assert result.exit_code == 2
    assert result.stderr == f"error: opgen.yaml:2: layer 'big' is too large {cause}\n"


def test_a_layer_past_max_bytes_is_never_made(tmp_path):
    project = write_project(tmp_path, layers=[{"name": "big", "op": "max_pool2d", **LARGE}])
    assert "fits 4096 bytes" in run_cli("export-cases", project, "-o", tmp_path / "out").stderr


@pytest.mark.parametrize(("shape", "kernel"), [((1, 3, 224, 224), 224), ((1, 1, 2, 3000), 1500)])
def test_a_large_window_takes_few_steps_and_little_memory(shape, kernel):
    geometry = window_geometry(shape, 2, [min(kernel, shape[2]), kernel], 1)
    reads = geometry.count("pooled") * windows.most_taps(geometry)
    assert sum(1 for _ in windows.each_block(geometry)) <= reads / 30_000
    rising = np.arange(np.prod(shape), dtype=np.float32).reshape(shape)
    tracemalloc.start()
    values, _ = select(rising, geometry)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 2**20
    assert np.array_equal(values, rising[:, :, -1:, kernel - 1 :])


def test_an_empty_batch_is_no_work():
    empty = np.zeros((0, 1, 2**30), np.int8)
    assert reference.max_pool1d(empty, 2, 1).shape == (0, 1, 2**30 - 1)


GEOMETRIES = [
    window_geometry((2, 2, 5, 7), 2, [3, 4], [2, 1], [[2, 1], [3, 4]], [1, 2], True),
    window_geometry((1, 3, 2, 2), 2, 2, 1, 3, 4),
    adaptive_geometry((1, 3, 7, 5), 2, [3, 8]),
]


def taps_of(geometry, output):
    row, column = divmod(output, geometry.axes[1].pooled)
    width = geometry.axes[1].size
    return [y * width + x for y in geometry.taps(0, row) for x in geometry.taps(1, column)]


@pytest.mark.parametrize("block", [1, 5, 40, 2**16])
@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_ties_and_nans_keep_their_order_across_blocks(monkeypatch, geometry, block):
    monkeypatch.setattr(windows, "_BLOCK_READS", block)
    choices = np.float32([0.0, -0.0] * 3 + [-np.inf] * 9 + [np.nan])
    tensor = np.random.default_rng(0).choice(choices, geometry.shape("full"))
    found = windows.planes(select(tensor, geometry)[1], geometry, "pooled")
    for plane, positions in zip(windows.planes(tensor, geometry, "full"), found, strict=True):
        for output, position in enumerate(positions):
            taps = taps_of(geometry, output)
            nans = [tap for tap in taps if np.isnan(plane[tap])]
            assert position == (nans[-1] if nans else max(taps, key=plane.item, default=-1))


@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_each_tap_walks_every_window_in_order(geometry):
    for output, steps in enumerate(np.transpose(list(windows.each_tap(geometry)))):
        assert steps[steps != -1].tolist() == taps_of(geometry, output)
