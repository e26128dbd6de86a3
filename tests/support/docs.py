"""Runs the fenced examples of a manual page, in order, in one folder.

The words after a fence's backticks say what to do with it:

    yaml title="opgen.yaml"   write the block to that file (any language)
    python                    run it; the blocks of a page share their names
    sh                        run it with bash, which stops at the first command that fails
    text output               the last sh block printed these lines; ... stands for any text

Other blocks are only shown. Add `norun` to a python or sh block that cannot run in a test.
"""

import os
import re
import subprocess
import sys
import textwrap
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

from support.projects import ROOT

_FENCE = re.compile(r"^( *)```(\w*)(.*)\n((?:.*\n)*?)\1```$", re.MULTILINE)


@dataclass(frozen=True)
class Example:
    language: str
    options: str
    text: str
    line: int

    @property
    def title(self):
        found = re.search(r'title="(.+?)"', self.options)
        return found and found[1]


def examples(page, language=None):
    """The blocks of `page`, a path from the repository's root."""
    text = (ROOT / page).read_text()
    found = [
        Example(m[2], m[3].strip(), textwrap.dedent(m[4]), text.count("\n", 0, m.start()) + 1)
        for m in _FENCE.finditer(text)
    ]
    return [example for example in found if language in (None, example.language)]


def run_page(page, folder):
    """Returns the names that the Python blocks defined."""
    names, printed, ran = {}, "", 0
    for example in examples(page):
        place = f"{page}:{example.line}"
        if example.title:
            (folder / example.title).parent.mkdir(parents=True, exist_ok=True)
            (folder / example.title).write_text(example.text)
        elif example.options == "output":
            for line in example.text.splitlines():
                pattern = ".*".join(map(re.escape, line.split("...")))
                assert re.search(f"^{pattern}$", printed, re.M), f"{place}: {line!r}\n{printed}"
        elif example.language in ("python", "sh") and example.options != "norun":
            ran += 1
            if example.language == "sh":
                printed = _run_shell(example.text, folder, place)
            else:
                with chdir(folder):
                    exec(compile("\n" * example.line + example.text, ROOT / page, "exec"), names)
    assert ran, f"{page} has no example to run"
    return names


def _run_shell(script, folder, place):
    """`opgen` and `python` are those of this test run."""
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", f'opgen() {{ python -m opgen "$@"; }}\n{script}'],
        cwd=folder,
        env=os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
        check=False,
    )
    assert done.returncode == 0, f"{place}: exit status {done.returncode}\n{done.stdout}"
    return done.stdout
