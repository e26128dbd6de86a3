"""Chooses the nodes of a runtime's model that get a layer, by their gain for their bytes."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace

from opgen.graph.graph import Origin
from opgen.plan.budget import Option, choose, flash_of, priced
from opgen.plan.function import Estimate, Function, plan_function
from opgen.plan.stock import stock_instructions
from opgen.schema.costs import known_costs
from opgen.schema.layer import Layer
from opgen.schema.model_file import ModelFile
from opgen.schema.project import Project
from opgen.schema.runtimes import NODE_FACTS
from opgen.schema.served import ServedModel, ServedNode

# By default a firmware may grow by so many bytes, and by this share of the model's file.
_FREE_BYTES, _FREE_SHARE = 20_000, 1 / 4
# Within that, the share of instructions that a step saves must be this much of the share of flash
# that it adds.
_LEAST_RETURN = 0.01
# How far an estimate of instructions or of the glue may be too low.
_DOUBT = 1.1
# A target with no costs of its own is priced as this core, which has no special instructions.
_PLAIN_CORE = "rv32"

NOT_REACHED, NO_GAIN = "opgen does not serve such nodes by this route", "no gain"
TOO_COSTLY = "not worth their flash within the budget"


class Prices:
    """The estimates of layers in the project's runtime, with their share of the glue."""

    def __init__(self, project: Project) -> None:
        core = project.target.costs or _PLAIN_CORE
        self._project = replace(project, target=project.target.model_copy(update={"costs": core}))
        self.most_growth = known_costs()[core].most_growth
        self._glues = [NODE_FACTS.glue_costs[route] for route in project.routes]
        self.call_instructions = max(glue.instructions for glue in self._glues)

    def glue_bytes(self, layers: Iterable[Layer]) -> int:
        families = {x.variant.operator.name: x.variant.operator.family for x in layers}
        links_probe = "depthwise" not in families.values()
        return sum(
            glue.bytes + len(families) * glue.operator_bytes + links_probe * glue.probe_bytes
            for glue in self._glues
        )

    def options(self, layers: Sequence[Layer]) -> list[list[Option]]:
        """For each layer, its forms from the smallest up."""
        rows = [self._forms(layer) for layer in layers]
        prices = priced([function for row in rows for function in row])
        return [[self._with_glue(prices[function]) for function in row] for row in rows]

    def stock(self, layer: Layer) -> int | None:
        return stock_instructions(layer, self._project.target)

    def gains(self, layer: Layer, option: Option) -> bool:
        """A stock kernel that has no estimate is a plain reference, which every layer beats."""
        stock = self.stock(layer)
        return stock is None or option.estimate.instructions * _DOUBT < stock

    def _forms(self, layer: Layer) -> list[Function]:
        usual = plan_function(self._project, layer.variant, layer)
        if self._project.optimize == "size" or not usual.forms:
            return [usual]
        layers = (replace(layer, form=form) for form in usual.forms)
        return [plan_function(self._project, layer.variant, each) for each in layers]

    def _with_glue(self, option: Option) -> Option:
        alone = option.estimate
        instructions = alone.instructions + self.call_instructions
        own_bytes = alone.own_bytes + max(glue.layer_bytes for glue in self._glues)
        return replace(option, estimate=Estimate(instructions, alone.code_bytes, own_bytes))


def serve_model(
    project: Project, file: ModelFile, file_bytes: int, nodes: Mapping[Origin, Layer | None]
) -> ServedModel:
    """`nodes` have a layer where one could serve them. With `strict` each of those gets it."""
    alike: dict[Hashable, Layer] = {}
    layers = {at: alike.setdefault(_work_of(x), x) for at, x in nodes.items() if x}
    calls, prices = Counter(layers.values()), Prices(project)
    rows = {}
    for layer, options in zip(calls, prices.options([*calls]), strict=True):
        # Without an estimate, all that matters is that the stock kernel is slower.
        stock = Estimate(prices.stock(layer) or 2 * options[0].estimate.instructions, 0, 0)
        faster = [Option(None, stock, None), *(x for x in options if prices.gains(layer, x))]
        rows[layer] = options if project.strict else faster
    if not project.strict:
        rows = _without_losses(rows, layers, prices.call_instructions)

    budget, least_return = file.flash_budget, 0.0
    if budget is None:
        budget, least_return = _FREE_BYTES + int(file_bytes * _FREE_SHARE), _LEAST_RETURN
    glue = prices.glue_bytes(layer for layer, row in rows.items() if row[-1].function)
    smallest = flash_of(row[0] for row in rows.values())
    room = max(int((budget - glue * _DOUBT) / prices.most_growth) - smallest, 0)
    choices = [[option.called(calls[layer]) for option in row] for layer, row in rows.items()]
    chosen = dict(zip(rows, choose(choices, room, least_return), strict=True))

    served, paid = [], list[Option]()
    for origin in nodes:
        if origin not in layers:
            served.append(ServedNode(origin, left=NOT_REACHED))
            continue
        layer = layers[origin]
        option, stock_cost = chosen[layer], prices.stock(layer)
        if option.function is None:
            why = TOO_COSTLY if rows[layer][1:] else NO_GAIN
            served.append(ServedNode(origin, None, why, stock_cost, stock_cost))
            continue
        before = flash_of(paid)
        paid += [option] * (option not in paid)
        costs = stock_cost, option.estimate.instructions // calls[layer], flash_of(paid) - before
        served.append(ServedNode(origin, option.function.layer, None, *costs))
    code, glue = flash_of(paid), prices.glue_bytes(node.layer for node in served if node.layer)
    most = math.ceil(code * prices.most_growth + glue * _DOUBT)
    model = ServedModel(file.name, (*served,), code + glue, most, budget)
    _check(project, file, model)
    return model


def _without_losses(
    rows: Mapping[Layer, list[Option]], layers: Mapping[Origin, Layer], passing_on: int
) -> dict[Layer, list[Option]]:
    """Leaves a whole operator if its nodes that are left would pay more than the others save.

    Each row starts with the stock kernel.
    """
    saved = Counter[str]()
    for origin, layer in layers.items():
        stock, *ours = (option.estimate.instructions for option in rows[layer])
        saved[origin.kind] += stock - min(ours, default=stock + passing_on)
    return {x: rows[x] if saved[at.kind] > 0 else rows[x][:1] for at, x in layers.items()}


def _work_of(layer: Layer) -> Hashable:
    """Nodes for which this is equal can have one layer."""
    variant, scalars = layer.variant, None if layer.is_open else repr(layer.scalars)
    kind = variant.operator.name, variant.dtype, variant.result_dtype, variant.layout
    return kind, repr(layer.extents), scalars, layer.node_op


def _check(project: Project, file: ModelFile, model: ServedModel) -> None:
    routes, reasons = " or ".join(project.routes), {node.left for node in model.nodes}
    if not model.layers and TOO_COSTLY in reasons:
        raise file.error(f"has no node that a flash_budget of {model.budget:,} bytes pays for")
    if not model.layers and not (project.kernels or project.layers or project.model_files[1:]):
        raise file.error(f"has no node that opgen can speed up with {routes}")
    if model.layers and model.most_flash > model.budget and file.flash_budget is not None:
        cause = f"needs a flash_budget of {model.most_flash:,}, as strict leaves no node"
        raise file.error(cause)
