"""The Cortex-M backend's calls as nodes, in the real runtime. Its own kernels are stand-ins."""

import re
from functools import cache
from typing import NamedTuple

import numpy as np
import pytest

import opgen
from opgen.executorch.wheel import header_flags, link_flags

from support.backend_net import NODES, Net
from support.firmware import run
from support.projects import ROOT, run_cli, write_project
from support.pte_models import CHANNELS_LAST, Program
from support.replaced import PROBED, write_headers

WARNINGS = ["-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Werror"]
HELIUM = "-D__ARM_FEATURE_MVE=1"

# Linked beside the example's runner. The backend's kernels do nothing, unless they are left out.
BACKEND = r"""
#include <cstdio>
#include <cstdlib>
#include <executorch/runtime/kernel/operator_registry.h>
#include "opgen_nodes.h"
using namespace executorch::runtime;
extern "C" int rounds_once;

static struct Backend {
    Backend()
    {
        rounds_once = getenv("ROUNDS_ONCE") != nullptr;
        for (const char *name : {NAMES}) {
            if (getenv("NO_BACKEND") == nullptr) {
                (void)register_kernel(Kernel(name, [](auto &, auto) { puts("backend"); }));
            }
        }
    }
    ~Backend()
    {
        const opgen_served &n = opgen_served_calls;
        printf("counts %u %u %u %u\n", n.by_layer, n.by_kernel, n.by_stock, n.other_rounding);
    }
} backend;
"""
WINDOWS = "conv2d", "depthwise_conv2d", "max_pool2d", "avg_pool2d"
NAMES = [f"quantized_{name}{end}" for name in WINDOWS for end in ("", "_nhwc")]
NAMES += ["quantized_linear", "quantized_add", "quantize_per_tensor"]


class Ran(NamedTuple):
    right: set[str]  # the nodes whose output is the reference's
    counts: tuple[int, ...]
    by_backend: int
    printed: str


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    """Gives a function that runs a Net in the firmware of a project."""
    shared = tmp_path_factory.mktemp("nodes")
    (shared / "stock.c").write_text(PROBED)
    write_headers(shared)
    names = ", ".join(f'"cortex_m::{name}.out"' for name in NAMES)
    (shared / "backend.cpp").write_text(BACKEND.replace("NAMES", names))
    for name, net in {"net": Net(), "twin": Net(twin=True)}.items():
        (shared / f"{name}.pte").write_bytes(net.content)

    @cache
    def library(strict, listed):
        folder = tmp_path_factory.mktemp("firmware")
        keys = {"models": [{"file": str(shared / f"{name}.pte")} for name in ("net", "twin")]}
        keys |= {"flash_budget": 100_000}
        if listed:
            keys = {"kernels": [{"op": "quantized_max_pool2d", "dtype": "int8", "layout": "nhwc"}]}
        keys |= {"target": "cortex-m4", "runtime": "executorch", "strict": strict}
        opgen.generate(write_project(folder, **keys), folder)
        flags = ["-DOPGEN_PLAIN_VECTORS", "-Iinclude", "-c", shared / "stock.c"]
        run("cc", *flags, *folder.glob("src/*.c"), cwd=folder)
        if not (shared / "runner.o").exists():
            includes = f"-I{folder}/include", f"-I{folder}/executorch"
            sources = ROOT / "examples/executorch/runner.cpp", "backend.cpp"
            run("g++", *header_flags(), *includes, "-c", *sources, cwd=shared)
        return folder

    @cache
    def firmware(*flags, strict=False, listed=False, sources="*.cpp"):
        folder = library(strict, listed)
        runner, objects = folder / f"runner{len(flags)}", [*shared.glob("*.o"), *folder.glob("*.o")]
        whole = "".join(f'#include "{path}"\n' for path in folder.glob(f"executorch/{sources}"))
        (folder / "glue.cpp").write_text(whole)
        flags += *header_flags(), *WARNINGS, "-Iinclude", f"-I{shared}", "-DCMSIS_NN"
        run("g++", *flags, "glue.cpp", *objects, *link_flags(), "-o", runner, cwd=folder)
        return lambda net, **keys: execute(runner, net, **keys)

    firmware.library = library
    return firmware


