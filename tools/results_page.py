"""Writes the tables of docs/results.md and the README, and the charts, from docs/results/*.csv.

Usage: python tools/results_page.py. It measures nothing. The charts need matplotlib.
"""

from collections.abc import Iterable
from pathlib import Path
from statistics import geometric_mean

from tables import ALL, BOARDS, DATA, PAGE, ROOT, Row, filled, markdown, read_rows

from opgen.bench.workloads import Work, standard_workloads

# The work that the README shows, and on which board.
HEADLINE_HOST = ("indices-nchw", "backward-nchw")
HEADLINE_BOARD = ("int8", "indices", "average", "depthwise", "convolution")
BOARD = "cortex-m4"
# They would flatter a mean.
TINY_MODELS = ("micro_speech", "cfu_magic_wand", "tinymaix_mnist")
KINDS = {"layer": "layers", "kernel": "run-time kernels"}


def title(work: Work) -> str:
    arrays = ", on the caller's arrays" if work.arrays else ""
    return f"`{work.op.replace('{N}d', '')}`, {work.dtype}{arrays}"


def board_title(name: str) -> str:
    return title(standard_workloads().mcu_work[name])


def host_title(name: str) -> str:
    work = standard_workloads().host_work[name]
    return f"{title(work)}, {work.layout.replace('_', '-')}"


def ratio(value: str | float, digits: int = 1) -> str:
    return f"{float(value):.{digits}f}" if value else ""


def size(value: str) -> str:
    return f"{int(value):,}" if value else ""


def spread(values: Iterable[str], digits: int = 1) -> list[str]:
    """The lowest and the highest."""
    numbers = [float(value) for value in values if value]
    return [ratio(pick(numbers, default=0.0), digits) for pick in (min, max)]


def means(figure: str, function: str, **wanted: str) -> list[Row]:
    keys = {"layer": ALL, "figure": figure, "function": function, "optimize": "speed"}
    return read_rows("boards", **keys | wanted)


def layers_of(mean: Row) -> list[Row]:
    keys = {key: mean[key] for key in ("work", "function", "figure", "peer", "optimize")}
    return [row for row in read_rows("boards", **keys) if row["layer"] != ALL]


def speed_table(figure: str) -> str:
    found = means(figure, "layer")
    boards = [board for board in BOARDS if any(row[board] for row in found)]
    rows = [
        [board_title(row["work"]), row["peer"], *(ratio(row[board]) for board in boards)]
        for row in found
    ]
    for cells, mean in zip(rows, found, strict=True):
        cells.append(spread(row[board] for row in layers_of(mean) for board in boards)[0])
    return markdown(["Work", "Peer", *boards, "Lowest"], rows, texts=2)


def on_board(figure: str, function: str, work: str, optimize: str = "speed") -> str:
    return next((row[BOARD] for row in means(figure, function, work=work, optimize=optimize)), "")


def size_table() -> str:
    rows = [
        [
            board_title(work),
            kind,
            *(size(on_board(figure, kind, work)) for figure in ("flash", "stack")),
            *(size(on_board(figure, kind, work, "size")) for figure in ("flash", "stack")),
            ratio(on_board("speedup", kind, work, "size")),
        ]
        for work in HEADLINE_BOARD
        for kind in KINDS
        if on_board("flash", kind, work)
    ]
    headings = ["Flash", "Stack", "`size`: flash", "`size`: stack", "`size`: speed-up"]
    return markdown(["Work", "Function", *headings], rows, texts=2)


def kernel_speedup(row: Row) -> float:
    return float(row["speedup"]) * float(row["layer"]) / float(row["kernel"])


def host_works() -> dict[str, list[Row]]:
    return {row["work"]: read_rows("host", work=row["work"]) for row in read_rows("host")}


def host_range(rows: list[Row]) -> list[str]:
    speedups = [row["speedup"] for row in rows]
    return [ratio(geometric_mean(map(float, speedups))), *spread(speedups)]


def host_table() -> str:
    rows = [
        [host_title(work), *host_range(each), ratio(geometric_mean(map(kernel_speedup, each)))]
        for work, each in host_works().items()
    ]
    return markdown(["Work", "Layers", "Lowest", "Highest", "Kernels"], rows)


def model_builds() -> dict[tuple[str, ...], list[Row]]:
    builds: dict[tuple[str, ...], list[Row]] = {}
    for row in read_rows("models"):
        build = row["runtime"], row["route"], row["target"], row["optimize"]
        builds.setdefault(build, []).append(row)
    return builds


def model_speedups(rows: list[Row], prefix: str = "") -> list[str]:
    """The mean, the lowest and the highest."""
    stock, ours = f"{prefix}stock_instructions", f"{prefix}instructions"
    speedups = [int(row[stock]) / int(row[ours]) for row in rows if row[ours]]
    return [ratio(pick(speedups), 2) if speedups else "" for pick in (geometric_mean, min, max)]


def most_added_flash(rows: list[Row]) -> str:
    return f"{max(int(row['added_flash']) for row in rows) / 1024:.1f}"


def model_table() -> str:
    rows = (
        [
            *(runtime, f"`{route}`", target + ", `size`" * (optimize == "size")),
            *(*model_speedups(each), model_speedups(each, "retrained_")[0], most_added_flash(each)),
        ]
        for (runtime, route, target, optimize), each in model_builds().items()
    )
    figures = ["Speed-up", "Lowest", "Highest", "Retrained", "Most added flash, KiB"]
    return markdown(["In", "`runtime`", "Target", *figures], rows, texts=3)


