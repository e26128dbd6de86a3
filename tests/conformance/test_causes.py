"""A finding is filed under its cause, also where shrinking ends at that cause anyway."""

import numpy as np
import pytest

from opgen import reference
from opgen.reference.elementwise import quantized_mul
from opgen.testing import check

from support.foreign import findings_of
from support.projects import write_project

FAULTS = {
    "one channel": lambda shape, kernel, stride: shape[1] == 1,
    "a window of one element": lambda shape, kernel, stride: kernel == 1,
    "a side of length 1": lambda shape, kernel, stride: shape[2] == 1,
    "a single window": lambda shape, kernel, stride: shape[2] - kernel < stride,
    "a tail of channels": lambda shape, kernel, stride: shape[1] % 2,
    "several channels, a tail of channels": lambda shape, *_: shape[1] > 8 and shape[1] % 8,
    "gaps between windows": lambda shape, kernel, stride: shape[2] - kernel >= stride > kernel,
    "overlapping windows": lambda shape, kernel, stride: shape[2] - kernel >= stride < kernel,
    "a stride": lambda shape, kernel, stride: shape[2] - kernel >= stride > 1,
    "several windows": lambda shape, kernel, stride: shape[2] - kernel >= stride,
    "ordinary values": lambda *_: True,
}
RIGHT = {"quantized_linear": reference.quantized_linear, "quantized_mul": quantized_mul}
PLAIN = dict.fromkeys(["padding", "dilation", "ceil_mode", "empty_batch"], False)


def rules_of(folder, *faults, **keys):
    def pool(x, kernel_size, stride, *rest):
        if any(fault(x.shape, kernel_size[0], stride[0]) for fault in faults):
            raise ValueError("no")
        return reference.max_pool1d(x, kernel_size, stride, *rest)

    project = write_project(folder, **keys or {"kernels": [{"op": "max_pool1d", "dtype": "uint8"}]})
    report = check(project, python=pool, supports=PLAIN, cases=30)
    return {finding["rule"] for finding in findings_of(report.json())}


@pytest.mark.parametrize("rule", FAULTS)
def test_a_shape_is_named(tmp_path, rule):
    assert rules_of(tmp_path, FAULTS[rule]) == {rule}


def test_a_stride_is_named_although_one_window_shows_it(tmp_path):
    assert rules_of(tmp_path, lambda shape, kernel, stride: stride == 2) == {"a stride"}


def test_one_channel_hides_no_other_fault(tmp_path):
    rules = {"one channel", "gaps between windows"}
    assert rules_of(tmp_path, *map(FAULTS.get, rules)) == rules


def test_a_refused_layer(tmp_path):
    layer = {"name": "p", "op": "max_pool1d", "shape": [1, 1, 2], "kernel_size": 2}
    assert rules_of(tmp_path, FAULTS["one channel"], layers=[layer]) == {"this layer's shape"}


def first_rule(folder, op, flips):
    """`flips` gets the second operand and the right output, and says which outputs are wrong."""

    def kernel(x, second, *rest):
        output = RIGHT[op](x, second, *rest)
        return output ^ np.asarray(flips(second, output), output.dtype)

    project = write_project(folder, kernels=[{"op": op, "dtype": "int8"}])
    return findings_of(check(project, python=kernel, cases=10).json())[0]["rule"]


def test_tails_of_other_operators(tmp_path):
    filters = first_rule(tmp_path, "quantized_linear", lambda weight, _: len(weight) % 2)
    assert filters == "a tail of output channels"
    assert first_rule(tmp_path, "quantized_mul", lambda _, y: y.size % 2) == "a tail of elements"


def test_a_fault_in_the_sums_is_not_blamed_on_channels(tmp_path):
    assert "channel" not in first_rule(tmp_path, "quantized_linear", lambda _, y: y % 4 == 1)
