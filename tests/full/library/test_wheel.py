"""The wheel, built from the source archive, installed, and used outside the checkout."""

import os
import shutil
import sys
import sysconfig
import venv
from pathlib import Path

from support.processes import files_in, run
from support.projects import PACKS, ROOT


def test_the_installed_command_generates_and_tests(tmp_path):
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT, cwd=tmp_path)
    prefix = tmp_path / "venv"
    venv.create(prefix)
    python, opgen = prefix / "bin" / "python", prefix / "bin" / "opgen"
    clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    (tmp_path / "work").mkdir()

    def outside(*command):
        return run(*command, cwd=tmp_path / "work", env=clean)

    (wheel,) = tmp_path.glob("*.whl")
    outside(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", wheel)
    # The dependencies come from this environment, but not its editable opgen.
    (packages,) = prefix.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    found = outside(python, "-c", "import opgen.base.resources as r; print(r.TEMPLATE_DIR)")
    assert Path(found.strip()).is_relative_to(packages)
    assert files_in(Path(found.strip())) == files_in(ROOT / "templates")

    outside(opgen, "generate")
    assert files_in(tmp_path / "work" / "generated") == files_in(ROOT / "generated")
    outside(opgen, "init")
    assert " 0 failed" in outside(opgen, "test", "--only", "pool1", "--cases", 0)
    pack = shutil.copytree(PACKS["avg_pool"], tmp_path / "pack")
    assert " 0 failed" in outside(
        opgen, "test", pack / "opgen.yaml", "--only", "smooth", "--cases", 0
    )
