"""The schedules of vector CPUs cut tensors into tiles, whose seams small layers never reach."""

from support.projects import library_of
from support.strict import assert_strict_and_exact
from support.tiled_layers import gathered_layers, tiled_layers


def test_tiled_layers_are_warning_free_and_exact(tmp_path):
    assert_strict_and_exact(library_of(tmp_path, target="native", layers=tiled_layers(1, 40)))


def test_gathered_layers_are_warning_free_and_exact(tmp_path):
    assert_strict_and_exact(library_of(tmp_path, target="native", layers=gathered_layers(5, 24)))


def test_gathered_layers_reach_each_schedule_with_sums_and_without(tmp_path):
    library = library_of(tmp_path, target="x86-avx2", layers=gathered_layers(5, 24))
    reached = {(s.name, s.lanes.summed) for f in library.functions for s in f.schedules}
    assert reached >= {
        ("across_columns", True),
        ("across_columns_gathered", False),
        ("across_columns_gathered", True),
        ("across_planes", False),
        ("across_planes", True),
        ("channel_blocks", True),
    }


def test_tiled_layers_reach_every_vector_schedule(tmp_path):
    library = library_of(tmp_path, target="x86-avx2", layers=tiled_layers(1, 40))
    assert {schedule.name for f in library.functions for schedule in f.schedules} >= {
        "across_columns",
        "along_window",
        "channel_blocks",
        "sliding_columns",
        "sliding_channels",
        "write_once_rows",
        "write_once_channels",
        "interleaved_scatter",
    }


def test_blocks_with_positions_fetch_ahead_in_a_tensor_that_outgrows_the_cache(tmp_path):
    layer = {"name": "pool", "op": "max_pool2d_with_indices", "layout": "channels_last"}
    layer |= {"shape": [1, 100, 26, 26], "kernel_size": 26}
    (function,) = library_of(tmp_path, target="x86-avx2", layers=[layer]).functions
    assert function.schedules[0].lookaheads == [3200, 3264, 3328]
    assert_strict_and_exact(library_of(tmp_path, target="native", layers=[layer]))


def test_a_window_of_padding_is_not_walked_tap_by_tap(tmp_path):
    layer = {"name": "pool", "op": "max_pool1d", "shape": [1, 1, 9], "stride": 1}
    layer |= {"kernel_size": 2**30 + 1, "padding": 2**29}
    (function,) = library_of(tmp_path, target="x86-avx2", layers=[layer]).functions
    assert [schedule.nest for schedule in function.schedules] == ["along_window"]
