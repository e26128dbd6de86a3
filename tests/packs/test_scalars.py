"""A kernel's scalars are tested over their whole range, which a pack can state."""

import pytest
import yaml

from opgen.harness.cases.suite import Suite

from support.projects import library_of, run_cli, write_project

OPERATOR = {
    "signature": "scaled(Tensor self, int zero_point, int factor, int bits) -> (Tensor output)",
    "summary": "Scales bytes.",
    "family": "elementwise",
    "dtypes": ["int8"],
    "tensors": {"output": {"dtype": "int64"}},
    "reference": "reference.py:scaled",
}
REFERENCE = """
def scaled(self, zero_point, factor, bits):
    if not 0 <= bits < 32:
        raise ValueError("bits")
    return (self.astype("int64") - zero_point) * factor >> bits
"""
RIGHT = "((int64_t)self - zero_point) * factor >> bits"
NO_NEGATIVE_ZERO_POINT = "((int64_t)self - (uint32_t)zero_point) * factor >> bits"
NO_LARGE_FACTOR = "((int64_t)self - zero_point) * (int16_t)factor >> bits"
KERNELS = [{"op": "scaled", "dtype": "int8"}]


def write_pack(folder, expression, **rules):
    (folder / "operators").mkdir()
    operator = OPERATOR | {"expression": expression, "scalars": rules}
    (folder / "operators" / "scaled.yaml").write_text(yaml.safe_dump(operator))
    (folder / "reference.py").write_text(REFERENCE)


@pytest.mark.parametrize(
    ("expression", "rules", "exit_code"),
    [
        (RIGHT, {}, 0),
        (NO_NEGATIVE_ZERO_POINT, {}, 1),
        (NO_LARGE_FACTOR, {}, 1),
        (NO_LARGE_FACTOR, {"factor": {"range": [-32768, 32767]}}, 0),
    ],
)
def test_the_edges_alone_show_a_fault(tmp_path, expression, rules, exit_code):
    write_pack(tmp_path, expression, **rules)
    project = write_project(tmp_path, packs=".", kernels=KERNELS)
    result = run_cli("test", project, "--cases", 0, "--failures", tmp_path / "found")
    assert result.exit_code == exit_code, result.output


def test_every_magnitude_is_drawn(tmp_path):
    write_pack(tmp_path, RIGHT, bits={"range": [0, 31]})
    (function,) = library_of(tmp_path, packs=".", kernels=KERNELS).functions
    factors = {case.scalars["factor"] for case in Suite(function, 0, 200)}
    assert {-(2**31), -1, 0, 2**31 - 1} <= factors
    assert {factor.bit_length() // 8 for factor in factors if factor > 0} == {0, 1, 2, 3}
