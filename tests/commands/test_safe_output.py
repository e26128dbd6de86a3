"""`opgen generate` changes only what it must, and only what it wrote."""

import errno
import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import opgen
from opgen.emit import output
from opgen.emit.environment import BANNER
from opgen.emit.manifest import MANIFEST

from support.processes import files_in
from support.projects import run_cli, write_project

FLOAT_FILE, INT_FILE = "src/opgen_max_pool1d_f32_ncw.c", "src/opgen_max_pool1d_i8_ncw.c"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def generate(out, dtype, *options, **keys):
    project = write_project(out.parent, kernels=[{"op": "max_pool1d", "dtype": dtype}], **keys)
    return run_cli("generate", project, "-o", out, *options)


def stamps(folder):
    return {
        name: (os.stat(folder / name).st_ino, os.stat(folder / name).st_mtime_ns)  # noqa: PTH116
        for name in files_in(folder)
    }


def test_unchanged_files_are_not_touched(out):
    generate(out, "float32")
    before = stamps(out)
    assert "0 written" in generate(out, "float32").stdout
    assert stamps(out) == before
    generate(out, ["float32", "int8"])
    changed = {name for name, stamp in stamps(out).items() if stamp != before.get(name)}
    assert {name for name in changed if name.startswith("src/")} == {INT_FILE, "src/opgen_i8.h"}


def test_what_is_no_longer_wanted_goes_and_foreign_files_stay(out):
    generate(out, ["float32", "int8"], prefix="old")
    mine = {"src/mine.c": (out / "src/old_status.c").read_bytes(), "notes.txt": b"mine"}
    for name, content in mine.items():
        (out / name).write_bytes(content)
    assert generate(out, "int8").exit_code == 0
    generate(out.with_name("fresh"), "int8")
    assert files_in(out) == files_in(out.with_name("fresh")) | mine


@pytest.mark.parametrize(
    ("name", "then"), [(FLOAT_FILE, "float32"), (FLOAT_FILE, "int8"), ("library.json", "float32")]
)
def test_an_edited_file_is_replaced_or_removed_only_by_force(out, name, then):
    keys = {"build_systems": "platformio"}
    generate(out, "float32", **keys)
    (out / name).write_text((out / name).read_text() + " \n")
    before = files_in(out)
    assert generate(out, then, "--check", **keys).exit_code == 1
    result = generate(out, then, **keys)
    assert (result.exit_code, files_in(out)) == (2, before)
    assert f"edited since opgen wrote it: {name}; " in result.stderr
    assert generate(out, then, "--force", **keys).exit_code == 0
    generate(out.with_name("fresh"), then, **keys)
    assert files_in(out) == files_in(out.with_name("fresh"))


def test_a_file_in_the_place_of_an_unwanted_one_is_kept(out):
    generate(out, "float32")
    (out / FLOAT_FILE).write_text("mine")
    assert FLOAT_FILE in generate(out, "int8", "--force").stderr
    assert (out / FLOAT_FILE).read_text() == "mine"


def test_a_deleted_file_is_restored(out):
    generate(out, "float32")
    before = files_in(out)
    (out / "include/opgen.h").unlink()
    assert generate(out, "float32", "--check").exit_code == 1
    assert generate(out, "float32").exit_code == 0
    assert files_in(out) == before


@pytest.mark.parametrize("name", [INT_FILE, "CMakeLists.txt"])
@pytest.mark.parametrize("kind", ["file", "folder", "link"])
def test_a_foreign_file_in_the_way_stops_everything(out, name, kind):
    generate(out, "float32")
    elsewhere, path = out.with_name("elsewhere"), out / name
    elsewhere.write_text("mine")
    path.unlink(missing_ok=True)
    {"file": lambda: path.write_text("mine"), "folder": path.mkdir}.get(
        kind, lambda: path.symlink_to(elsewhere)
    )()
    before = files_in(out)
    result = generate(out, "int8")
    assert result.exit_code == 2
    assert f"{path}: opgen did not write this file" in result.stderr
    assert (files_in(out), elsewhere.read_text()) == (before, "mine")


def test_a_bad_project_leaves_the_library_as_it_was(out):
    generate(out, "float32")
    before = files_in(out)
    bad = {"name": "pool", "op": "max_pool1d", "shape": [1, 1, 2], "kernel_size": 3}
    assert generate(out, "int8", layers=[bad]).exit_code == 2
    assert files_in(out) == before


def test_check_writes_nothing_and_names_what_is_stale(out):
    assert generate(out, "float32", "--check").exit_code == 1
    assert not out.exists()
    generate(out, "float32")
    before = stamps(out)
    assert generate(out, "float32", "--check").exit_code == 0
    result = generate(out, "int8", "--check")
    assert result.exit_code == 1
    assert all(f"stale: {out / name}" in result.stdout for name in (FLOAT_FILE, INT_FILE))
    assert FLOAT_FILE in json.loads(generate(out, "int8", "--check", "--json").stdout)["removed"]
    assert stamps(out) == before


def fail_on_call(monkeypatch, method, number):
    original, calls = getattr(Path, method), iter(range(99))

    def failing(*arguments):
        if next(calls) == number:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return original(*arguments)

    monkeypatch.setattr(Path, method, failing)


def test_a_full_disk_leaves_the_old_library_whole(out, monkeypatch):
    generate(out, "float32")
    before = files_in(out)
    fail_on_call(monkeypatch, "write_bytes", 2)
    result = generate(out, "int8")
    assert result.exit_code == 2
    assert "No space left" in result.stderr
    assert files_in(out) == before


