"""Bar charts of speed-ups for the manual, as SVG."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

# The bars of one panel: by row, and then by series. A panel may lack some of each.
Panel = Mapping[str, Mapping[str, float]]


def draw_ratios(
    path: Path,
    heading: str,
    panels: Mapping[str, Panel],
    rows: Sequence[str],
    label: str,
    same_scale: bool = True,
) -> None:
    """Draws the titled `panels` side by side, with a line at 1. `label` names the ratio."""
    cells = [cell for panel in panels.values() for cell in panel.values()]
    series = list(dict.fromkeys(name for cell in cells for name in cell))
    thickness = 0.8 / len(series)
    figure = Figure(figsize=(10, 1.6 + 0.2 * len(rows) * len(series)), layout="constrained")
    plots = figure.subplots(1, len(panels), sharex=same_scale, sharey=True, squeeze=False)[0]
    for plot, (title, panel) in zip(plots, panels.items(), strict=True):
        for number, name in enumerate(series):
            shift = (number - (len(series) - 1) / 2) * thickness
            ratios = {rows.index(row) + shift: c[name] for row, c in panel.items() if name in c}
            bars = plot.barh(
                list(ratios), list(ratios.values()), thickness, label=name, color=f"C{number}"
            )
            plot.bar_label(bars, fmt="%.1f", fontsize=8, padding=2)
        plot.axvline(1, color="black", linewidth=0.8)
        longest = max(max(cell.values()) for cell in (cells if same_scale else panel.values()))
        plot.set_title(title, fontsize=10)
        plot.set_xlim(0, longest * 1.25)
        plot.spines[["top", "right"]].set_visible(False)
    plots[0].set_yticks(range(len(rows)), rows)
    plots[0].invert_yaxis()
    if len(series) > 1:
        handles = plots[0].get_legend_handles_labels()
        figure.legend(*handles, loc="outside lower right", ncols=len(series))
    figure.suptitle(heading)
    figure.supxlabel(label, fontsize=10)
    # The same figures give the same bytes.
    with matplotlib.rc_context({"svg.hashsalt": "opgen", "svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None})
