"""Whatever is wrong in a pack, the message names its file and line."""

import shutil

import pytest

from support.projects import PACKS, ROOT, run_cli

OPERATOR = "avg_pool/operators/avg_pool2d.yaml"
TEMPLATE = "avg_pool/templates/avg_pool.c.j2"
MACROS = "avg_pool/templates/avg_divisor.j2"
REFERENCE = "avg_pool/reference.py"
TARGET = "vector_target/targets/gnu-vector.yaml"
PRIMITIVES = "vector_target/templates/gnu_vector.h.j2"

# The file, the text to replace, its replacement, and words of the message.
FAULTS = [
    (OPERATOR, "geometry: window", "geometry: window: 2", "not allowed"),
    (OPERATOR, "version: 1", "version: 2", "upgrade opgen"),
    (OPERATOR, "summary:", "sumary:", "did you mean 'summary'"),
    (OPERATOR, "geometry: window", "geometry: sliding", "'window'"),
    (OPERATOR, "float64", "float128", "unknown dtype"),
    (OPERATOR, "ranks: [2]", "derivative: {reverse: absent}\nranks: [2]", "unknown operator"),
    (OPERATOR, "ranks: [2]", "derivative: {reverse: {x: zero}}\nranks: [2]", "unknown input 'x'"),
    (OPERATOR, "ranks: [2]", "derivative: {reverse: gather}\nranks: [2]", "gather needs"),
    (OPERATOR, "ranks: [2]", "derivative: {reverse: max_pool2d}\nranks: [2]", "takes dilation"),
    (OPERATOR, "ranks: [2]", "ranks: [4]", "ranks"),
    (OPERATOR, ">-\n  avg_pool2d(Tensor", ">-\n  avg_pool2d(Matrix", "cannot read 'Matrix self'"),
    (OPERATOR, "tensors:\n  self", "tensors:\n  x", "exactly: self, output"),
    (OPERATOR, "plane: full", "plane: window", "only a constant has the plane"),
    (OPERATOR, "plane: full", "plane: full, dtype: int32", "its types are the operator's dtypes"),
    (OPERATOR, "tensors:\n", "tensors:\n  w: {plane: window, role: constant}\n", "have constants"),
    (OPERATOR, "avg_pool.c.j2", "absent.c.j2", "no template"),
    (OPERATOR, "reference.py:avg_pool2d", "absent.py:avg_pool2d", "absent.py"),
    (OPERATOR, "reference.py:avg_pool2d", "reference.py:absent", "no function absent"),
    (OPERATOR, "reference.py:avg_pool2d", "avg_pool2d", "file.py:function"),
    (TEMPLATE, "{% endblock %}", "{% endblok %}", "endblok"),
    (TEMPLATE, "{{ at }}", "{{ at | absent }}", "absent"),
    (TEMPLATE, "{{ at }}", "{{ absent }}", "'absent' is undefined"),
    (TEMPLATE, "{{ at }}", "{{ 1 // 0 }}", "ZeroDivisionError"),
    (TEMPLATE, "each_tap(f)", "each_tap()", "UndefinedError"),
    (TEMPLATE, "pack/operator.c.j2", "pack/absent.c.j2", "pack/absent.c.j2"),
    (MACROS, "scalars.count_include_pad", "scalars.absent", "absent"),
    (TEMPLATE, "sum += input", "sum += absent", "does not compile"),
    (TEMPLATE, "0 + sum / divisor", "absent(sum, divisor)", "does not compile"),
    (MACROS, "const double padded_taps", "const absent padded_taps", "does not compile"),
    (REFERENCE, "import numpy as np", "import numpy as", "SyntaxError"),
    (REFERENCE, "import numpy as np", "import absent as np", "ModuleNotFoundError"),
    (REFERENCE, "values.cumsum", "values.absent", "AttributeError"),
    (TARGET, "bytes: 16", "bytes: many", "bytes"),
    (TARGET, "name: gnu-vector", "name: portable", "already a target"),
    (TARGET, "gnu_vector.h.j2", "absent.h.j2", "no template"),
    (PRIMITIVES, "{{ T }} value)", "{{ absent }} value)", "'absent' is undefined"),
    (PRIMITIVES, "(mask & yes)", "(absent & yes)", "does not compile"),
]