@pytest.mark.parametrize("step", range(6))
@pytest.mark.parametrize("then", ["int8", "float32"])
def test_the_next_run_finishes_or_undoes_an_interrupted_one(out, monkeypatch, step, then):
    generate(out, "float32")
    with monkeypatch.context() as patch:
        fail_on_call(patch, "replace", step)
        assert generate(out, "int8").exit_code == 2
    assert generate(out, then).exit_code == 0
    generate(out.with_name("fresh"), then)
    assert files_in(out) == files_in(out.with_name("fresh"))


def test_the_list_of_files_reaches_nothing_outside_the_folder(out):
    generate(out, "float32")
    entries = json.loads((out / MANIFEST).read_text())
    outside = out.with_name("outside.c")
    outside.write_bytes((out / FLOAT_FILE).read_bytes())
    entries |= dict.fromkeys(["../outside.c", str(outside)], entries[FLOAT_FILE])
    (out / MANIFEST).write_text(json.dumps(entries))
    assert generate(out, "int8").exit_code == 0
    assert outside.exists()


def test_a_damaged_list_of_files_is_reported(out):
    generate(out, "float32")
    (out / MANIFEST).write_text("<<<<<<< HEAD")
    result = generate(out, "int8")
    assert result.exit_code == 2
    assert MANIFEST in result.stderr


def test_the_output_cannot_be_a_file(out):
    out.write_text("mine")
    assert "must be a folder" in generate(out, "int8").stderr
    assert out.read_text() == "mine"


def test_python_generates_and_checks(out):
    project = write_project(out.parent, kernels=[{"op": "max_pool1d"}])
    assert opgen.generate(str(project), str(out), check=True).stale
    assert FLOAT_FILE in opgen.generate(str(project), str(out)).written
    assert not opgen.generate(project, out, check=True).stale
    assert opgen.generate(project, out, target="x86-avx2", check=True).stale


def test_line_ends_do_not_count(out):
    generate(out, "float32")
    for name, content in files_in(out).items():
        (out / name).write_bytes(content.replace(b"\n", b"\r\n"))
    before = stamps(out)
    assert generate(out, "float32", "--check").exit_code == generate(out, "float32").exit_code == 0
    assert stamps(out) == before
    result = generate(out, "int8")
    assert (result.exit_code, result.stderr) == (0, "")
    assert not (out / FLOAT_FILE).exists()


@pytest.mark.parametrize("name", ["", "src", "include/opgen.h", MANIFEST])
def test_a_link_in_the_folder_is_written_through(out, name):
    generate(out, "float32")
    (out / name).symlink_to((out / name).rename(out.with_name("elsewhere")))
    assert generate(out, "int8").exit_code == generate(out, "int8", "--check").exit_code == 0
    assert (out / name).is_symlink()
    assert [(out / each).exists() for each in (FLOAT_FILE, INT_FILE)] == [False, True]


def test_a_pipe_in_the_folder_is_refused_and_never_read(out):
    generate(out, "float32")
    os.mkfifo(out / INT_FILE)
    assert "opgen did not write this file" in generate(out, "int8").stderr


def test_the_next_run_tidies_up_after_a_killed_one(out):
    generate(out, "float32")
    project = write_project(out.parent, kernels=[{"op": "max_pool1d"}], build_systems="zephyr")
    script = "import opgen, os, pathlib, sys; pathlib.Path.replace = lambda *_: os._exit(9)\n"
    script += "opgen.generate(*sys.argv[1:])"
    assert subprocess.run([sys.executable, "-c", script, project, out]).returncode == 9
    assert list(out.glob("zephyr/.*.tmp"))
    (out / f"src/.{'0' * 32}.tmp").write_text("/* Generated by opgen's first release")
    mine = {f".{'1' * 32}.tmp": b"mine", ".mine.tmp": b"opgen"}
    for name, content in mine.items():
        (out / name).write_bytes(content)
    assert generate(out, "float32").exit_code == 0
    generate(out.with_name("fresh"), "float32")
    assert files_in(out) == files_in(out.with_name("fresh")) | mine


SIGNAL_BETWEEN_FILES = """
import os, signal, sys
from pathlib import Path
from opgen.emit import output
from opgen.base.files import write_together

def replace(*paths, replace=os.replace):
    replace(*paths)
    os.kill(os.getpid(), int(sys.argv[1]))

signal.signal(signal.SIGINT, signal.default_int_handler)
os.replace = replace
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize(
    "call",
    [
        "write_together({Path(name): b'new' for name in 'abc'})",
        "output.write(dict.fromkeys('abc', 'new'), Path(), Path('opgen.yaml'))",
    ],
    ids=["files", "a folder"],
)
def test_a_signal_waits_until_all_is_written(out, number, call):
    output.write(dict.fromkeys("abc", "old"), out, out / "opgen.yaml")
    command = [sys.executable, "-c", SIGNAL_BETWEEN_FILES + call, str(number.value)]
    assert subprocess.run(command, cwd=out, capture_output=True).returncode == -number
    assert files_in(out) | {MANIFEST: b""} == dict.fromkeys("abc", b"new") | {MANIFEST: b""}


def test_runs_on_one_folder_take_turns(out):
    project = write_project(out.parent, kernels=[{"op": "max_pool1d"}])
    versions = [
        {f"src/{number}_{each}.c": f"{BANNER} {each}" for each in range(10)} for number in range(4)
    ]
    with ThreadPoolExecutor(len(versions)) as pool:
        list(pool.map(lambda files: output.write(files, out, project), versions * 3))
    found = {name: text.decode() for name, text in files_in(out).items() if name != MANIFEST}
    assert found in versions
    assert not output.compare(found, out).stale