def execute(runner, net, status=0, **variables):
    folder = runner.parent
    (folder / "run.pte").write_bytes(net.content)
    for number, array in enumerate(net.inputs):
        (folder / f"input{number}").write_bytes(array.tobytes())
    files = [f"input{number}" for number in range(len(net.inputs))] + [*net.expected]
    printed = run(runner, "run.pte", *files, cwd=folder, status=status, **variables)
    outputs = {} if status else {node: (folder / node).read_bytes() for node in net.expected}
    right = {node for node, output in outputs.items() if output == net.expected[node].tobytes()}
    counts = tuple(map(int, re.search("counts (.*)", printed)[1].split()))
    return Ran(right, counts, printed.count("backend\n"), printed)


@pytest.mark.parametrize(
    ("keys", "counts"),
    [
        ({}, (8, 0, 1, 0)),
        ({"twin": True}, (7, 0, 1, 0)),
        # The sums and the quantizing have other scales, so kernels take them.
        ({"seed": 1}, (5, 3, 1, 0)),
    ],
)
def test_a_models_nodes_are_served_whatever_its_weights(build, keys, counts):
    net = Net(**keys)
    ran = build()(net)
    assert (ran.right, ran.counts, ran.by_backend) == (net.expected.keys() - {"tiny"}, counts, 1)


def test_a_model_of_such_nodes_gets_no_general_glue(build):
    names = {path.name for path in (build.library(False, False) / "executorch").iterdir()}
    assert names == {"CMakeLists.txt", "opgen_executorch.h", "opgen_registry.cpp"}


@pytest.mark.parametrize(
    ("node", "position", "value"),
    [
        ("quantize", 3, -127),
        ("quantize", 1, 1),
        ("conv", 2, np.zeros(11, np.int32)),
        ("conv", 2, np.zeros(12, np.int64)),
        ("conv", 1, np.zeros((11, 3, 2, 8), np.int8)),
        ("conv", 1, None),
        ("conv", 3, [2, 1, 1]),
        ("conv", 4, [1, 2**32]),
        ("conv", 6, -(2**63)),
        ("conv", 9, np.zeros(1, np.int32)),
        ("depthwise", 6, 1),
        ("depthwise", 1, np.zeros((1, 3, 2, 8), np.int8)),
        ("max", 7, 6),
        ("linear", 5, 1),
        ("linear", 7, []),
        ("linear", 1, np.zeros((24, 0), np.int8)),
        ("linear", 1, np.zeros((23, 160), np.int8)),
    ],
)
def test_a_call_that_is_no_node_stays_the_backends(build, node, position, value):
    ran = build()(Net(changes={(node, position): value}, only=[node]))
    assert (ran.counts, ran.by_backend) == ((0, 0, 0, 0), 1)


@pytest.mark.parametrize(
    ("node", "position", "value"),
    [("conv", 6, 200), ("conv", 10, 121), ("max", 8, -8), ("quantize", 2, 128), ("add", 3, 5)],
)
def test_a_node_that_nothing_takes_is_counted(build, node, position, value):
    ran = build()(Net(changes={(node, position): value}, only=[node]))
    assert (ran.counts, ran.by_backend) == ((0, 0, 1, 0), 1)


def test_an_average_from_before_executorch_1_5_has_no_ceil_mode(build):
    net = Net(only=["average"], dropped=[("average", 4)])
    assert build()(net)[:2] == ({"average"}, (1, 0, 0, 0))


def test_channels_first_stays_the_backends(build):
    ran = build()(Net(order=(0, 1, 2, 3), only=["conv", "depthwise", "max", "average"]))
    assert (ran.counts, ran.by_backend) == ((0, 0, 0, 0), 4)


def test_only_helium_takes_the_sums_and_it_keeps_its_own_quantizing(build):
    net = Net(sums=True, only=["linear", "quantize"])
    for flags, served in [((), "quantize"), ((HELIUM,), "linear")]:
        ran = build(*flags)(net)
        assert (ran.right, ran.counts, ran.by_backend) == ({served}, (1, 0, 0, 0), 1)
    wrapped = {("linear", 3): np.full(24, 2**31 - 1, np.int32)}
    assert build(HELIUM)(Net(sums=True, changes=wrapped, only=["linear"])).by_backend == 1


