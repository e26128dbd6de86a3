"""The public names and numbers, as a C program sees them."""

import pytest

import opgen
from opgen.base.status import Status

from support.processes import build_program, run
from support.projects import write_project

# Compiled programs hold these numbers.
RELEASED = """OK NULL_POINTER BAD_SHAPE BAD_KERNEL_SIZE BAD_STRIDE BAD_DILATION BAD_PADDING
EMPTY_OUTPUT TOO_LARGE INDEX_TOO_NARROW BAD_INDEX BAD_RANGE BAD_PART BAD_ARGUMENT"""

POOL = "opgen_max_pool2d_with_indices_f32_nchw"
FORWARD = f"{POOL}(&p, x, y, indices)"
# What a case changes in a valid call, the call, and its status.
CASES = [
    ("", f"{POOL}(NULL, x, y, indices)", "NULL_POINTER"),
    ("", f"{POOL}(&p, x, y, NULL)", "NULL_POINTER"),
    ("", "opgen_pool2d_output_size(&p, NULL)", "NULL_POINTER"),
    ("p.batch = 0", f"{POOL}(&p, NULL, NULL, NULL)", "OK"),
    ("p.batch = 0; p.stride[0] = 0", FORWARD, "BAD_STRIDE"),
    ("p.batch = -1", FORWARD, "BAD_SHAPE"),
    ("p.channels = 0", FORWARD, "BAD_SHAPE"),
    ("p.input_size[0] = INT32_MIN", FORWARD, "BAD_SHAPE"),
    ("p.kernel_size[0] = 0", FORWARD, "BAD_KERNEL_SIZE"),
    ("p.stride[1] = 0", FORWARD, "BAD_STRIDE"),
    ("p.dilation[0] = -1", FORWARD, "BAD_DILATION"),
    ("p.padding[0] = 2", FORWARD, "BAD_PADDING"),
    ("p.extra_padding[1] = -1", FORWARD, "BAD_PADDING"),
    ("p.padding[0] = p.extra_padding[0] = INT32_MIN", FORWARD, "BAD_PADDING"),
    ("p.padding[0] = 1; p.extra_padding[0] = INT32_MAX", FORWARD, "BAD_PADDING"),
    ("p.kernel_size[1] = 3", FORWARD, "EMPTY_OUTPUT"),
    ("p.kernel_size[1] = 3", "opgen_pool2d_output_size(&p, size)", "EMPTY_OUTPUT"),
    ("p.kernel_size[0] = p.dilation[0] = 65537", FORWARD, "TOO_LARGE"),
    ("p.input_size[0] = INT32_MAX; p.padding[0] = 1", FORWARD, "TOO_LARGE"),
    ("p.batch = p.channels = p.input_size[0] = INT32_MAX", FORWARD, "TOO_LARGE"),
    (
        "p.input_size[0] = p.input_size[1] = 46341",
        f"{POOL}_idx32(&p, x, y, size)",
        "INDEX_TOO_NARROW",
    ),
    (
        "p.input_size[1] = p.kernel_size[1] = 128",
        f"{POOL}_offset8(&p, x, y, &byte)",
        "INDEX_TOO_NARROW",
    ),
    ("", "opgen_quantized_max_pool2d_u8_nchw(&p, bytes, 1, 0, &byte)", "BAD_RANGE"),
    ("", f"{POOL}_part(&p, x, y, indices, 2, 2)", "BAD_PART"),
    ("", f"{POOL}_part(&p, x, y, indices, -1, 2)", "BAD_PART"),
    ("", f"{POOL}_part(&p, x, y, indices, 0, 0)", "BAD_PART"),
    ("", "opgen_max_pool2d_with_indices_backward_f32_nchw(&p, y, indices, x)", "BAD_INDEX"),
]
PROGRAM = """
#include <stdio.h>
#include "opgen.h"
int main(void)
{
    const opgen_pool2d_params valid = {1, 1, {2, 2}, {2, 2}, {2, 2}, {0, 0}, {0, 0}, {1, 1}, false};
    opgen_pool2d_params p;
    float x[4] = {1, 2, 3, 4}, y[1] = {7};
    int64_t indices[1] = {7};
    int32_t size[2] = {7, 7};
    uint8_t bytes[4] = {1, 2, 3, 4}, byte = 7;
    STATEMENTS
    for (int status = 0; status < 32; ++status) {
        puts(opgen_status_string((opgen_status)status));
    }
    return !(y[0] == 7 && indices[0] == 7 && size[0] == 7 && size[1] == 7 && byte == 7);
}
"""


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    """The program also fails if any call wrote to an output."""
    folder = tmp_path_factory.mktemp("statuses")
    kernels = [
        {"op": "max_pool2d_with_indices", "index": ["int64", "int32", "offset8"]},
        {"op": "max_pool2d_with_indices_backward"},
        {"op": "quantized_max_pool2d", "dtype": "uint8"},
    ]
    opgen.generate(write_project(folder, parts=True, kernels=kernels), folder)
    statements = [
        f'p = valid; {change}; printf("%d %d\\n", (int){call}, (int)OPGEN_{status});'
        for change, call, status in CASES
    ]
    source = PROGRAM.replace("STATEMENTS", "\n".join(statements))
    flags = ["-O0", "-fsanitize=undefined", "-fno-sanitize-recover=all"]
    return run(build_program(folder, source, folder, flags=flags)).splitlines()


@pytest.mark.parametrize("number", range(len(CASES)))
def test_each_cause_has_its_status(printed, number):
    expected = RELEASED.split().index(CASES[number][2])
    assert printed[number] == f"{expected} {expected}", CASES[number]


def test_each_status_has_its_own_words(printed):
    words = printed[len(CASES) :]
    assert words[: len(Status)] == [status.message for status in Status]
    assert len(set(words)) == len(Status) + 1


def test_released_statuses_keep_their_numbers():
    assert [Status[name] for name in RELEASED.split()] == list(range(14))
