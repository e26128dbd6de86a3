"""The command as a process: what it loads, its streams and its exit status."""

import os
import subprocess
import sys

import pytest

from opgen.cli import COMMANDS, main

from support.processes import OPGEN, run
from support.projects import run_cli, write_project

SLOW = {"numpy", "pydantic", "jinja2", "rich", "cffi", "ml_dtypes", "torch", "opgen.harness"}


@pytest.mark.parametrize(
    ("arguments", "needed"),
    [
        ("--help", set()),
        ("init", set()),
        ("generate --check", {"numpy", "pydantic", "jinja2"}),
    ],
)
def test_a_command_loads_only_what_it_uses(tmp_path, arguments, needed):
    script = "import sys, atexit, opgen.cli; atexit.register(lambda: print(*sys.modules))"
    command = [sys.executable, "-c", f"{script}; opgen.cli.main()", *arguments.split()]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    loaded = set(done.stdout.splitlines()[-1].split())
    assert "opgen.cli" in loaded
    assert loaded & SLOW == needed


def test_the_package_still_has_all_its_names():
    script = "import opgen; print(*(getattr(opgen, n).__name__ for n in opgen.__all__[-4:]))"
    assert run(sys.executable, "-c", script) == "opgen.executorch generate load opgen.reference\n"


def test_help_gives_each_command_its_own_first_line():
    for name, (_, summary) in COMMANDS.items():
        assert main.commands[name].help.splitlines()[0] == summary


@pytest.mark.parametrize("arguments", ["--version", "init"])
@pytest.mark.parametrize("fault", ["No space left on device", "Broken pipe", "is closed"])
def test_an_output_that_takes_nothing_exits_2(tmp_path, arguments, fault):
    reader, writer = os.pipe()
    os.close(reader)
    redirect = {"No space left on device": ">/dev/full", "is closed": ">&-"}.get(fault, "")
    command = ["sh", "-c", f'"$@" {redirect}', "sh", *OPGEN, arguments]
    done = subprocess.run(command, cwd=tmp_path, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2
    assert line.startswith("error: the output cannot be written: ")
    assert line.endswith(fault)


@pytest.mark.parametrize("redirect", ["2>/dev/full", "2>&-"])
@pytest.mark.parametrize("arguments", ["init .", "no-such-command"])
def test_an_error_that_cannot_be_shown_still_exits_2(redirect, arguments):
    command = ["sh", "-c", f'"$@" {arguments} {redirect}', "sh", *OPGEN]
    assert subprocess.run(command, capture_output=True).returncode == 2


def test_text_that_the_console_lacks_is_escaped(tmp_path):
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    printed = run(*OPGEN, "init", "池.yaml", cwd=tmp_path, env=environment)
    assert printed.startswith("Wrote \\u6c60.yaml.")


def test_tables_are_ascii():
    assert run_cli("list").stdout.isascii()


@pytest.mark.parametrize(
    ("error", "status", "words"),
    [
        (MemoryError(), 2, "error: out of memory"),
        (OSError(24, "Too many open files", "a"), 2, "error: a: Too many open files"),
        (KeyboardInterrupt(), 130, "error: interrupted"),
        (ZeroDivisionError(), 2, "error: opgen failed unexpectedly\nTraceback"),
    ],
)
def test_no_other_failure_exits_1(monkeypatch, capsys, error, status, words):
    def fail():
        raise error

    monkeypatch.setattr("opgen.cli.schema.project_schema", fail)
    with pytest.raises(SystemExit) as stop:
        main(["schema"])
    assert stop.value.code == status
    assert capsys.readouterr().err.startswith(words)


def test_sigterm_leaves_no_build_folder(tmp_path):
    """The compiler sends the signal, while opgen waits for it."""
    compiler, temporary = tmp_path / "cc", tmp_path / "temporary"
    compiler.write_text('#!/bin/sh\ncase "$*" in *" -c "*) kill $PPID;; esac\nexec cc "$@"\n')
    compiler.chmod(0o755)
    temporary.mkdir()
    places = dict.fromkeys(["TMPDIR", "OPGEN_CACHE_DIR"], str(temporary))
    layer = {"name": "pool", "op": "max_pool1d", "shape": [1, 1, 4], "kernel_size": 2}
    command = [*OPGEN, "test", write_project(tmp_path, layers=[layer])]
    done = subprocess.run(command, env=os.environ | places | {"CC": str(compiler)})
    assert done.returncode == 143
    assert not list(temporary.rglob("*.c"))
