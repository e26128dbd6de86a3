"""Runs other programs, and builds C as a user would."""

import subprocess
import sys

OPGEN = (sys.executable, "-m", "opgen")
STRICT_FLAGS = ("-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Wvla", "-Werror")
STRICT_C99 = ("-std=c99", "-O2", *STRICT_FLAGS)


def run(*command, **options):
    """What the command printed. It must succeed."""
    words = list(map(str, command))
    done = subprocess.run(
        words, capture_output=True, text=True, timeout=600, check=False, **options
    )
    assert done.returncode == 0, f"{words[:8]}: {done.returncode}\n{done.stdout}{done.stderr}"
    return done.stdout


def build_program(folder, source, *libraries, flags=()):
    """Links the C text `source` with generated libraries, under the strict warnings."""
    (folder / "main.c").write_text(source)
    includes = [f"-I{library}/include" for library in libraries]
    sources = [path for library in libraries for path in sorted(library.glob("src/*.c"))]
    run("cc", *STRICT_C99, *flags, *includes, "main.c", *sources, "-o", "main", cwd=folder)
    return folder / "main"


def files_in(folder):
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
