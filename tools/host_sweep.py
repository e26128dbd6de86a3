"""Times seeded random layers against PyTorch on this CPU, to find those where we are slow.

Usage: python tools/host_sweep.py [--seed N] [--layers N] [--only PATTERN] [--write]
With --write, the summary goes into docs/results.md, and the worst layers into host-sweep.csv.
It needs torch and an idle machine.
"""

import itertools
import math
import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from statistics import geometric_mean
from typing import Any

import click
from tables import PAGE, Row, filled, markdown, write_rows

from opgen.base.errors import ArgumentError
from opgen.bench.host import LAYER, checked_calls, our_contender
from opgen.bench.peers import pytorch
from opgen.bench.problem import empty_outputs, layer_case
from opgen.bench.timing import best_times, keep_freed_memory
from opgen.cli.bench_host import figure
from opgen.emit.render import render_declarations, render_library
from opgen.native.shared_library import SharedLibrary, build_shared, open_shared
from opgen.plan.library import Library, plan_library
from opgen.schema.catalog import NATIVE, builtin_catalog
from opgen.schema.layer import Layer, resolve_layer
from opgen.schema.project import Project
from opgen.schema.project_file import LayerEntry

ROUNDS = 7
WORST = 10
OPERATORS = [
    *["max_pool{}d"] * 3,
    *["max_pool{}d_with_indices", "avg_pool{}d"] * 2,
    "adaptive_max_pool{}d",
    "adaptive_avg_pool{}d",
    "max_pool{}d_with_indices_backward",
    "max_pool{}d_backward",
    "avg_pool{}d_backward",
]
DTYPES = [*["float32"] * 4, "float16", "bfloat16", "float64", "int8", "int16", "int32", "int64"]
CHANNELS = [1, 3, 8, 16, 24, 32, 64, 100, 256, 512]
# For each rank.
SIZES = {1: [50, 500, 2000, 8000], 2: [7, 14, 20, 28, 56, 112, 224], 3: [4, 8, 16, 32]}
KERNELS = {1: [2, 3, 4, 5, 8, 16, 20, 64, 193], 2: [2, 2, 3, 3, 4, 5, 7, 13], 3: [2, 2, 3]}
DILATIONS = {1: [2, 4, 32], 2: [2, 3], 3: [2]}
# Smaller layers would time Python's call, and larger ones the reference.
ELEMENTS = range(20_000, 1_100_000)
MOST_READS = 30_000_000

Entry = dict[str, Any]


@dataclass(frozen=True)
class Result:
    entry: Entry
    schedule: str
    ours: float
    theirs: float

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours


def random_entry(rng: random.Random) -> Entry:
    rank = rng.choice([1, 1, 2, 2, 2, 3])
    op, size = rng.choice(OPERATORS).format(rank), rng.choice(SIZES[rank])
    entry = {"op": op, "dtype": rng.choice(DTYPES)}
    entry["layout"] = rng.choice(["channels_first", "channels_last"])
    shape = [rng.choice([1, 1, 2, 8]), rng.choice(CHANNELS), *[size + rng.choice([0, 0, 1])] * rank]
    if op.startswith("adaptive"):
        return entry | {"shape": shape, "output_size": rng.choice([1, 1, 2, 3, 7])}
    kernel = shape[-1] if rng.random() < 0.1 else rng.choice(KERNELS[rank])
    window = {"kernel_size": kernel, "stride": rng.choice([1, 2, kernel, kernel])}
    if kernel != shape[-1] and rng.random() < 0.4:
        window["padding"] = (kernel - 1) // 2
    if "max" in op and rng.random() < 0.15:
        window["dilation"] = rng.choice(DILATIONS[rank])
    return entry | {"shape": shape} | window


