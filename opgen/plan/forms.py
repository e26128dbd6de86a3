"""Plans a model's layers in each of their forms, and keeps one of each within its flash budget."""

from collections import Counter
from dataclasses import replace
from functools import cache, partial

from opgen.graph.graph import Node
from opgen.plan.budget import choose, flash_of, priced
from opgen.plan.function import Function, plan_function
from opgen.plan.less_ram import with_less_ram
from opgen.schema.layer import Layer
from opgen.schema.project import Model, Project

Functions = dict[Node, Function]


def chosen_forms(project: Project, model: Model) -> Functions:
    """Each form saves RAM first, so that its price is that of the code that is built."""
    adjusted = partial(with_less_ram, model.graph, overlaps=model.file.passes)

    @cache
    def planned(layer: Layer, form: str | None) -> Function:
        return plan_function(project, layer.variant, replace(layer, form=form, is_step=True))

    usual = {node: planned(layer, None) for node, layer in model.layers.items()}
    forms = dict.fromkeys(form for function in usual.values() for form in function.forms)
    budget = model.file.flash_budget
    if budget is None and project.optimize == "size":
        budget = 0
    if budget is None:
        # It is slow, so a model takes it only when asked to save flash.
        forms.pop("packed", None)
    if not (forms and project.target.costs):
        return adjusted(usual)

    def in_form(form: str) -> Functions:
        having = (node for node, function in usual.items() if form in function.forms)
        others = {node: planned(model.layers[node], "speed") for node in usual if usual[node].forms}
        return adjusted(usual | others | {n: planned(model.layers[n], form) for n in having})

    versions = [in_form(form) for form in forms]
    # Nodes that call one function keep doing so.
    rows = {node: tuple(version[node] for version in versions) for node in usual}
    calls = Counter(rows.values())
    options = priced([*dict.fromkeys(function for row in calls for function in row)])
    layers = [[options[function].called(times) for function in row] for row, times in calls.items()]
    if budget:
        # Layers with pooled sums have spent theirs already.
        pooled = (options[row[0]] for node, row in rows.items() if node.maxima)
        budget = max(budget - flash_of(pooled), 0)
    chosen = dict(zip(calls, choose(layers, budget), strict=True))
    return {node: function for node, row in rows.items() if (function := chosen[row].function)}
