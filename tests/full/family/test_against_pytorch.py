"""Every operator, rank, type and layout against PyTorch, on seeded random cases.

The portable C runs each combination as a kernel or as a layer. A native function takes far longer
to compile, so there ranks and layouts take turns. --exhaustive runs every one in both forms.
"""

import itertools
import random
from functools import partial

import numpy as np
import pytest
import torch

import opgen
from opgen.harness.cases.expected import expected_outputs
from opgen.harness.cases.suite import Suite
from opgen.harness.runners.choose import choose_runner
from opgen.schema.catalog import builtin_catalog
from opgen.schema.families.window import window_operators
from opgen.schema.types import Layout

from support.calls import assert_same_bits, run_cases
from support.layers import random_layer
from support.projects import library_of
from support.pytorch_oracle import assert_matches_pytorch, pytorch_outputs, pytorch_takes
from support.strict import strict_compiler

# The quantized operators that add up are checked against TFLite Micro.
FAMILIES = sorted(
    {
        op.document.path.stem
        for op in window_operators(builtin_catalog().operators)
        if not op.facts.max_taps and not op.constants
    }
)


def entries_of(family, every, turn):
    """Each type, in one in `every` of the six ranks and layouts. Index formats take turns too."""
    ranks = [
        op
        for op in window_operators(builtin_catalog().operators)
        if op.document.path.stem == family
    ]
    for number, dtype in enumerate(ranks[0].dtypes, start=turn):
        for place, (layout, operator) in enumerate(itertools.product(Layout, ranks)):
            entry = {"op": operator.name, "dtype": dtype.name, "layout": layout.value}
            if formats := operator.index_formats:
                entry["index"] = formats[(number // 2 + place) % len(formats)].name
            if (number + place) % every == 0:
                yield entry


def cases_of(function, count):
    """Cases that PyTorch takes: a layer's first, or a kernel's in random order."""
    suite = Suite(function, seed=1, random_cases=count * 8)
    numbers = list(range(len(suite)))
    if not function.layer:
        random.Random(function.symbol).shuffle(numbers)
    op = function.operator.name
    cases = (c for c in map(suite.case, numbers) if not c.status and pytorch_takes(c.geometry, op))
    return list(itertools.islice(cases, count))


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("form", ["kernels", "layers"])
@pytest.mark.parametrize("target", ["portable", "native"])
def test_c_and_the_reference_match_pytorch(request, tmp_path, target, form, family):
    every = 1 if request.config.getoption("exhaustive") else 2 if target == "portable" else 6
    entries = list(entries_of(family, every, FAMILIES.index(family) + 3 * (form == "layers")))
    if form == "layers":
        rng, catalog = random.Random(family + target), builtin_catalog()
        entries = [
            random_layer(
                rng,
                catalog,
                {"name": f"pool{n}"} | entry,
                keep=partial(takes_with_a_batch, entry["op"]),
            )
            for n, entry in enumerate(entries)
        ]
    library = library_of(tmp_path, target=target, **{form: entries})
    with strict_compiler():
        runner = choose_runner(library)
    for function in library.functions:
        cases = cases_of(function, 8 if function.layer else 16)
        assert len(cases) >= 8
        for case, (status, outputs) in zip(cases, run_cases(runner, cases), strict=True):
            expected = pytorch_outputs(case)
            assert status == 0
            assert_matches_pytorch(case, outputs, expected)
            assert_same_bits(list(expected_outputs(case).values()), expected, case.params)


def takes_with_a_batch(op, geometry):
    return geometry.batch and pytorch_takes(geometry, op)


@pytest.mark.parametrize("seed", range(30))
def test_wide_and_uneven_padding_is_like_padding_with_minus_infinity(seed):
    rng = np.random.default_rng(seed)
    kernel, stride, dilation = rng.integers(1, 5, (3, 2)).tolist()
    pairs = [
        rng.integers(0, d * (k - 1) + 1, 2).tolist() for k, d in zip(kernel, dilation, strict=True)
    ]
    x = rng.standard_normal((2, 3, 13, 14))
    padded = torch.nn.functional.pad(torch.tensor(x), pairs[1] + pairs[0], value=-np.inf)
    expected = torch.max_pool2d(padded, kernel, stride, 0, dilation).numpy()
    assert_same_bits(opgen.reference.max_pool2d(x, kernel, stride, pairs, dilation), expected)
