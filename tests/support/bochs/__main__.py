"""Runs a static x86-64 Linux program on Bochs's Skylake-X, as qemu-user would if it had AVX-512.

Usage: python tests/support/bochs PROGRAM. The program may read requests.bin and write
responses.bin, in the current folder.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
SECTOR = 512
SLOT_BYTES = 64 << 20
PROGRAM, OUTPUT, STATUS, REQUESTS, RESPONSES, SLOTS = range(6)
# Less than the tests wait, so that no Bochs outlives this process.
TIMEOUT_SECONDS = 280

CONFIGURATION = """
cpu: model=corei7_skylake_x, reset_on_triple_fault=0
memory: guest=1024, host=1024
romimage: file=rom.bin
vgaromimage: file=rom.bin
display_library: term
plugin_ctrl: speaker=0
sound: driver=dummy
ata0-master: type=disk, path=disk.img, mode=flat
log: bochs.log
panic: action=fatal
"""


def build_rom(folder):
    flags = ["-Os", "-ffreestanding", "-fno-pie", "-fno-stack-protector", "-mgeneral-regs-only"]
    flags += ["-nostdlib", "-static", "-Wl,--build-id=none", "-T", HERE / "rom.ld"]
    sources = [HERE / "boot.S", HERE / "kernel.c"]
    subprocess.run(["gcc", *flags, *sources, "-o", folder / "rom.bin"], check=True)


def write_slot(disk, slot, content):
    assert len(content) <= SLOT_BYTES - SECTOR
    disk.seek(slot * SLOT_BYTES)
    disk.write(len(content).to_bytes(SECTOR, "little") + content)


def read_slot(disk, slot):
    disk.seek(slot * SLOT_BYTES)
    return disk.read(int.from_bytes(disk.read(SECTOR)[:8], "little"))


def run(program, folder):
    build_rom(folder)
    (folder / "bochsrc").write_text(CONFIGURATION)
    requests = Path("requests.bin")
    with (folder / "disk.img").open("w+b", buffering=0) as disk:
        disk.truncate(SLOTS * SLOT_BYTES)
        write_slot(disk, PROGRAM, program.read_bytes())
        write_slot(disk, REQUESTS, requests.read_bytes() if requests.exists() else b"")
        # Debian's Bochs starts in its debugger, which is told to continue.
        done = subprocess.run(
            ["bochs-bin", "-q", "-f", "bochsrc"],
            cwd=folder,
            env=os.environ | {"TERM": "dumb"},
            input=b"continue\nquit\n",
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
        sys.stdout.buffer.write(read_slot(disk, OUTPUT))
        Path("responses.bin").write_bytes(read_slot(disk, RESPONSES))
        status = read_slot(disk, STATUS)
    if not status:
        sys.exit(f"Bochs stopped before the program did:\n{(done.stdout + done.stderr).decode()}")
    return status[0]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="bochs-") as name:
        sys.exit(run(Path(sys.argv[1]), Path(name)))
