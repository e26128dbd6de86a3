"""PlatformIO packs, finds, compiles and links the library. It would download its platforms and
SCons, so a local platform for this machine and PyPI's SCons stand in, and it stays offline."""

import json
import shutil
import sys
import tarfile

import pytest
from platformio.dependencies import get_core_dependencies

from support.firmware import SELF_TEST_MAIN, generate_library, run
from support.nodes import MAX_POOL, generate_for
from support.replaced import write_stand_ins

SCONS = {"name": "tool-scons", "version": get_core_dependencies()["tool-scons"].lstrip("~")}
FILES = {
    "core/packages/tool-scons/package.json": json.dumps(SCONS),
    "core/packages/tool-scons/.piopm": json.dumps(
        SCONS | {"type": "tool", "spec": {"owner": "platformio", "name": "tool-scons"}}
    ),
    "core/packages/tool-scons/scons.py": "from SCons.Script import main\nmain()\n",
    "local/platform.json": json.dumps({"name": "local", "title": "Local", "version": "1.0.0"}),
    "local/builder/main.py": (
        "env = DefaultEnvironment()\n"
        "for tool in ('gcc', 'g++', 'ar', 'gnulink'):\n    env.Tool(tool)\n"
        "Default(env.BuildProgram())\n"
    ),
    "app/platformio.ini": "[env:local]\nplatform = symlink://../local\n",
    "app/src/main.c": SELF_TEST_MAIN,
}


def pio(folder, *arguments):
    return run(
        *(sys.executable, "-m", "platformio", *arguments),
        cwd=folder / "app",
        PLATFORMIO_CORE_DIR=str(folder / "core"),
        PLATFORMIO_SETTING_ENABLE_TELEMETRY="no",
        PLATFORMIO_DISABLE_UPGRADE_CHECK="true",
    )


@pytest.fixture(autouse=True)
def _project(tmp_path):
    for path, text in FILES.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)


def test_a_dependency_replaces_cmsis_nn(tmp_path):
    library = generate_for(tmp_path, [MAX_POOL], cmsis_nn=True, build_systems="platformio")
    shutil.move(library, tmp_path / "app/lib/opgen")
    write_stand_ins(tmp_path / "app/src")
    (tmp_path / "app/platformio.ini").write_text(
        FILES["app/platformio.ini"] + "lib_deps = opgen\nbuild_flags = -Isrc\n"
    )
    pio(tmp_path, "run", "--jobs", 1)
    assert run(tmp_path / "app/.pio/build/local/program") == "own: opgen, other: stock\n"


def test_a_project_builds_and_packs_the_library(tmp_path):
    library = generate_library(tmp_path, "app/lib/opgen", build_systems=["platformio", "arduino"])

    (tmp_path / "app/platformio.ini").write_text(
        FILES["app/platformio.ini"] + "build_type = debug\n"
    )
    printed = pio(tmp_path, "run", "--verbose", "--jobs", 1)
    assert "opgen @ 1.0.0" in printed
    words = next(line for line in printed.splitlines() if line.endswith("opgen_bytes.c")).split()
    assert [word for word in words if word[:2] == "-O"][-1] == "-O2"
    run(tmp_path / "app/.pio/build/local/program")

    pio(tmp_path, "pkg", "pack", library, "--output", tmp_path / "opgen.tar.gz")
    with tarfile.open(tmp_path / "opgen.tar.gz") as package:
        assert {"include/opgen.h", "src/opgen_bytes.c"} <= set(package.getnames())
