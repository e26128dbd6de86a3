"""The suite's own test: each realistic slip in a generated kernel fails at the default count.

Most edit the shared helpers and the entry point, which change less often than the loop nests.
"""

import re
from functools import cache

import pytest

from opgen.emit.render import render_declarations, render_library
from opgen.harness.cases.buffers import make_buffers
from opgen.harness.cases.suite import DEFAULT_CASES, Suite
from opgen.harness.cases.verdict import judge
from opgen.harness.runners.runner import Trial
from opgen.harness.runners.shared_library import CffiRunner
from opgen.native.shared_library import build_shared, open_shared
from opgen.plan.library import plan_library
from opgen.schema.arguments import choose_dtype, choose_index
from opgen.schema.catalog import builtin_catalog
from opgen.schema.operators import Variant
from opgen.schema.project import Project
from opgen.schema.types import LAYOUT_NAMES

FORWARD = "max_pool2d_with_indices", "float32", "nchw"
BACKWARD = "max_pool2d_with_indices_backward", "float32", "nchw"
QUANTIZED = "quantized_max_pool2d", "int8", "nhwc"
ADAPTIVE = "adaptive_max_pool1d", "float32", "ncw"


def text(old, new):
    return r"\s*".join(map(re.escape, old.split())), new


def body(helper, new):
    """Another body for a static inline function, whose parameters are a, b, c and d."""

    def replacement(found):
        names = [parameter.split()[-1].lstrip("*") for parameter in found[2].split(",")]
        letters = dict(zip("abcd", names, strict=False))
        statements = re.sub(r"\b[a-d]\b", lambda letter: letters[letter[0]], new)
        return f"{found[1]}{{ {statements} }}"

    return rf"(?s)(static inline \w+ {helper}(?:_[fi]\d+)?\((.*?)\)\s*)\{{.*?\n\}}", replacement


def before_work(statements):
    """Runs in the entry point once its checks have passed, with the `checked` shape."""
    return r"(?=const shape\dd_t \*const shape = )", statements


def after_work(statements):
    return r"(?=SUBNORMALS_END\s+return)", statements


def swap(field):
    first, second = f"checked.axis[0].{field}", f"checked.axis[1].{field}"
    return before_work(f"{{ const size_t t = {first}; {first} = {second}; {second} = t; }}")


PLANES = "checked.batch * checked.channels"
POOLED = "checked.axis[0].pooled * checked.axis[1].pooled"
FULL = "checked.axis[0].size * checked.axis[1].size"


def each_index(expression):
    loop = f"for (size_t i = 0; i < {PLANES} * {POOLED}; ++i)"
    return after_work(f"{loop} indices[i] = indices[i] < 0 ? -1 : {expression};")


def beats(condition):
    return FORWARD, body("element_beats", f"return {condition};")


