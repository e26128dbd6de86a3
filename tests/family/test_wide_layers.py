"""The schedules of vector CPUs cut tensors into tiles, whose seams small layers never reach."""

from support.projects import library_of
from support.strict import assert_strict_and_exact
from support.wide_layers import wide_layers


def test_wide_layers_are_warning_free_and_exact(tmp_path):
    assert_strict_and_exact(library_of(tmp_path, target="native", layers=wide_layers(1, 40)))


def test_wide_layers_reach_every_vector_schedule(tmp_path):
    library = library_of(tmp_path, target="x86-avx2", layers=wide_layers(1, 40))
    assert {schedule.name for f in library.functions for schedule in f.schedules} >= {
        "pool_strips",
        "pool_spans",
        "slide_columns",
        "slide_channels",
        "spread_rows",
        "spread_channels",
        "scatter_planes",
    }
