"""Runs `opgen bench` on this CPU, and writes docs/results/host.csv and host-setting.csv.

Usage: python tools/host_results.py CPU_NAME, and then tools/results_page.py. It needs the peers
and an idle machine.
"""

import json
import subprocess
import sys
from importlib.metadata import version

from tables import write_rows

from opgen.base.resources import BUILTIN_PROJECT
from opgen.cli.bench_host import figure

ROUNDS = 40


def main(cpu: str) -> None:
    options = ["--target", "native", "--rounds", str(ROUNDS), "--json"]
    command = [sys.executable, "-m", "opgen", "bench", str(BUILTIN_PROJECT), *options]
    results = json.loads(subprocess.check_output(command))
    rows = [
        {"work": table["work"], "name": row["name"]}
        | {key: figure(row[key]) for key in ("speedup", "layer", "kernel", "floor")}
        | {peer: figure(time) for peer, time in row["peers"].items()}
        for table in results["tables"]
        for row in table["layers"]
    ]
    write_rows("host", rows)
    compiler = subprocess.check_output(["cc", "-dumpversion"], text=True).strip()
    packages = (f"{n} {version(n).split('+')[0]}" for n in ("torch", "executorch", "onnxruntime"))
    setting = {"CPU": cpu, "Target": results["target"], "Compiler": f"gcc {compiler}, -O2"}
    write_rows("host-setting", [setting | {"Peers from": ", ".join(packages)}])


if __name__ == "__main__":
    main(sys.argv[1])