MUTATIONS = {
    ">= for >": beats("a >= b || a != a"),
    "a dropped NaN test": beats("a > b"),
    "a NaN that is then replaced": beats("!(a <= b)"),
    "the first NaN wins": beats("a > b || (a != a && b == b)"),
    "only a positive NaN counts": beats("a > b || (a != a && !__builtin_signbit(a))"),
    "+0 beats -0": beats("a > b || a != a || (a == b && 1 / a > 1 / b)"),
    "subnormals compare as zero": beats("(a > b && !(a < 1e-38f && b > -1e-38f)) || a != a"),
    "a maximum that starts at zero": (FORWARD, body("element_lowest", "return 0;")),
    "-FLT_MAX for -inf": (FORWARD, body("element_lowest", "return -3.4028235e38f;")),
    "-127 for -128": (QUANTIZED, body("element_lowest", "return -127;")),
    "an unsigned compare": (
        QUANTIZED,
        body("element_max", "return (uint8_t)a > (uint8_t)b ? a : b;"),
    ),
    "a compare that overflows": (
        QUANTIZED,
        body("element_max", "return (int8_t)(a - b) > 0 ? a : b;"),
    ),
    "no lower clamp": (QUANTIZED, before_work("activation_min = INT8_MIN;")),
    "no upper clamp": (QUANTIZED, before_work("activation_max = INT8_MAX;")),
    "ceil_mode ignored": (FORWARD, text("params->ceil_mode ?", "false ?")),
    "a ceil that adds a whole stride": (
        FORWARD,
        text("((uint32_t)stride - 1u) :", "(uint32_t)stride :"),
    ),
    "a last window in the padding": (
        FORWARD,
        text("(uint32_t)stride) < end", "(uint32_t)stride) <= end"),
    ),
    "symmetric padding only": (FORWARD, text("(uint32_t)params->extra_padding[i]", "0")),
    "a span of kernel * dilation": (
        FORWARD,
        text("axis->span = span;", "axis->span = span + dilation - 1 + (dilation > 1);"),
    ),
    "padding that resets the dilation": (
        FORWARD,
        body("window_begin", "return a >= b ? a - b : 0;"),
    ),
    "swapped strides": (FORWARD, swap("stride")),
    "swapped paddings": (FORWARD, swap("before")),
    "swapped dilations": (FORWARD, swap("dilation")),
    "swapped height and width": (FORWARD, swap("size")),
    "only the first image": (FORWARD, before_work("checked.batch = 1;")),
    "a channel count in 8 bits": (
        QUANTIZED,
        before_work("checked.channels = (uint8_t)checked.channels;"),
    ),
    "a row buffer of 512": (
        FORWARD,
        before_work("checked.axis[1].pooled = min_size(checked.axis[1].pooled, 512);"),
    ),
    "a window of at most 32": (
        FORWARD,
        before_work(
            "if (checked.axis[1].span < 100)"
            " checked.axis[1].span = min_size(checked.axis[1].span, 32);"
        ),
    ),
    "indices that count across planes": (
        FORWARD,
        each_index(f"indices[i] + i / ({POOLED}) * {FULL}"),
    ),
    "indices in 8 bits": (FORWARD, each_index("(uint8_t)indices[i]")),
    "indices in 16 bits": (FORWARD, each_index("(uint16_t)indices[i]")),
    "index 0 for an empty window": (FORWARD, text(": SIZE_MAX", ": 0")),
    "a tail that overreads": (
        QUANTIZED,
        before_work(f"(void)((const volatile int8_t *)input)[({PLANES} * {FULL} - 1) | 3];"),
    ),
    "a tail that overwrites": (
        QUANTIZED,
        before_work(f"output[({PLANES} * {POOLED} - 1) | 3] = 0;"),
    ),
    "a read before the first row": (
        FORWARD,
        before_work("(void)*((const volatile float *)input - !!checked.axis[0].before);"),
    ),
    "an input used as scratch": (FORWARD, after_work("*(float *)input = *output;")),
    "an assumed alignment": (QUANTIZED, before_work("input -= (uintptr_t)input % 4;")),
    "a missing clear": (BACKWARD, (r"memset\([^;]*;", "(void)0;")),
    "a clear of bytes, not elements": (BACKWARD, (r"(memset\([^;]*) \* sizeof[^;]*;", r"\1);")),
    "= for +=": (BACKWARD, body("element_add", "return b;")),
    "a gradient of -0 kept": (BACKWARD, body("element_add", "return a == 0 ? b : a + b;")),
    "an index check that is off by one": (
        BACKWARD,
        text("(uint64_t)index <", "(uint64_t)index <="),
    ),
    "an index checked in 32 bits": (BACKWARD, text("(uint64_t)index <", "(uint32_t)index <")),
    "-1 refused": (BACKWARD, text("index != -1", "true")),
    "no check of the stride": (FORWARD, text("stride < 1", "false")),
    "no check for a null pointer": (FORWARD, text("indices == NULL", "false")),
    "no check for overflow": (FORWARD, text("return OPGEN_TOO_LARGE;", "")),
    "an adaptive end rounded down": (ADAPTIVE, body("adaptive_edge", "return a * b / c;")),
}


@cache
def subject(kernel):
    """The library of one kernel in its plainest form, its files, and its default cases."""
    catalog, (op, dtype, layout) = builtin_catalog(), kernel
    operator = catalog.operators[op]
    variant = Variant(
        operator, choose_dtype(operator, dtype), LAYOUT_NAMES[layout], choose_index(operator, None)
    )
    library = plan_library(
        Project(catalog, catalog.target("portable"), (variant,), optimize="size")
    )
    cases = Suite(library.functions[0], 0, DEFAULT_CASES)
    return library, render_library(library), [Trial(case, make_buffers(case)) for case in cases]


def first_problem(kernel, files):
    library, _, trials = subject(kernel)
    headers = {path: content for path, content in files.items() if path.endswith(".h")}
    together = "\n".join(content for path, content in files.items() if path.endswith(".c"))
    path = build_shared(library.project, headers | {"src/all.c": together})
    runner = CffiRunner(open_shared(path, render_declarations(library)))
    for start in range(0, len(trials), 40):
        some = trials[start : start + 40]
        for trial, outcome in zip(some, runner.run(some, past_faults=False), strict=True):
            if problem := judge(*trial, outcome):
                return problem
    return None


@pytest.mark.parametrize("kernel", [FORWARD, BACKWARD, QUANTIZED, ADAPTIVE], ids=str)
def test_the_kernel_passes_as_generated(kernel):
    assert first_problem(kernel, subject(kernel)[1]) is None


@pytest.mark.parametrize("name", MUTATIONS)
def test_the_mutation_is_caught(name):
    kernel, (pattern, replacement) = MUTATIONS[name]
    files = subject(kernel)[1]
    mutated = {path: re.sub(pattern, replacement, content) for path, content in files.items()}
    assert mutated != files, "the templates have changed: adapt this mutation to the new C"
    assert first_problem(kernel, mutated)