def random_layers(project: Project, seed: int) -> Iterator[tuple[Entry, Layer]]:
    rng = random.Random(seed)
    for number in itertools.count():
        entry = random_entry(rng)
        if entry["dtype"] not in (d.name for d in project.catalog.operators[entry["op"]].dtypes):
            continue
        try:
            named = LayerEntry(name=f"layer{number}", **entry)
            layer = resolve_layer(project.catalog, project.target, named)
        except ArgumentError:
            continue
        geometry = layer.geometry
        reads = geometry.count("pooled") * math.prod(axis.kernel for axis in geometry.axes)
        if geometry.count("full") in ELEMENTS and reads <= MOST_READS:
            yield entry, layer


def build_as_one(library: Library) -> SharedLibrary:
    """Reading the intrinsics' header would take most of the time of hundreds of files."""
    files = render_library(library)
    sources = [files.pop(name) for name in list(files) if name.endswith(".c")]
    files["src/all.c"] = "\n".join(sources)
    symbols = [function.symbol for function in library.functions]
    path = build_shared(library.project, files, exports=symbols)
    return open_shared(path, render_declarations(library))


def measure(project: Project, layers: list[tuple[Entry, Layer]]) -> Iterator[Result]:
    """Leaves out the layers that PyTorch cannot compute. A wrong result of ours is an error."""
    keep_freed_memory()
    library = plan_library(replace(project, layers=tuple(layer for _, layer in layers)))
    shared = build_as_one(library)
    for (entry, _), function in zip(layers, library.functions, strict=True):
        case = layer_case(function)
        outputs = empty_outputs(case)
        peers = {n: each for n, each in pytorch.contenders(case).items() if "PyTorch" in n}
        ours = {LAYER: our_contender(shared, function, case, outputs)}
        calls, wrong = checked_calls(case, ours, peers, outputs)
        if LAYER in wrong:
            raise click.ClickException(f"{entry}: {wrong[LAYER]}")
        if len(calls) > 1:
            times = best_times(calls, ROUNDS)
            schedule = function.schedules[0].name if function.schedules else "plain C"
            yield Result(entry, schedule, times.pop(LAYER), min(times.values()))


def as_row(result: Result) -> Row:
    op, dtype, layout, shape, *_ = result.entry.values()
    window = ", ".join(f"{key} {value}" for key, value in list(result.entry.items())[4:])
    times = {"opgen": result.ours, "PyTorch": result.theirs, "speedup": result.ratio}
    row = {"op": op, "dtype": dtype, "layout": layout, "shape": f"{shape}, {window}"}
    return row | {"schedule": result.schedule} | {key: figure(n) for key, n in times.items()}


@click.command(help=__doc__)
@click.option("--seed", default=0)
@click.option("--layers", "count", default=400)
@click.option("--only", default="*", help="Only the operators that match.")
@click.option("--worst", default=WORST, help="How many layers to show.")
@click.option("--target", default=NATIVE)
@click.option("--write", is_flag=True)
def main(seed: int, count: int, only: str, worst: int, target: str, write: bool) -> None:
    catalog = builtin_catalog()
    project = Project(catalog, catalog.target(target))
    drawn = itertools.islice(random_layers(project, seed), count)
    results = list(measure(project, [each for each in drawn if fnmatchcase(each[0]["op"], only)]))
    ratios = [result.ratio for result in results]
    summary = (
        f"With seed {seed}, on `{project.target.name}`, PyTorch could compute {len(ratios)} layers."
        f" The mean speed-up is {geometric_mean(ratios):.1f}, the lowest is {min(ratios):.2f},"
        f" and it is below 0.9 for {sum(ratio < 0.9 for ratio in ratios)}."
    )
    rows = [as_row(result) for result in sorted(results, key=lambda r: r.ratio)[:worst]]
    click.echo(summary)
    click.echo(markdown(list(rows[0]), [list(row.values()) for row in rows], texts=5))
    if write:
        PAGE.write_text(filled(PAGE, {"sweep": summary}))
        write_rows("host-sweep", rows)


if __name__ == "__main__":
    main()
