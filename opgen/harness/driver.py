"""Runs cases in a program of their own: under sanitizers, or on an emulated CPU.

The program, from templates/driver/, reads requests.bin and writes responses.bin.
"""

import io
import struct
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from opgen.emit.render import render, render_library
from opgen.harness.runner import Trial
from opgen.harness.verdict import Outcome
from opgen.plan.library import Library
from opgen.runtime.cache import cached_build
from opgen.runtime.compiler import Compiler, Progress, library_flags

SANITIZER_FLAGS = ("-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-g1")

_TIMEOUT_SECONDS = 120


def build_driver(
    library: Library, compiler: Compiler, flags: Sequence[str], progress: Progress | None = None
) -> Path:
    """The program for an operating system with a C library."""
    project = library.project
    files = render_library(library) | {
        "driver.c": render(project, "driver/hosted.c.j2", library=library)
    }
    all_flags = [*library_flags(project), *flags]

    def build(folder: Path) -> None:
        sources = [path for path in files if path.endswith(".c")]
        objects = compiler.compile_each(sources, all_flags, folder, progress)
        compiler.run([*all_flags, *objects, "-o", "driver"], folder)

    return cached_build("driver", files, [compiler.identity, all_flags], build)


@dataclass(frozen=True)
class DriverRunner:
    """`command` starts the program. A trial that ends it fails, and the rest run in a new one."""

    library: Library
    command: Sequence[str]
    timeout_seconds: float = _TIMEOUT_SECONDS

    def run(self, trials: Sequence[Trial]) -> list[Outcome]:
        outcomes: list[Outcome] = []
        while len(outcomes) < len(trials):
            outcomes += self._run_until_fault(trials[len(outcomes) :])
        return outcomes

    def _run_until_fault(self, trials: Sequence[Trial]) -> list[Outcome]:
        with tempfile.TemporaryDirectory(prefix="opgen-") as name:
            folder = Path(name)
            (folder / "requests.bin").write_bytes(b"".join(map(self._encode, trials)))
            (folder / "responses.bin").touch()
            fault = self._execute(folder)
            responses = io.BytesIO((folder / "responses.bin").read_bytes())
        outcomes: list[Outcome] = []
        for trial in trials:
            status = responses.read(4)
            images = [responses.read(len(buffer.image)) for buffer in trial.buffers]
            if len(images[-1]) < len(trial.buffers[-1].image):
                return [*outcomes, Outcome(fault=fault)]
            outcomes.append(Outcome(int.from_bytes(status, "little"), images))
        return outcomes

    def _execute(self, folder: Path) -> str:
        """Runs the program, and says how it ended, in case that was too early."""
        try:
            done = subprocess.run(
                self.command,
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                errors="replace",
                timeout=self.timeout_seconds,
                check=False,
            )
        except subprocess.TimeoutExpired:
            return f"hung: no result within {self.timeout_seconds:g} seconds"
        report = "\n".join(done.stdout.strip().splitlines()[:12])
        return f"crashed with exit status {done.returncode}\n{report}".strip()

    def _encode(self, trial: Trial) -> bytes:
        """Little-endian, in the order in which templates/driver/serve.j2 reads."""
        case, function = trial.case, trial.case.function
        request = [struct.pack("<2i", self.library.functions.index(function), case.parts)]
        for buffer in trial.buffers:
            sizes = len(buffer.image), buffer.start, buffer.length, buffer.is_null
            request += [struct.pack("<4i", *sizes), buffer.image]
        if not function.layer:
            for value in case.params.values():
                items = value if isinstance(value, list) else [value]
                request.append(struct.pack(f"<{len(items)}i", *items))
            for value in case.scalars.values():
                request.append(struct.pack("<d" if isinstance(value, float) else "<q", value))
        return b"".join(request)
