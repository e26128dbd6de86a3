"""Runs the Windows Python that tools/install-windows-python.sh installs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import opgen

from support.processes import run

INSTALLED = Path(sys.prefix) / "windows"

_IDLE_SECONDS = 30
_ARM_TOOLS = ("gcc", "ar", "size", "objdump")
_TOOLS = ("gcc", "qemu-system-arm", *(f"arm-none-eabi-{name}" for name in _ARM_TOOLS))


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


class Wine:
    """`folder` gets the build cache, temporary files, and the programs on the Windows PATH."""

    def __init__(self, folder):
        assert (INSTALLED / "installed").exists(), "`make test-full` installs the Windows Python"
        self.tools, temporary = folder / "Program Files", folder / "temporary files"
        self.tools.mkdir()
        temporary.mkdir()
        source = Path(__file__).with_name("linux_tool.c")
        run("x86_64-w64-mingw32-gcc", source, "-o", folder / "tool.exe")
        for name in _TOOLS:
            shutil.copy(folder / "tool.exe", self.tools / f"{name}.exe")
        inherited = {name: os.environ[name] for name in ("HOME", "PATH")}
        self._environment = inherited | {
            "LANG": "C.UTF-8",  # for Wine; Python still gets code page 1252
            "WINEPREFIX": str(INSTALLED / "wine"),
            "WINEDEBUG": "-all",
            # NumPy needs more of the C library than Wine has, and Python brings Microsoft's.
            "WINEDLLOVERRIDES": "mscoree,mshtml,winedbg.exe=;ucrtbase=n,b",
            "WINEPATH": windows_path(self.tools),
            "LINUX_PATH": os.environ["PATH"],
            "TOOL_FILES": windows_path(temporary),
            "PYTHONPATH": windows_path(Path(opgen.__file__).parents[1]),
            "OPGEN_JOBS": os.environ["OPGEN_JOBS"],
            "OPGEN_CACHE_DIR": windows_path(folder / "a cache"),
        }
        self._start = f"import tempfile; tempfile.tempdir = {windows_path(temporary)!r}\n"
        # Wine's services would inherit the first command's pipes, and keep them open.
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        for command in (["wineserver", f"--persistent={_IDLE_SECONDS}"], ["wine", "cmd", "/c"]):
            subprocess.run(command, env=self._environment, timeout=300, check=False, **quiet)

    def run(self, *command, cwd, **variables):
        return subprocess.run(
            ["wine", *map(str, command)],
            cwd=cwd,
            env=self._environment | variables,
            input=b"",
            capture_output=True,
            timeout=600,
            check=False,
        )

    def python(self, code, *arguments, cwd, **variables):
        program = INSTALLED / "python" / "python.exe"
        return self.run(program, "-c", self._start + code, *arguments, cwd=cwd, **variables)

    def opgen(self, *arguments, cwd, **variables):
        code = "import runpy; runpy.run_module('opgen', run_name='__main__')"
        return self.python(code, *arguments, cwd=cwd, **variables)
