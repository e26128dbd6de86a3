"""The generated self-test, on this machine."""

import pytest

from opgen.native.compiler import find_compiler

from support.constants import constants_file, drawn_constants
from support.firmware import LAYERS, POOL, after_call, generate_library, run
from support.layers import random_layers
from support.processes import STRICT_FLAGS
from support.projects import PACKS, run_cli, write_project

MAIN = r"""
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "opgen.h"

static unsigned char memory[OPGEN_SELF_TEST_BYTES + 32];

int main(int count, char **words)
{
    const size_t start = count > 1 ? strtoul(words[1], NULL, 10) : 0;
    const size_t size = OPGEN_SELF_TEST_BYTES - (count > 2);
    memset(memory, 7, sizeof memory);
    const char *fault = opgen_self_test(memory + start, size);
    for (size_t i = 0; i < sizeof memory; ++i) {
        fault = (i < start || i >= start + size) && memory[i] != 7 ? "wrote outside" : fault;
    }
    printf("%s", fault ? fault : "passed");
    return 0;
}
"""
PARAMETERS = {
    "bytes": "const int8_t *input, int8_t *output",
    "forward": "const float *input, float *output, uint8_t *indices",
    "backward": "const float *grad_output, const uint8_t *indices, float *grad_input",
}


def build(library, *flags):
    (library / "main.c").write_text(MAIN)
    sources = ["main.c", *library.glob("src/*.c")]
    run(*find_compiler().command, "-std=c99", "-Iinclude", *flags, *sources, cwd=library)
    return library / "a.out"


def test_every_form_of_layer_passes(tmp_path):
    layers = random_layers("self-test", 96, max_elements=1500)
    assert run(build(generate_library(tmp_path, layers=layers), *STRICT_FLAGS)) == "passed"


def test_a_convolution_is_checked_with_its_constants_and_rounding(tmp_path):
    def project(rounding):
        (folder := tmp_path / rounding).mkdir()
        return generate_library(folder, rounding=rounding, layers=[layer])

    layer = {"name": "dw", "op": "quantized_depthwise_conv2d", "dtype": "int8"}
    layer |= {"shape": [1, 4, 16, 16], "constants": constants_file(drawn_constants(1, 8, [3, 3]))}
    single, double = project("single"), project("double")
    assert run(build(single, *STRICT_FLAGS)) == "passed"
    (double / "src/opgen_self_test.c").replace(single / "src/opgen_self_test.c")
    assert run(build(single)) == "opgen_dw is wrong"


def test_a_pack_has_it_too(tmp_path):
    layer = POOL | {"name": "mean", "op": "avg_pool2d"}
    library = generate_library(tmp_path, packs=str(PACKS["avg_pool"]), layers=[layer])
    assert run(build(library, *STRICT_FLAGS)) == "passed"


def test_a_layer_in_place_runs_in_place(tmp_path):
    layer = POOL | {"name": "bytes", "dtype": "int8", "padding": 0, "in_place": True}
    library = generate_library(
        tmp_path, layers=[layer, LAYERS[1] | layer | {"name": "where", "op": LAYERS[1]["op"]}]
    )
    source = library / "src/opgen_bytes.c"
    only_in_place = "if (output != input) status = OPGEN_BAD_SHAPE"
    source.write_text(
        after_call(source.read_text(), source.stem, PARAMETERS["bytes"], only_in_place)
    )
    assert run(build(library)) == "passed"


def test_it_keeps_to_a_workspace_at_any_address(tmp_path):
    program = build(generate_library(tmp_path))
    assert {run(program, start) for start in range(17)} == {"passed"}
    assert run(program, 0, "one byte short") == "the workspace is too small"


@pytest.mark.parametrize(
    ("layer", "damage"),
    [
        ("bytes", "output[OPGEN_BYTES_OUTPUT_COUNT - 1] ^= 1"),
        ("bytes", "output[0] = output[0] < 0 ? 0 : output[0]"),  # padding taken for zeros
        ("bytes", "output[0] = (uintptr_t)input % 4 == 3 ? 0 : output[0]"),
        ("bytes", "status = OPGEN_BAD_SHAPE"),
        ("forward", "indices[7] = 4"),
        ("forward", "for (int i = 0; i < 125; ++i) if (output[i] != output[i]) output[i] = 0"),
        ("forward", "for (int i = 0; i < 125; ++i) if (output[i] == 0) output[i] = 0"),
        ("backward", "for (int i = 0; i < 405; ++i) grad_input[i] = grad_input[i] / 1024 * 1024"),
    ],
)
def test_it_names_a_broken_layer(tmp_path, layer, damage):
    library = generate_library(tmp_path)
    source = library / f"src/opgen_{layer}.c"
    source.write_text(after_call(source.read_text(), source.stem, PARAMETERS[layer], damage))
    assert run(build(library)) == f"opgen_{layer} is wrong"


def test_it_allows_what_the_semantics_leave_free(tmp_path):
    library = generate_library(tmp_path, layers=[POOL | {"name": "values", "kernel_size": 2}])
    source = library / "src/opgen_values.c"
    negate = (
        "for (int i = 0; i < OPGEN_VALUES_OUTPUT_COUNT; ++i) "
        "if (output[i] == 0 || output[i] != output[i]) output[i] = -output[i]"
    )
    parameters = "const float *input, float *output"
    source.write_text(after_call(source.read_text(), source.stem, parameters, negate))
    assert run(build(library)) == "passed"


def test_it_is_only_there_on_request(tmp_path):
    library = generate_library(tmp_path)
    generate_library(tmp_path, self_test=False)
    assert not (library / "src/opgen_self_test.c").exists()
    assert "self_test" not in (library / "include/opgen.h").read_text()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"kernels": [{"op": "max_pool2d"}]}, "opgen.yaml:1: self_test checks layers"),
        ({"layers": [LAYERS[0] | {"name": "self_test"}]}, "layer 'self_test' collides"),
        ({"layers": [LAYERS[0] | {"name": "layer_time"}]}, "layer 'layer_time' collides"),
        (
            {"layers": [LAYERS[0] | {"shape": [1, 1, 2**15, 2**15]}]},
            "layer 'bytes' is too large for self_test",
        ),
    ],
)
def test_refusals(tmp_path, keys, message):
    project = write_project(tmp_path, self_test=True, **keys)
    result = run_cli("generate", project, "-o", tmp_path / "out")
    assert result.exit_code == 2
    assert message in result.output
    assert not (tmp_path / "out").exists()
