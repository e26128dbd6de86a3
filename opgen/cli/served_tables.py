"""A model inside a runtime, in `opgen generate` and `opgen explain`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from opgen.cli.common import print_table
from opgen.plan.budget import flash_of
from opgen.plan.function import plan_function
from opgen.plan.runtimes import Serving
from opgen.plan.served import NOT_REACHED, Prices
from opgen.schema.project import Project
from opgen.schema.served import ServedModel, ServedNode

_HEADINGS = {
    "node": "node",
    "kind": "kind",
    "function": "function",
    "form": "form",
    "stock_instructions": ">estimated instructions: stock",
    "instructions": ">with opgen",
    "flash": ">estimated flash",
    "left": "why it is left",
}
_MOST_LISTED = 12


def served_table(project: Project, model: ServedModel) -> dict[str, Any]:
    rows = [
        {
            "node": node.origin.index,
            "kind": node.origin.kind,
            "function": node.layer and f"{project.prefix}_{node.layer.name}",
            "form": node.layer and node.layer.form,
            **{key: getattr(node, key) for key in [*_HEADINGS][4:]},
        }
        for node in model.nodes
    ]
    return {"name": model.name, "flash": model.flash, "flash_budget": model.budget, "nodes": rows}


def print_served(table: dict[str, Any]) -> None:
    rows = [
        [f"{x:,}" if isinstance(x, int) else x or "" for x in n.values()] for n in table["nodes"]
    ]
    print_table(table["name"], [*_HEADINGS.values()], rows)


def served_summary(model: ServedModel) -> Iterator[str]:
    served = [node for node in model.nodes if node.layer]
    yield f"{model.name}: serves {len(served)} of {len(model.nodes)} nodes{_kinds(served)}"
    left = defaultdict[str, list[ServedNode]](list)
    for node in (node for node in model.nodes if node.left):
        left[str(node.left)].append(node)
    for why, nodes in left.items():
        numbers = ", ".join(str(n.origin.index) for n in nodes if n.origin.index is not None)
        is_listed = numbers and why != NOT_REACHED and len(nodes) <= _MOST_LISTED
        which = f" (number{'s' * (len(nodes) > 1)} {numbers})" if is_listed else ""
        yield f"  leaves {len(nodes)}{_kinds(nodes)}{which}: {why}"
    if served:
        flash = f"{model.flash:,} more bytes of flash (up to {model.most_flash:,} with clang)"
        yield f"  an estimated {flash}, of a budget of {model.budget:,}"
    priced = [node for node in served if node.stock_instructions]
    if ours := sum(node.instructions or 0 for node in priced):
        stock = sum(node.stock_instructions or 0 for node in priced)
        gain = f"{ours:,} instructions in the served nodes, for the stock {stock:,}"
        yield f"  an estimated {gain}: {stock / ours:.1f} times fewer"


def layers_summary(project: Project) -> Iterator[str]:
    """Of the layers for a runtime that the project's file lists, which no budget limits."""
    of_models = {layer for model in project.served for layer in model.layers}
    own = (plan_function(project, x.variant, x) for x in project.layers if x not in of_models)
    layers = [*dict.fromkeys(node.layer for _, node in Serving(project, (*own,)).layers)]
    if layers and project.runtimes and project.target.costs:
        prices = Prices(project)
        flash = flash_of(row[-1] for row in prices.options(layers)) + prices.glue_bytes(layers)
        yield f"The layers that the runtime calls add an estimated {flash:,} bytes of flash."


def _kinds(nodes: Iterable[ServedNode]) -> str:
    counts = Counter(node.operator for node in nodes)
    return f" [{', '.join(f'{n} {kind}' for kind, n in counts.items())}]" * bool(counts)
