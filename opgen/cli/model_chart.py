"""Draws a model as SVG: a row for each node, with the arena at that time and the node's cost."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from xml.etree import ElementTree

from opgen.graph.graph import Tensor
from opgen.plan.model import ModelPlan

_ROW, _TOP, _MARGIN, _LABELS, _ARENA, _BARS, _FIGURES = 16, 84, 16, 220, 420, 150, 76
_COLOURS = "#1f77b4", "#2ca02c", "#9467bd", "#17becf"
_SCRATCH, _COST = "#ff7f0e", "#7f7f7f"


def model_chart(plan: ModelPlan) -> bytes:
    rows, times = _rows(plan)
    costs = [[plan.estimates[step] for step in steps] for steps in rows if plan.estimates]
    panels = {
        "Estimated instructions": [sum(each.instructions for each in row) for row in costs],
        "Estimated flash, bytes": [max(each.flash for each in row) for row in costs],
    }
    left = _LABELS + _ARENA + _MARGIN
    size = left + len(panels) * (_BARS + _FIGURES) * bool(costs), _TOP + len(rows) * _ROW + _MARGIN
    svg = ElementTree.Element("svg", xmlns="http://www.w3.org/2000/svg")
    svg.attrib |= {"width": str(size[0]), "height": str(size[1])}
    svg.attrib |= {"font-family": "sans-serif", "font-size": "11"}
    title = f"{plan.symbol} on {plan.project.target.name}"
    _add(svg, "title", title)
    _add(svg, "rect", width=size[0], height=size[1], fill="white")
    _add(svg, "text", title, x=_MARGIN, y=24, font_size=15, font_weight="bold")
    _add(svg, "text", plan.summary, x=_MARGIN, y=42)
    for row, steps in enumerate(rows):
        y = _TOP + row * _ROW
        _add(svg, "rect", y=y, width=size[0], height=_ROW, fill="white" if row % 2 else "#f4f4f4")
        _add(svg, "text", str(plan.steps[steps[0]].node.origin), x=_MARGIN, y=y + 12)
    _draw_arena(svg, plan, times)
    for number, (heading, values) in enumerate(panels.items() if costs else ()):
        _draw_bars(svg, left + number * (_BARS + _FIGURES), heading, values)
    ElementTree.indent(svg)
    return bytes(ElementTree.tostring(svg, "utf-8", xml_declaration=True))


def _rows(plan: ModelPlan) -> tuple[list[list[int]], list[float]]:
    """The steps of each row's node, and how many rows down each step begins.

    Nodes that run row by row take turns, so their steps are spread over the rows of them all.
    """
    nodes = (step.node for step in plan.steps)
    keys = [node if node.origin.index is None else node.origin for node in nodes]
    last = {key: step for step, key in enumerate(keys)}
    rows: list[list[int]] = []
    times: list[float] = []
    begun, end = defaultdict[Hashable, list[int]](list), 0
    for step, key in enumerate(keys):
        begun[key].append(step)
        end = max(end, last[key])
        if step == end:
            count = step + 1 - len(times)
            times += (len(rows) + len(begun) * n / count for n in range(count))
            rows += sorted(begun.values(), key=lambda at: plan.steps[at[0]].node.origin.index or 0)
            begun.clear()
    return rows, [*times, len(rows)]


def _draw_arena(svg: ElementTree.Element, plan: ModelPlan, times: Sequence[float]) -> None:
    size = plan.arena.bytes
    heading = "Arena, bytes: tensors as long as they live, and scratch in orange"
    _add(svg, "text", heading, x=_LABELS, y=_TOP - 20, font_weight="bold")
    _add(svg, "text", "0", x=_LABELS, y=_TOP - 5)
    _add(svg, "text", f"{size:,}", x=_LABELS + _ARENA, y=_TOP - 5, text_anchor="end")
    frame = {"width": _ARENA, "height": times[-1] * _ROW}
    _add(svg, "rect", None, x=_LABELS, y=_TOP, fill="none", stroke="#999", **frame)
    for name, colour, offset, length, steps in _blocks(plan):
        begin, end = times[steps.start] * _ROW, times[steps.stop] * _ROW
        place = {"x": _LABELS + _ARENA * offset / size, "y": _TOP + begin}
        place |= {"width": _ARENA * length / size, "height": end - begin}
        block = _add(svg, "rect", None, fill=colour, fill_opacity=0.6, **place)
        _add(block, "title", f"{name}: {length:,} bytes at {offset:,}")


def _blocks(plan: ModelPlan) -> Iterator[tuple[str, str, int, int, range]]:
    """Each has a name, a colour, its offset and size, and the steps through which it lives."""
    graph, arena, now = plan.graph, plan.arena, 0
    states = [state.before for state in graph.states]
    first = dict.fromkeys([*graph.inputs, *states], 0)
    last: dict[Tensor, int] = {}
    colours = dict.fromkeys(first, _COLOURS[0])
    for number, node in enumerate(graph.nodes):
        first[node.output], index = now, node.origin.index
        colours[node.output] = _COLOURS[(number if index is None else index + 1) % len(_COLOURS)]
        now += node.has_code
        last |= dict.fromkeys(node.inputs, now)
    last |= dict.fromkeys([*graph.outputs, *states], now)
    for tensor, start in first.items():
        if steps := range(start, min(last.get(tensor, start + 1), now)):
            yield str(tensor), colours[tensor], arena.tensors[tensor], tensor.bytes, steps
    for at, step in enumerate(plan.steps):
        if size := step.function and step.function.scratch_bytes:
            yield "scratch", _SCRATCH, arena.scratch[step.node], size, range(at, at + 1)


def _draw_bars(svg: ElementTree.Element, x: int, heading: str, values: Sequence[int]) -> None:
    _add(svg, "text", heading, x=x, y=_TOP - 20, font_weight="bold")
    scale = _BARS / max(values)
    for row, value in enumerate(values):
        y = _TOP + row * _ROW
        _add(svg, "rect", x=x, y=y + 3, width=value * scale, height=_ROW - 6, fill=_COST)
        _add(svg, "text", f"{value:,}", x=x + value * scale + 4, y=y + 12)


def _add(
    parent: ElementTree.Element, tag: str, text: str | None = None, **keys: float | str
) -> ElementTree.Element:
    spelled = {
        key.replace("_", "-"): value if isinstance(value, str) else str(round(value, 2))
        for key, value in keys.items()
    }
    element = ElementTree.SubElement(parent, tag, spelled)
    element.text = text
    return element