def run_broken(folder, name, old, new):
    """Returns the result of `opgen test`, and the line of the edit."""
    pack = name.partition("/")[0]
    shutil.copytree(PACKS[pack], folder / pack)
    text = (folder / name).read_text()
    (folder / name).write_text(text.replace(old, new, 1))
    only = "smooth" if pack == "avg_pool" else "pool1"
    options = ["--only", only, "--cases", 0, "--failures", folder / "failures"]
    result = run_cli("test", folder / pack / "opgen.yaml", *options)
    return result, text[: text.index(old)].count("\n") + 1


@pytest.mark.parametrize(("name", "old", "new", "words"), FAULTS)
def test_a_fault_is_reported_at_its_line(tmp_path, name, old, new, words):
    result, line = run_broken(tmp_path, name, old, new)
    assert result.exit_code == 2, result.output
    first_line = result.stderr.splitlines()[0]
    assert first_line.startswith(f"error: {tmp_path / name}:{line}: ")
    assert words in first_line


def test_a_missing_primitive_is_reported_in_the_targets_template(tmp_path):
    result, _ = run_broken(tmp_path, PRIMITIVES, "vec_t vec_min(", "vec_t other(")
    assert result.exit_code == 2
    assert result.stderr.startswith(f"error: {tmp_path / PRIMITIVES}:")
    assert "vec_min" in result.stderr.splitlines()[0]


@pytest.mark.parametrize(
    ("name", "line", "new"),
    [
        ("second/reduction/reductions/any_bits.yaml", 4, "combine: a | c"),
        ("second/reduction/reductions/any_bits.yaml", 5, "finish: absent(total)"),
        ("first/scale/templates/doubled_max.c.j2", 19, "{{ 'const settings_t s = absent;' }}"),
        ("first/scale/templates/doubled_max.c.j2", 19, "int8_t best = element_lowest(1);"),
        ("first/scale/templates/doubled_max.c.j2", 11, "const int32_t wide = x * s->scale, 2;"),
    ],
)
def test_c_that_does_not_compile_is_traced_to_the_line_that_wrote_it(tmp_path, name, line, new):
    shutil.copytree(ROOT / "tests/packs/releases", tmp_path, dirs_exist_ok=True)
    path = tmp_path / name
    lines = path.read_text().splitlines()
    path.write_text("\n".join([*lines[: line - 1], new, *lines[line:], ""]))
    result = run_cli("test", path.parents[1] / "opgen.yaml", "--only", "opgen_a", "--cases", 0)
    assert result.stderr.startswith(f"error: {path}:{line}: its C does not compile")


def test_a_reference_of_the_wrong_shape_is_reported_where_it_is_named(tmp_path):
    result, _ = run_broken(tmp_path, REFERENCE, "return output", "return output[0]")
    assert result.exit_code == 2
    assert result.stderr.startswith(f"error: {tmp_path / OPERATOR}:13: ")


def test_a_template_that_is_not_text_is_reported(tmp_path):
    shutil.copytree(PACKS["avg_pool"], tmp_path / "avg_pool")
    (tmp_path / TEMPLATE).write_bytes(b"\n\n\xff")
    result = run_cli("generate", tmp_path / "avg_pool" / "opgen.yaml", "-o", tmp_path / "out")
    assert result.exit_code == 2
    assert "avg_pool.c.j2" in result.stderr
    assert not (tmp_path / "out").exists()


def test_wrong_c_fails_the_test(tmp_path):
    result, _ = run_broken(tmp_path, TEMPLATE, "sum += input", "sum -= input")
    assert result.exit_code == 1
    assert "repeat: opgen test" in result.stdout
