"""The build cache: what it is keyed on, and what it survives."""

import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest

import opgen
from opgen.native.cache import cached_build

from support.processes import OPGEN, run
from support.projects import write_project

POOL = """
import numpy, opgen
print(opgen.load(target="portable").max_pool1d(numpy.array([[1, 5, 3, 2]], "int8"), 2).tolist())
"""
COMMAND = (sys.executable, "-c", POOL)


class Compiler:
    """A cc that logs its calls, and runs the shell code in `hook` once it has linked."""

    def __init__(self, folder):
        self.path, self.log, self.hook = (folder / name for name in ("cc", "log", "hook"))
        self.path.write_text(
            f'#!/bin/sh\necho "$*" >> "{self.log}"\n"{shutil.which("cc")}" "$@" || exit\n'
            f'case "$*" in *-shared*) . "{self.hook}";; esac\n'
        )
        self.path.chmod(0o755)
        self.log.touch()
        self.hook.touch()

    @property
    def links(self):
        return self.log.read_text().count("-shared")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("OPGEN_CACHE_DIR", str(tmp_path / "a cache"))
    return tmp_path / "a cache"


@pytest.fixture
def compiler(tmp_path, monkeypatch):
    monkeypatch.setenv("CC", str(tmp_path / "cc"))
    return Compiler(tmp_path)


def pool(project=None):
    kernels = opgen.load(project, target="portable")
    return kernels.max_pool1d(np.array([[1, 5, 3, 2]], np.int8), 2).tolist()


def test_a_warm_load_starts_no_compiler(compiler):
    assert pool() == [[5, 3]]
    calls = compiler.log.read_text()
    assert run(*COMMAND) == "[[5, 3]]\n"
    assert (compiler.links, compiler.log.read_text()) == (1, calls)


def test_other_flags_another_compiler_or_another_cpu_build_again(compiler, monkeypatch, tmp_path):
    pool()
    pool(write_project(tmp_path, optimize="size"))
    assert compiler.links == 2
    compiler.path.write_text(compiler.path.read_text() + "# upgraded\n")
    pool()
    assert compiler.links == 3
    monkeypatch.setenv("CC", f"{compiler.path} -g")
    pool()
    assert compiler.links == 4
    monkeypatch.setattr("opgen.base.host.cpu_features", lambda: frozenset(["another"]))
    pool()
    assert compiler.links == 5


def test_other_sources_build_again():
    def copy(text):
        return cached_build("out", {"in": text}, (), lambda at: (at / "in").rename(at / "out"))

    assert [copy(text).read_text() for text in "aba"] == ["a", "b", "a"]


def test_two_processes_build_at_once(compiler, cache):
    both_linked = f'[ "$(grep -c -e -shared "{compiler.log}")" = 2 ]'
    compiler.hook.write_text(f"for _ in $(seq 600); do {both_linked} && break; sleep 0.1; done")
    processes = [subprocess.Popen(COMMAND, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    assert [each.communicate(timeout=120)[0] for each in processes] == ["[[5, 3]]\n"] * 2
    assert (pool(), compiler.links) == ([[5, 3]], 2)
    assert not list(cache.glob("building-*"))


def test_a_killed_build_leaves_nothing_to_load(compiler):
    compiler.hook.write_text('printf half > kernels.so; kill -9 "$PPID"')
    assert subprocess.run(COMMAND, timeout=120, check=False).returncode == -signal.SIGKILL
    compiler.hook.write_text("")
    assert (pool(), compiler.links) == ([[5, 3]], 2)


def test_a_failed_build_shows_the_compilers_words_and_is_not_kept(compiler):
    compiler.hook.write_text("echo out of luck >&2; exit 1")
    with pytest.raises(opgen.BuildError, match="out of luck"):
        pool()
    compiler.hook.write_text("")
    assert pool() == [[5, 3]]


def test_a_damaged_file_is_built_again(compiler, cache):
    run(*COMMAND)
    (library,) = cache.rglob("*.so")
    os.truncate(library, 2000)
    assert (pool(), pool(), compiler.links) == ([[5, 3]], [[5, 3]], 2)


def test_a_cache_that_cannot_be_written_says_how_to_move_it(cache):
    cache.write_text("a file")
    with pytest.raises(opgen.FileError, match="OPGEN_CACHE_DIR"):
        pool()


def test_a_missing_compiler_says_what_to_install(monkeypatch):
    monkeypatch.setenv("CC", "absent-cc")
    with pytest.raises(opgen.ToolError, match=r"absent-cc.*apt install"):
        pool()


def test_generate_needs_no_sound_cache_of_templates(cache, tmp_path):
    project = write_project(tmp_path, kernels=[{"op": "max_pool1d", "dtype": "int8"}])
    run(*OPGEN, "generate", cwd=tmp_path)
    compiled = list(cache.glob("templates/*/*"))
    assert compiled
    for path in compiled:
        path.write_bytes(path.read_bytes()[:20])
    run(*OPGEN, "generate", "--check", cwd=tmp_path)
    unwritable = os.environ | {"OPGEN_CACHE_DIR": str(project)}
    run(*OPGEN, "generate", "--check", cwd=tmp_path, env=unwritable)