def test_what_cmsis_nn_rounds_otherwise_stays_the_backends(build):
    ran = build()(Net(only=NODES[:-1]), ROUNDS_ONCE="1")
    assert (ran.right, ran.counts) == ({"quantize", "max", "average"}, (3, 0, 5, 5))
    assert "put `rounding: single`" in ran.printed


def test_strict_needs_no_backend_and_fails_on_a_node_with_no_layer(build):
    strict = build(strict=True)
    assert strict(Net(), NO_BACKEND="1")[:3] == ({*NODES}, (9, 0, 0, 0), 0)
    ran = strict(Net(seed=1, only=["add"]), status=1)
    assert ran.by_backend == 0
    assert "opgen is strict" in ran.printed


def test_a_listed_kernel_takes_other_layouts_unless_the_general_glue_is_left_out(build):
    usual, other = Net(only=["max"]), Net(only=["max"], order=(0, 1, 2, 3))
    other.inputs[1] = np.ascontiguousarray(other.inputs[1].transpose(0, 3, 1, 2))
    whole = build(listed=True)
    assert whole(usual)[:3] == ({"max"}, (0, 1, 0, 0), 0)
    assert whole(other)[:3] == ({"max"}, (0, 0, 0, 0), 0)
    small = build("-DOPGEN_ONLY_CORTEX_M", listed=True, sources="opgen_registry.cpp")
    assert small(usual)[:3] == ({"max"}, (0, 1, 0, 0), 0)
    assert small(other).by_backend == 1


def test_the_glue_of_all_nodes_is_small(build, tmp_path):
    folder = build.library(False, False)
    flags = [*header_flags(), *WARNINGS, "-DET_LOG_ENABLED=0", "-DNDEBUG", f"-I{folder}/include"]
    flags += [folder / "executorch/opgen_registry.cpp"]
    run("clang++-19", "-fsyntax-only", *flags)
    core = "-mcpu=cortex-m4", "-mthumb", "-Os", "-fno-exceptions", "-Wno-psabi"
    run("arm-none-eabi-g++", *core, *flags, "-c", "-o", tmp_path / "glue.o")
    assert int(run("arm-none-eabi-size", tmp_path / "glue.o").split()[6]) < 3400


def test_a_models_other_calls_get_only_their_own_names(tmp_path):
    net, window = Program(), ([2, 2], [2, 2], [0, 0])
    x, y = (net.input([1, 8, 16, 16], dtype, CHANNELS_LAST) for dtype in ("float32", "int8"))

    def pool(name, source, dtype, *rest):
        output = net.tensor([1, 8, 8, 8], dtype, CHANNELS_LAST)
        return net.call(name, source, *window, *rest, output)

    outputs = (
        pool("aten::avg_pool2d", x, "float32", False, True, None),
        pool("opgen::max_pool2d", x, "float32", [1, 1], False),
        pool("quantized_max_pool2d", y, "int8", [1, 1], False, 0, 0, -128, 127),
    )
    (tmp_path / "net.pte").write_bytes(net.finish(*outputs))
    opgen.generate(
        write_project(tmp_path, runtime="executorch", models=[{"file": "net.pte"}]), tmp_path
    )
    registry = (tmp_path / "executorch/opgen_registry.cpp").read_text()
    assert re.findall(r'{"(.+?)\.out", \S*boxed_', registry) == [
        "aten::avg_pool2d",
        "opgen::max_pool2d",
        "cortex_m::quantized_max_pool2d",
    ]


def test_an_import_gives_layers_that_the_glue_calls(tmp_path, caplog):
    (tmp_path / "net.pte").write_bytes(Net(only=["conv", "linear"]).content)
    project, options = tmp_path / "opgen.yaml", ("--target", "cortex-m4", "--runtime", "executorch")
    assert run_cli("import", tmp_path / "net.pte", "-o", project, *options).exit_code == 0
    opgen.generate(project, tmp_path / "out")
    registry = (tmp_path / "out/executorch/opgen_registry.cpp").read_text()
    assert re.findall(r'{"cortex_m::quantized_(.+?).out', registry) == [
        "conv2d",
        "conv2d_nhwc",
        "linear",
    ]
    assert not caplog.text
