"""Runs cases in a program of their own: on this machine's CPU, or on an emulated one.

The program, from templates/driver/, reads requests.bin and writes responses.bin.
"""

import io
import os
import struct
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from opgen.base import host
from opgen.emit.render import render
from opgen.harness.cases.verdict import HUNG, Outcome
from opgen.harness.foreign.implementation import ForeignLibrary, supports_of
from opgen.harness.foreign.sources import library_code, naming_missing_functions
from opgen.harness.runners.runner import Trial, describe_end, run_past_faults, with_output
from opgen.native.blame import blaming_packs
from opgen.native.cache import cached_build, scratch_folder
from opgen.native.compiler import Compiler, Progress, library_flags
from opgen.plan.library import Library

# At -O1 it builds sooner, and fewer stray reads are optimised away.
SANITIZER_FLAGS = ("-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-O1", "-g1")

_NAME = "driver.exe" if host.WINDOWS else "driver"
_TIMEOUT_SECONDS = 15
_SECONDS_PER_READ = 2e-6
_MOST_HANGS = 2


def build_driver(
    library: Library,
    compiler: Compiler,
    flags: Sequence[str],
    progress: Progress | None = None,
    guard_pages: bool = False,
) -> Path:
    """The program for an operating system with a C library."""
    project = library.project
    files, linked = library_code(library, compiler, flags, progress)
    files["driver.c"] = render(
        project,
        "driver/hosted.c.j2",
        library=library,
        guard_pages=guard_pages,
        supports=supports_of(library),
    )
    all_flags = [*library_flags(project), *flags]

    def build(folder: Path) -> None:
        sources = [path for path in files if path.endswith(".c")]
        objects = compiler.compile_each(sources, all_flags, folder, progress)
        compiler.run([*all_flags, *objects, *linked, "-lm", "-o", _NAME], folder)

    with blaming_packs(library), naming_missing_functions(library):
        return cached_build(_NAME, files, [compiler.identity, all_flags, linked], build)


@dataclass(frozen=True)
class DriverRunner:
    """`command` starts the program. A trial that ends it fails, and the rest run in a new one.

    A trial hangs when nothing is answered for `timeout_seconds`, and longer for large tensors.
    """

    library: Library
    command: Sequence[str]
    timeout_seconds: float | None = None

    def run(self, trials: Sequence[Trial], past_faults: bool = True) -> list[Outcome]:
        return run_past_faults(trials, self._run_until_fault, _MOST_HANGS, past_faults)

    def exchange(self, requests: bytes, reads: int) -> tuple[io.BytesIO, str]:
        """The responses, and how the program ended. No request reads more elements than `reads`."""
        with scratch_folder() as name:
            folder = Path(name)
            (folder / "requests.bin").write_bytes(requests)
            (folder / "responses.bin").touch()
            fault = self._execute(folder, self._patience(reads))
            return io.BytesIO((folder / "responses.bin").read_bytes()), fault

    def _patience(self, reads: int) -> float:
        return (self.timeout_seconds or _TIMEOUT_SECONDS) + reads * _SECONDS_PER_READ

    def _run_until_fault(self, trials: Sequence[Trial]) -> list[Outcome]:
        reads = max(trial.case.reads for trial in trials)
        responses, fault = self.exchange(b"".join(map(self._encode, trials)), reads)
        outcomes: list[Outcome] = []
        for trial in trials:
            status = responses.read(4)
            images = [responses.read(len(buffer.image)) for buffer in trial.buffers]
            if len(images[-1]) < len(trial.buffers[-1].image):
                waited = self._patience(reads) if fault.startswith(HUNG) else 0
                return [*outcomes, Outcome(fault=fault, waited=waited)]
            outcomes.append(Outcome(int.from_bytes(status, "little"), images))
        return outcomes

    def _execute(self, folder: Path, patience: float) -> str:
        """Runs the program, and says how it ended, in case that was too early."""
        log_path, responses = folder / "output.txt", folder / "responses.bin"
        with (
            log_path.open("w+b") as log,
            subprocess.Popen(
                self.command,
                cwd=folder,
                env=self._environment(),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            ) as process,
        ):
            try:
                answered, since = 0, time.monotonic()
                while process.poll() is None and time.monotonic() - since < patience:
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(0.25)
                    if (size := responses.stat().st_size) > answered:
                        answered, since = size, time.monotonic()
                hung = f"{HUNG}: no result within {patience:.2g} seconds"
                fault = hung if process.returncode is None else describe_end(process.returncode)
            finally:
                process.kill()
            log.seek(0)
            return with_output(fault, log.read(1 << 16))

    def _environment(self) -> dict[str, str] | None:
        """A Windows program holds no path to its DLLs, and looks for them on the PATH."""
        if not host.WINDOWS or not isinstance(self.library, ForeignLibrary):
            return None
        folders = dict.fromkeys(str(path.parent) for path in self.library.implementation.sources)
        return {**os.environ, "PATH": os.pathsep.join([*folders, *os.get_exec_path()])}

    def _encode(self, trial: Trial) -> bytes:
        """Little-endian, in the order in which templates/driver/serve.j2 reads."""
        case, function = trial.case, trial.case.function
        number = self.library.functions.index(function)
        request = [struct.pack("<3i", number, case.parts, case.guarded)]
        for buffer in trial.buffers:
            sizes = len(buffer.image), buffer.start, buffer.length, buffer.is_null
            request += [struct.pack("<4i", *sizes), buffer.image]
        if not function.layer:
            for value in case.params.values():
                items = value if isinstance(value, list) else [value]
                request.append(struct.pack(f"<{len(items)}i", *items))
        if function.takes_scalars:
            for value in case.scalars.values():
                request.append(struct.pack("<d" if isinstance(value, float) else "<q", value))
        return b"".join(request)
