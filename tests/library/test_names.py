"""The plan knows every name that a library declares, and refuses a layer only for one of those."""

import re
from dataclasses import replace

import pytest

import opgen
from opgen.emit.render import primitive_headers, render_library
from opgen.plan import names
from opgen.schedules.lanes import packed_lanes
from opgen.schema.catalog import builtin_catalog
from opgen.schema.project import Project
from opgen.schema.reductions import Finish

from support.golden import CASES, with_constants
from support.primitives import lane_formats
from support.projects import library_of
from support.strict import assert_strict_and_exact

# What generated C declares outside its functions, where no line is indented.
DECLARED = re.compile(
    r"^(?:enum \{ (\w+)|typedef [^;{(\n]*?(\w+) ?(?:;|__attribute__)|(?:typedef .*)?\} (\w+);"
    r"|(?!typedef|return)\w[\w *]*[ *](\w+)(?:\(|\[| =|;))",
    re.MULTILINE,
)
TARGETS = sorted({case["target"] for case in CASES.values()})
POOL = {"op": "max_pool2d", "shape": [1, 2, 6, 6], "kernel_size": 3, "padding": 1}
INT8 = {"dtype": "int8", "layout": "channels_last"}
CONVOLUTION = CASES["weighted_tiles-cortex-m4"]["layers"][0] | {
    "shape": [1, 4, 6, 12],
    "padding": 1,
}
KERNELS = [
    {"op": "quantized_mean1d"} | INT8,
    {"op": "quantized_avg_pool1d"} | INT8,
    {"op": "quantized_depthwise_conv1d"} | INT8,
    {"op": "quantized_depthwise_conv2d"} | INT8,
    {"op": "adaptive_avg_pool1d", "dtype": "float16"},
]


def declared(text):
    return {"".join(groups) for groups in DECLARED.findall(text)}


@pytest.mark.parametrize("target", TARGETS)
def test_each_name_is_a_files_own_or_is_in_the_plan(tmp_path, target):
    cases = {name: case for name, case in CASES.items() if case["target"] == target}
    layers = [
        with_constants(layer) | {"name": f"x_{name}".replace("-", "_")}
        for name, case in cases.items()
        for layer in case.get("layers", [])
    ]
    glue = {"self_test": True, "cmsis_nn": True, "tflite_micro": True} if "m4" in target else {}
    library = library_of(tmp_path, target=target, layers=layers, kernels=KERNELS, **glue)
    project, functions = library.project, library.functions
    known = {*names.private_names(project, functions), *names.shared_names(project, functions)}
    known = {name.lower() for name in known.union(*map(names.own_names, functions))}
    opgen.generate(project.path, tmp_path / "out")
    unknown = [
        f"{path.name}: {name}"
        for path in sorted(tmp_path.glob("out/*/*.[ch]"))
        for name in sorted(declared(path.read_text()))
        if name.lower() not in known and "_of_" not in name
        # Without an underscore, or with _t, a name cannot be a layer's.
        if name.startswith("opgen_") or not ("namespace" in path.read_text() or name[0] == "_")
        if path.stem in {f.symbol for f in functions} or ("_" in name and name[-2:] != "_t")
    ]
    assert unknown == [], "ask for each with own(), or list it in yaml/c_names.yaml"


@pytest.mark.parametrize("name", [*TARGETS, "x86-avx512", "rv64gcv"])
def test_each_primitive_is_told_apart_by_its_type(name):
    catalog, table = builtin_catalog(), names.c_names()
    target, dtypes = catalog.target(name), list(catalog.dtypes.values())
    finishes = (Finish.REQUANTIZED_MEAN, Finish.ROUNDED_AVERAGE)
    sums = [
        packed_lanes(target, d, each) for each in finishes for d in dtypes if d.name in each.dtypes
    ]
    formats = lane_formats(target) + [lanes for lanes in sums if lanes.is_vector]
    if target.vectors and target.vectors.gathers:
        formats.append(
            replace(formats[0], dtype=catalog.dtypes["float32"], indexed=True, apart=True)
        )
    headers = primitive_headers(Project(catalog, target), dtypes, formats)
    found = set().union(*(declared(source.render()) for source in headers.values()))
    assert "element_max" in found
    assert sorted(found - {*table.for_type, *table.of_lanes(target)}) == []


@pytest.mark.parametrize(
    ("prefix", "name"),
    [
        ("word", "output"),
        ("mean", "scale"),
        ("fill", "values"),
        ("net", "add_ops"),
        ("vec", "load"),
    ],
)
def test_a_name_of_some_other_library_is_free(tmp_path, prefix, name):
    assert_strict_and_exact(library_of(tmp_path, prefix=prefix, layers=[POOL | {"name": name}]))


def test_a_private_name_gives_way_to_a_layers(tmp_path):
    layers = [POOL | {"name": "a"}, POOL | {"name": "window_of_a"}]
    library = library_of(tmp_path, prefix="each", optimize="size", layers=layers)
    assert "the_each_window_of_a" in declared(render_library(library)["src/each_a.c"])
    assert_strict_and_exact(library)


@pytest.mark.parametrize(("prefix", "name"), [("word", "output"), ("net", "depthwise2d")])
def test_a_name_of_this_library_is_refused(tmp_path, prefix, name):
    layers = [with_constants(CONVOLUTION), POOL | {"name": name}]
    with pytest.raises(opgen.FileError, match="collides"):
        library_of(tmp_path, prefix=prefix, layers=layers)


def test_private_names_are_short_and_stay_when_a_layer_is_added(tmp_path):
    def files(*numbers):
        named = ({"name": f"functional_1_activation_{n}_relu"} for n in numbers)
        layers = [with_constants(CONVOLUTION) | name for name in named]
        return render_library(library_of(tmp_path, target="cortex-m4", layers=layers))

    header = files(1, 2)["src/opgen_functional_1_activation_1_relu_shared.h"]
    assert re.search(r"\} record_of_relu_\w{4}_t;", header)
    path = "src/opgen_functional_1_activation_2_relu.c"
    assert files(1, 2)[path] == files(1, 3, 2)[path]


def test_each_tile_says_which_edges_it_serves(tmp_path):
    layer = with_constants(CONVOLUTION) | {"name": "dw"}
    text = render_library(library_of(tmp_path, target="cortex-m4", layers=[layer]))[
        "src/opgen_dw.c"
    ]
    comments = re.findall(r"/\* \d+ outputs? of each channel, (.*)\. \*/", text)
    assert len(set(comments)) == len(comments) > 1
    assert "with padding of 1 at the top and 1 at the left" in comments
