"""Each layer is exact with its output as close to its input as its function says it may be."""

import itertools
import random
from dataclasses import replace

import numpy as np
import pytest

from opgen.graph.arena import Arena
from opgen.graph.graph import Graph, Node, Origin, Tensor
from opgen.graph.overlap import Overlap, window_lead
from opgen.graph.placing import aligned
from opgen.harness.model_check import check_model
from opgen.harness.runners.arena import ArenaRunner
from opgen.harness.runners.choose import choose_runner
from opgen.plan.library import probed_library
from opgen.plan.model import ModelPlan
from opgen.schema.model_file import ModelFile
from opgen.schema.project import Model
from opgen.shapes.axes import Axis
from opgen.shapes.geometry import Geometry

from support.depthwise_layers import depthwise_layers, stream_layer
from support.product_layers import product_layer, product_layers, winograd_layers
from support.projects import library_of
from support.small_operators import layer


def tightest(library, share=1):
    """Checks a model that has a node for each distance that a layer allows."""
    offsets, scratch, layers, end = {}, {}, {}, 0
    for f in library.functions:
        source, result = (Tensor(f.variant.dtype_of(t).name, (f.count(t),)) for t in f.tensors)
        for kind, distance in enumerate((*f.overlap, f.scratch_overlap.lead)):
            if distance is None:
                continue
            origin, read = Origin(len(layers), f"{f.layer.name} {kind}"), replace(source)
            layers[node := Node(origin, f.operator.name, (read,), replace(result))] = f.layer
            # Each has a buffer to itself, and after that what does not overlap.
            offsets[read] = end + int(distance * share)
            apart = aligned(offsets[read] + max(source.bytes, result.bytes, f.scratch_bytes or 0))
            offsets[node.output], scratch[node] = (apart, end) if kind == 2 else (end, apart)
            end = aligned(apart + result.bytes + (f.scratch_bytes or 0))
    graph = Graph((*(n.inputs[0] for n in layers),), (*layers,), (*(n.output for n in layers),))
    plan = ModelPlan(library.project, Model(ModelFile("all", None, passes=False), graph, layers))
    vars(plan)["arena"] = Arena(end, offsets, scratch, {})
    vars(plan)["_function_of"] = {
        node: next(f for f in library.functions if f.layer is each) for node, each in layers.items()
    }
    return check_model(ArenaRunner(plan, choose_runner(probed_library(plan))), runs=1, seed=0)


@pytest.mark.parametrize(
    ("target", "optimize"),
    [
        ("portable", "speed"),
        ("cortex-m0", "speed"),
        ("cortex-m4", "speed"),
        ("cortex-m4", "size"),
        ("cortex-m55", "speed"),
        ("cortex-m55", "size"),
    ],
)
def test_layers_at_their_least_distance(tmp_path, target, optimize):
    layers = [
        *product_layers(target + optimize, 3),
        *depthwise_layers(target + optimize, 2, max_elements=600),
        product_layer("widening", [1, 8, 7, 10], 18, [1, 1]),
        product_layer("one_patch", [1, 150], 9),
        stream_layer("usual", [1, 16, 3, 9], [3, 3]),
        layer("quantize", [67], "float32", scale=0.1) | {"name": "narrower"},
        layer("dequantize", [68], scale=2) | {"name": "wider"},
    ]
    library = library_of(tmp_path, target=target, optimize=optimize, parts=False, layers=layers)
    result = tightest(library)
    assert not result.problems
    assert result.passed > 12


def test_winograds_tiles_at_their_least_distance(tmp_path):
    usual = product_layer("usual", [1, 16, 5, 7], 16, [3, 3], padding="same", output_zero_point=0)
    layers = [usual, *winograd_layers("overlap", 3)]
    library = library_of(tmp_path, target="cortex-m4", form="winograd", parts=False, layers=layers)
    result = tightest(library)
    assert not result.problems
    assert result.passed >= len(layers)


def test_a_distance_that_is_too_short_is_caught(tmp_path):
    layers = [
        product_layer("window", [1, 40, 4, 16], 40, [3, 3], padding="same"),
        product_layer("one_patch", [1, 160], 30, output_zero_point=0),
        stream_layer("usual", [1, 16, 2, 12], [3, 3], output_zero_point=0),
    ]
    result = tightest(library_of(tmp_path, target="cortex-m4", layers=layers), share=0.5)
    for fault in ("window 0", "one_patch 2", "usual 1"):
        assert any(fault in subject for subject in result.problems), fault


def test_the_lead_is_that_of_the_worst_window():
    rng = random.Random(0)
    for _ in range(300):
        axes = [
            Axis(rng.randint(1, 6), rng.randint(1, 6), 3, rng.randint(1, 3), rng.randint(0, 4))
            for _ in range(2)
        ]
        batch, channels, copies, ahead = (rng.randint(1, 3) for _ in range(4))
        geometry = Geometry("window", (batch,), channels, (*axes,), depth_multiplier=copies)
        rows, columns = (np.maximum(np.arange(a.pooled) * a.stride - a.before, 0) for a in axes)
        corners = itertools.product(range(batch), rows, columns)
        reads = [((n * axes[0].size + y) * axes[1].size + x) * channels for n, y, x in corners]
        written = (np.arange(len(reads)) + ahead) * channels * copies
        assert window_lead(geometry, ahead) == max(written - reads)


def test_groups_and_tiles_down_the_columns_write_out_of_order(tmp_path):
    layers = [
        product_layer("groups", [1, 8, 4, 4], 8, [1, 1], groups=2),
        stream_layer("tall", [1, 8, 25, 5], [3, 3]),
    ]
    groups, tall = library_of(tmp_path, target="cortex-m4", layers=layers).functions
    assert groups.overlap == tall.overlap == Overlap()
    assert replace(tall, layer=tall.lean_layer).overlap.exact == (5 + 1) * 8
