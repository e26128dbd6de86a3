"""--known and --update-known."""

import json
from xml.etree import ElementTree

import pytest

from opgen.testing import assert_conforms

from support.foreign import findings_of
from support.projects import run_cli, write_project

# It is wrong for layer a alone.
KERNEL = """
import numpy as np

def max_pool1d(x, *window):
    return np.maximum(x.max(axis=2, keepdims=True), 0 if x.shape[2] == 2 else -128)
"""
LINE = "host  opgen_a  negative values"


@pytest.fixture
def known(tmp_path, monkeypatch):
    layers = [
        {"name": name, "op": "max_pool1d", "dtype": "int8", "shape": [1, 1, n], "kernel_size": n}
        for name, n in (("a", 2), ("b", 3))
    ]
    write_project(tmp_path, layers=layers, implementation={"python": "pool.py"})
    (tmp_path / "pool.py").write_text(KERNEL)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "known.txt"


def opgen_test(*options):
    return run_cli("test", "--cases", 20, "--known", "known.txt", "--junit", "junit.xml", *options)


def remark(rule):
    (element,) = ElementTree.parse("junit.xml").findall(f".//testcase[@name='{rule}']/*")
    return element.tag, element.get("message")


def test_a_new_finding_fails_until_it_is_known(known):
    known.touch()
    assert opgen_test().exit_code == 1 and remark("negative values")[0] == "failure"
    known.unlink()
    assert "known.txt: 1 added, 0 removed" in opgen_test("--update-known").stdout
    assert known.read_text().splitlines()[1:] == [LINE]
    result = opgen_test()
    assert result.exit_code == 0 and "known  opgen_a" in result.stdout
    assert "findings: 1 known, 0 new, 0 gone" in result.stdout
    assert remark("negative values") == ("skipped", "known: output[0, 0, 0] is 0, not -1")
    report = assert_conforms(known=known, cases=20).json()
    assert report["failed"] and [finding["known"] for finding in findings_of(report)] == [True]


def test_a_known_wrong_value_hides_no_crash_of_its_rule(known):
    known.write_text(f"{LINE}\n")
    crash = "    if x.shape[2] == 2 and x.min() < 0 < x.max():\n        __import__('os').abort()\n"
    known.with_name("pool.py").write_text(KERNEL.replace("    return", f"{crash}    return"))
    assert opgen_test().exit_code == 1
    assert remark("negative values") == ("failure", "crashed with SIGABRT")
    assert opgen_test("--update-known").exit_code == 0 and remark("negative values")[0] == "skipped"
    assert known.read_text() == f"{LINE}\n{LINE} (a crash)\n"


@pytest.mark.parametrize("function", ["opgen_a", "opgen_b", "opgen_renamed"])
def test_one_that_no_longer_occurs_fails(known, function):
    known.write_text(f"{LINE}\nhost {function} padding\n")
    result = opgen_test("--json")
    assert result.exit_code == 1
    assert json.loads(result.stdout)["gone"] == [{"function": function, "rule": "padding"}]
    assert remark("padding")[0] == "failure"
    assert opgen_test("--update-known").exit_code == 0 and known.read_text() == f"{LINE}\n"


def test_a_run_answers_only_for_its_functions_and_target(known):
    text = "# ours\ncortex-m4 opgen_a ties # later\nhost opgen_b padding\n"
    known.write_text(f"{text}host opgen_a NaN")
    assert opgen_test("--only", "a", "--update-known").exit_code == 0
    assert known.read_text() == f"{text}{LINE}\n"
    assert opgen_test("--only", "a").exit_code == 0


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_from_windows(known, encoding):
    text = "host\topgen_a \t negative  values  # café\r\n\r\n"
    known.write_bytes(f"{text}host opgen_b NaN\r\n".encode(encoding))
    assert "0 added, 1 removed" in opgen_test("--update-known").stdout
    assert known.read_bytes() == text.encode(encoding)


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        (None, [], "known.txt: cannot be read: No such file or directory; --update-known writes"),
        ("\nopgen_a NaN", ["--update-known"], "known.txt:2: expected a target, a function and"),
        ("cortex_m4 opgen_a NaN", [], "known.txt:1: unknown target 'cortex_m4'; did you mean"),
        (LINE, ["--case", 3], "--known is for a whole run"),
        (LINE, ["--junit", "./known.txt"], "is the file of --known"),
        (LINE, ["--known", "opgen.yaml", "--update-known"], "is an input"),
    ],
)
def test_refusals(known, text, options, words):
    if text:
        known.write_text(text)
    result = opgen_test(*options)
    assert result.exit_code == 2 and words in result.stderr
    assert known.read_text() == text if text else not known.exists()