def compiled_ratios(row: Row) -> list[float]:
    """The stock runtime's instructions, flash and arena over ours."""
    ours = int(row["instructions"]), int(row["flash"]) + int(row["printf"]), int(row["arena"])
    stock = (int(row[f"stock_{key}"]) for key in ("instructions", "flash", "arena"))
    return [theirs / mine for theirs, mine in zip(stock, ours, strict=True)]


def compiled_rows(target: str, optimize: str = "speed") -> dict[str, Row]:
    return {row["model"]: row for row in read_rows("compiled", target=target, optimize=optimize)}


def reference_ratios(target: str, optimize: str = "speed") -> list[tuple[float, ...]]:
    """Each of `compiled_ratios`, for all the models that have stock figures and are not tiny."""
    rows = compiled_rows(target, optimize).values()
    large = (row for row in rows if row["stock_flash"] and row["model"] not in TINY_MODELS)
    return list(zip(*map(compiled_ratios, large), strict=True))


def compiled_means() -> str:
    rows = []
    for target, optimize in ((BOARD, "speed"), (BOARD, "size"), ("cortex-m55", "speed")):
        ratios = reference_ratios(target, optimize)
        figures = (ratio(pick(each), 2) for each in ratios for pick in (geometric_mean, min))
        rows.append([target, f"`{optimize}`", *figures])
    headings = ["Speed-up", "Lowest", "Less flash", "Lowest", "Less RAM", "Lowest"]
    return markdown(["Target", "`optimize`", *headings], rows, texts=2)


def compiled_table() -> str:
    rows = [
        [
            f"`{model}`",
            *(size(compiled_rows(board)[model]["instructions"]) for board in BOARDS),
            *(size(row[key]) for key in ("flash", "arena")),
        ]
        for model, row in compiled_rows(BOARD).items()
        if model not in TINY_MODELS
    ]
    return markdown(["Model", *BOARDS, "M4 flash", "M4 arena"], rows)


def headline_table() -> str:
    rows = [
        [title(standard_workloads().host_work[work]), "x86", "PyTorch", *host_range(each), ""]
        for work, each in host_works().items()
        if work in HEADLINE_HOST
    ]
    for work in HEADLINE_BOARD:
        mean = means("speedup", "layer", work=work)[0]
        figures = [ratio(mean[BOARD]), *spread(row[BOARD] for row in layers_of(mean))]
        flash = f"{int(on_board('flash', 'layer', work)) / 1024:.1f}"
        rows.append([board_title(work), BOARD, mean["peer"], *figures, flash])
    for target in (BOARD, "cortex-m55"):
        speedups = reference_ratios(target)[0]
        figures = [ratio(pick(speedups), 2) for pick in (geometric_mean, min, max)]
        rows.append(["Seven models, compiled", target, "CMSIS-NN", *figures, "none"])
    for (runtime, route, target, optimize), each in model_builds().items():
        if (route, optimize) == ("tflite_micro", "speed"):
            figures = [*model_speedups(each), most_added_flash(each)]
            rows.append([f"Seven models, in {runtime}", target, "CMSIS-NN", *figures])
    figures = ["Speed-up", "Lowest", "Highest", "Most added flash, KiB"]
    return markdown(["Work", "On", "Peer", *figures], rows, texts=3)


def pages() -> dict[Path, str]:
    (setting,) = read_rows("host-setting")
    parts = {
        "compiled means": compiled_means(),
        "compiled": compiled_table(),
        "models": model_table(),
        "layers": speed_table("speedup"),
        "cycles": speed_table("cycle_speedup"),
        "sizes": size_table(),
        "setting": markdown(list(setting), [list(setting.values())], texts=len(setting)),
        "host": host_table(),
    }
    readme = ROOT / "README.md"
    return {PAGE: filled(PAGE, parts), readme: filled(readme, {"headline": headline_table()})}


def draw_charts() -> None:
    from charts import draw_ratios

    panels: dict[str, dict[str, dict[str, float]]] = {board: {} for board in BOARDS}
    labels = {}
    for kernel in means("speedup", "kernel"):
        label = f"{board_title(kernel['work'])}, against {kernel['peer']}".replace("`", "")
        (layer,) = means("speedup", "layer", work=kernel["work"], peer=kernel["peer"])
        labels[label] = None
        for board in (board for board in BOARDS if kernel[board]):
            panels[board][label] = {KINDS[r["function"]]: float(r[board]) for r in (layer, kernel)}
    heading = "Speed-up on emulated microcontrollers, as a geometric mean"
    axis = "The peer's instructions over ours (not cycles)"
    draw_ratios(DATA / "boards.svg", heading, panels, list(labels), axis)

    names = list(standard_workloads().host)
    panels = {
        host_title(work).replace("`", "").replace("_b", "\n_b").replace(", ", "\n"): {
            row["name"]: dict(
                zip(KINDS.values(), (float(row["speedup"]), kernel_speedup(row)), strict=True)
            )
            for row in rows
        }
        for work, rows in host_works().items()
        if not standard_workloads().host_work[work].layers
    }
    heading = f"Max pooling's speed-up on one core: {read_rows('host-setting')[0]['CPU']}"
    axis = "The best peer's time over ours"
    draw_ratios(DATA / "host.svg", heading, panels, names, axis, same_scale=False)


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text)
    draw_charts()
