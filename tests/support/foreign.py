"""Someone else's kernel for the harness to judge, with faults that can be turned on."""

import json
import shutil
import subprocess
from pathlib import Path

from support.projects import run_cli, write_project

KERNEL = Path(__file__).with_name("foreign_pool.c")
SYMBOL = "opgen_max_pool2d_i8_nhwc"


def foreign_project(folder, fault=None, **implementation):
    shutil.copy(KERNEL, folder / "pool.c")
    defaults = {"sources": "pool.c", "supports": {"dilation": False}}
    flags = {"flags": f"-D{fault}"} if fault else {}
    return write_project(
        folder,
        kernels=[{"op": "max_pool2d", "dtype": "int8", "layout": "nhwc"}],
        implementation=defaults | flags | implementation,
    )


def report_of(project, *options, cases=0):
    """The JSON report. Failures are saved beside the project."""
    saving = ["--failures", project.parent / "failures"]
    result = run_cli("test", project, "--cases", cases, "--json", *saving, *options)
    assert result.exit_code in (0, 1), result.stderr
    report = json.loads(result.stdout)
    assert report["ok"] == (result.exit_code == 0)
    return report


def findings_of(report):
    return [finding for function in report["functions"] for finding in function["failures"]]


def run_saved_program(finding, *flags):
    subprocess.run(["sh", Path(finding["saved"]) / "build.sh", *flags], check=True)
    return subprocess.run([Path(finding["saved"]) / "main"], capture_output=True, text=True)


def linear_project(folder, fault=None):
    entry = {"sources": str(KERNEL.with_name("foreign_linear.c")), "flags": [f"-D{fault}"]}
    kernels = [{"op": "quantized_linear", "dtype": "int8"}]
    return write_project(folder, kernels=kernels, implementation=entry)
