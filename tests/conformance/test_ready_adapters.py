"""`opgen adapter --for`, with stand-ins for the libraries' int8 max pools."""

import pytest
import yaml

from support.foreign import report_of
from support.projects import run_cli, write_project

# It takes one image, and every pair is a width and a height.
POOL = """#include <stdint.h>
void pool(const int8_t *in, int w, int h, int8_t *out, int columns, int rows, int step_x,
          int step_y, int kernel_w, int kernel_h, int left, int top, int low, int high,
          int channels)
{
    for (int at = 0; at < rows * columns * channels; ++at) {
        int best = low;
        for (int tap = 0; tap < kernel_w * kernel_h; ++tap) {
            const int x = at / channels % columns * step_x - left + tap % kernel_w;
            const int y = at / channels / columns * step_y - top + tap / kernel_w;
            const int place = (y * w + x) * channels + at % channels;
            if (x >= 0 && x < w && y >= 0 && y < h && in[place] > best) best = in[place];
        }
        out[at] = (int8_t)(best < high ? best : high);
    }
}
"""
DECLARATION = POOL.partition("{")[0] + ";\n"
CMSIS_NN = """
typedef enum { ARM_CMSIS_NN_SUCCESS } arm_cmsis_nn_status;
typedef struct { void *buf; int32_t size; } cmsis_nn_context;
typedef struct { int32_t n, h, w, c; } cmsis_nn_dims;
typedef struct { int32_t w, h; } tile;
typedef struct { tile stride, padding; int32_t activation[2]; } cmsis_nn_pool_params;
static arm_cmsis_nn_status arm_max_pool_s8(const cmsis_nn_context *context,
    const cmsis_nn_pool_params *p, const cmsis_nn_dims *i, const int8_t *in, const cmsis_nn_dims *k,
    const cmsis_nn_dims *o, int8_t *out)
{
    for (int n = 0; n < i->n; ++n, in += i->h * i->w * i->c, out += o->h * o->w * o->c)
        pool(in, i->w, i->h, out, o->w, o->h, p->stride.w, p->stride.h, k->w, k->h, p->padding.w,
             p->padding.h, p->activation[0], p->activation[1], i->c);
    return ARM_CMSIS_NN_SUCCESS;
}
"""
STAND_INS = {
    "cmsis-nn": {
        "Include/arm_nnfunctions.h": DECLARATION + CMSIS_NN,
        "Source/PoolingFunctions/arm_max_pool_s8.c": POOL,
    },
    "esp-nn": {
        "include/esp_nn.h": DECLARATION + "#define esp_nn_max_pool_s8 pool\n",
        "src/common/common_functions.h": "",
        "src/pooling/esp_nn_max_pool_ansi.c": POOL,
    },
}
LAYER = {"op": "max_pool2d", "dtype": "int8", "layout": "nhwc", "shape": [2, 3, 7, 9]}
LAYERS = [
    LAYER
    | {
        "name": "a",
        "op": "quantized_max_pool2d",
        "kernel_size": [2, 3],
        "padding": "same",
        "activation": [-9, 99],
    },
    LAYER
    | {"name": "b", "op": "max_pool1d", "layout": "nwc", "shape": [1, 2, 9], "kernel_size": 2},
    LAYER | {"name": "c", "kernel_size": 2, "layout": "nchw"},
]


def write_library(folder, files):
    for path, text in files.items():
        (folder / "lib" / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / "lib" / path).write_text(text)


@pytest.mark.parametrize("name", STAND_INS)
def test_the_adapter_is_complete(tmp_path, monkeypatch, name):
    write_library(tmp_path, STAND_INS[name])
    (tmp_path / "model").mkdir()
    project = write_project(tmp_path / "model", layers=LAYERS)
    monkeypatch.chdir(tmp_path)
    before = project.read_text()
    assert run_cli("adapter", project, "--for", name, "--root", "lib").exit_code == 0
    report = report_of(project.with_name(f"{name}.yaml"))
    assert report["ok"] and report["rules"]["a layer's neighbour"]["passed"] > 20
    assert [f["passed"] > 0 for f in report["functions"]] == [True, True, True, True, False]
    assert project.read_text() == before


def test_an_older_release_gets_only_the_kernels_and_sources_that_it_has(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = "Source/SoftmaxFunctions/arm_softmax_s8.c"
    write_library(tmp_path, {"Include/arm_nnfunctions.h": "void arm_softmax_s8();", source: ""})
    said = run_cli("adapter", "--for", "cmsis-nn", "--root", "lib").stdout
    assert "lib lacks them: arm_max_pool_s8, " in said and "softmax" not in said
    project = yaml.safe_load((tmp_path / "cmsis-nn.yaml").read_text())
    assert project["kernels"] == [{"op": "quantized_softmax", "dtype": "int8"}]
    assert project["implementation"]["sources"] == ["adapter.c", f"lib/{source}"]


@pytest.mark.parametrize(("name", "count"), [("cmsis-nn", 14), ("esp-nn", 9), ("onnxruntime", 5)])
def test_with_no_project_it_has_every_kernel_and_overwrites_nothing(
    tmp_path, monkeypatch, name, count
):
    monkeypatch.chdir(tmp_path)
    assert f"opgen test {name}.yaml" in run_cli("adapter", "--for", name).stdout
    assert len(yaml.safe_load((tmp_path / f"{name}.yaml").read_text())["kernels"]) == count
    other = "other.py" if name == "onnxruntime" else "other.c"
    assert "already exists" in run_cli("adapter", "--for", name, "-o", other).stderr
    assert not (tmp_path / other).exists()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--for", "esp-nn"], "esp-nn has none of the project's functions"),
        (["--for", "esp-nn", "-o", "mine.py"], "is a .c file"),
        (["--for", "onnxruntime", "--root", "."], "--root goes with"),
    ],
)
def test_refusals(tmp_path, monkeypatch, options, words):
    monkeypatch.chdir(tmp_path)
    project = write_project(tmp_path, kernels=[{"op": "max_pool3d"}])
    result = run_cli("adapter", *options)
    assert result.exit_code == 2 and words in result.stderr
    assert list(tmp_path.iterdir()) == [project]
