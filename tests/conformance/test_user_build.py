"""--compiler and --cflags on the host, and the note on the output folder."""

import json
import shlex
import shutil
from pathlib import Path

import pytest

from opgen.testing import check

from support.foreign import findings_of, foreign_project, report_of, run_saved_program
from support.projects import run_cli, write_project

LAYER = {"name": "p", "op": "max_pool1d", "dtype": "int8", "shape": [1, 1, 4], "kernel_size": 2}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_project(tmp_path, layers=[LAYER])


def test_flags_reach_our_kernels_and_a_changed_header_is_seen(project):
    Path("my headers").mkdir()
    header, flags = Path("my headers/config.h"), "-O3 -I 'my headers' -include config.h -Werror"
    header.write_text("#include <stdint.h>\n")
    assert check(cflags=flags, cases=5).ok
    header.write_text("#include <stdint.h>\n#define int8_t uint8_t\n")
    report = report_of(project, "--cflags", flags, cases=5)
    (finding,) = findings_of(report)
    assert run_cli(*shlex.split(finding["repeat"])[1:]).exit_code == 1
    assert report_of(project, "--replay", finding["saved"])["ok"]


def test_flags_and_the_compiler_reach_someone_elses(tmp_path):
    project = foreign_project(tmp_path)
    Path("flags.txt").write_bytes("-Os\r\n-DPADS_WITH_ZERO\r\n".encode("utf-8-sig"))
    Path("my cc").write_text('#!/bin/sh\nexec cc -DPADS_WITH_ZERO "$@"\n')
    Path("my cc").chmod(0o755)
    for options in (["--cflags", "@flags.txt"], ["--compiler", "./my cc"]):
        finding = findings_of(report_of(project, *options))[0]
        assert finding["rule"] == "padding, negative values"
        assert run_saved_program(finding).returncode == 1


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--cflags", "-fno-such-flag"], "-fno-such-flag"),
        (["--cflags", "-O2 -c"], "leave out -c"),
        (["--cflags", "-D'x"], "cannot read --cflags"),
        (["--cflags", "@none"], "none: cannot be read"),
        (["--compiler", "none"], "--compiler is 'none', which is not on the PATH"),
        (["--compiler", ""], "--compiler is empty"),
        (["--cflags", "-O3", "--python", "opgen.reference"], "--cflags is for C"),
        (["-o", "generated", "--python", "opgen.reference"], "--output is for opgen's own"),
    ],
)
def test_refusals(options, words):
    result = run_cli("test", *options)
    assert result.exit_code == 2 and words in result.stderr


def notes(*options):
    result = run_cli("test", "--cases", 0, "--json", *options)
    assert result.exit_code == 0, result.output
    return "\n".join(json.loads(result.stdout)["notes"])


def test_the_output_folder_is_compared(tmp_path):
    assert notes() == ""
    run_cli("generate")
    assert notes() == "" == notes("--only", "p")
    source = Path("generated/src/opgen_p.c")
    source.write_text(source.read_text() + "/* mine */\n")
    assert notes() == "generated is not what was tested: it has edits, in src/opgen_p.c"
    assert "note: generated is not what was tested" in run_cli("test", "--cases", 0).stdout

    run_cli("generate", "--force", "--target", "cortex-m4")
    assert notes().endswith("it is for cortex-m4, and the run was for portable")

    run_cli("generate")
    write_project(tmp_path, layers=[LAYER | {"stride": 1}])
    assert "it is stale, in " in notes() and "src/opgen_p.c" in notes()
    Path("generated").rename("lib")
    assert notes() == "" and notes("-o", "lib").startswith(
        "lib is not what was tested: it is stale"
    )
    assert b"lib is not what was tested" in check(cases=0, output="lib").junit()
    assert notes("-o", "typo").endswith("it holds no generated library")


def test_another_projects_folder_is_not_its_output(project):
    run_cli("generate", shutil.copy(project, "other.yaml"), "--target", "cortex-m4")
    assert notes() == ""
    Path("deep").mkdir()
    run_cli(
        "generate", shutil.copy(project, "deep"), "--target", "cortex-m4", "-o", "deep/generated"
    )
    assert notes("deep/opgen.yaml").startswith("deep/generated is not what was tested")
    assert notes("-o", "generated").endswith("holds the output of another project, other.yaml")
