"""The standard layers stay within 2% of the instructions, flash and stack recorded in counts/.

`counts/<work>.<optimize>.csv` is one `opgen bench --work` on each board, with gcc 12. A name that
goes on with `.<compiler>.<target>` is for those. To hold another work, add an empty file.
`pytest --update` records what the code takes now.
"""

import csv
import json
from pathlib import Path

import pytest

from support.boards import MAIN_TARGETS
from support.projects import run_cli, write_project

KEYS = ["target", "layer", "kind"]
COUNTS = ["instructions", "flash", "stack"]
MARGIN = 1.02


def must_beat_cmsis_nn(target, work, layer):
    if work == "convolution-arrays":
        # On Helium its linear layers are given the totals of their weights, which ours add up.
        return not (target == "cortex-m55" and layer.endswith("-fc"))
    return work in ("convolution", "depthwise-arrays") or (target, work) == (
        "cortex-m4",
        "depthwise",
    )


def measure(folder, work, optimize, compiler="gcc", *targets):
    project = write_project(folder, optimize=optimize, kernels=[{"op": "max_pool2d"}])
    counts = {}
    for target in targets or MAIN_TARGETS:
        options = [
            "--target",
            target,
            "--compiler",
            compiler,
            "--work",
            work,
            "--no-cycles",
            "--json",
        ]
        result = run_cli("bench", project, *options)
        assert result.exit_code == 0, result.output
        (table,) = json.loads(result.stdout)["tables"]
        for row in table["layers"]:
            for kind in filter(row.get, ("layer", "kernel")):
                counts[target, row["name"], kind] = [row[kind][name] for name in COUNTS]
                if must_beat_cmsis_nn(target, work, row["name"]):
                    assert row[kind]["speedup"] >= 1, f"CMSIS-NN is faster on {row['name']}"
    return counts


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).with_name("counts").glob("*.csv")), ids=lambda path: path.stem
)
def test_no_count_passes_its_ceiling(tmp_path, request, path):
    counts = measure(tmp_path, *path.stem.split("."))
    if request.config.getoption("--update"):
        with path.open("w", newline="") as file:
            rows = [KEYS + COUNTS, *([*key, *values] for key, values in counts.items())]
            csv.writer(file, lineterminator="\n").writerows(rows)
    rows = csv.DictReader(path.read_text().splitlines())
    recorded = {tuple(row[key] for key in KEYS): row for row in rows}
    assert recorded.keys() == counts.keys()
    worse = [
        f"{' '.join(key)}: {name} {recorded[key][name]} -> {value}"
        for key, values in counts.items()
        for name, value in zip(COUNTS, values, strict=True)
        if value > int(recorded[key][name]) * MARGIN
    ]
    assert not worse, "\n".join(worse)
