"""`opgen explain`."""

import os
import textwrap
from collections.abc import Iterator
from dataclasses import asdict
from fnmatch import fnmatchcase
from itertools import groupby
from pathlib import Path

import click

from opgen.base.errors import InputError, unknown
from opgen.base.files import refuse_input, write_whole
from opgen.cli.common import PATH, json_option, print_json, runtime_option, target_option
from opgen.cli.inputs import project_inputs
from opgen.cli.model_chart import model_chart
from opgen.cli.model_tables import explain_model, print_model
from opgen.cli.served_tables import print_served, served_summary, served_table
from opgen.models.compiling import load_project
from opgen.plan.explanation import Explanation, explain
from opgen.plan.function import Function
from opgen.plan.library import plan_library
from opgen.schema.runtimes import Route


@click.command("explain")
@click.argument("project", required=False, type=PATH)
@click.argument("name", required=False)
@target_option
@runtime_option
@click.option("--svg", metavar="FILE", type=PATH, help="Draw a model's arena and costs there.")
@json_option
def explain_command(
    project: Path | None,
    name: str | None,
    target: str | None,
    runtime: Route | None,
    svg: Path | None,
    as_json: bool,
) -> None:
    """Say which schedule a function got, and what would speed it up.

    NAME is a layer, a model, a C function or an operator, and may hold * and ?. PROJECT may be a
    model. By default it is ./opgen.yaml or ./opgen.yml, or else the built-in project.
    """
    if project and name is None and not _is_a_path(project):
        project, name = None, str(project)
    library = plan_library(load_project(project, target, runtime=runtime))
    functions = [
        f for f in library.functions if any(fnmatchcase(each, name or "*") for each in _names(f))
    ]
    named = {model.model.file.name: model for model in library.models}
    plans = [model for key, model in named.items() if fnmatchcase(key, name or "*")]
    models = [explain_model(plan) for plan in plans]
    served = [model for model in library.project.served if fnmatchcase(model.name, name or "*")]
    tables = [served_table(library.project, model) for model in served]
    # A node is explained at length only on request.
    of_served = {layer for model in served for layer in model.layers if not name}
    functions = [function for function in functions if function.layer not in of_served]
    nodes = (function for model in library.models for function in model.functions)
    functions += [f for f in nodes if name and any(fnmatchcase(each, name) for each in _names(f))]
    if not (functions or models or served):
        known = [*named, *(_names(function)[0] for function in library.all_functions)]
        raise InputError(unknown("function", name, known))
    if svg:
        if len(plans) != 1:
            choice = f"name one of {', '.join(named)}" if named else "this project has none"
            raise InputError(f"--svg draws one model: {choice}")
        refuse_input(svg, project_inputs(library.project))
        write_whole(svg, model_chart(plans[0]))
    explanations = [explain(function) for function in functions]
    settings = {"target": library.project.target.name, "optimize": library.project.optimize}
    if as_json:
        found = {"functions": list(map(asdict, explanations)), "models": models, "served": tables}
        print_json(settings | found)
        return
    click.echo(", ".join(f"{key}: {value}" for key, value in settings.items()))
    for model in models:
        print_model(model)
    for inside, table in zip(served, tables, strict=True):
        print_served(table)
        click.echo("\n".join(served_summary(inside)))
    for each in explanations:
        click.echo(f"\n{each.name}: {each.operator}, {each.dtype}, {each.layout}")
        for depth, line in _lines(each):
            indent = "  " * depth
            click.echo(textwrap.fill(line, 100, initial_indent=indent, subsequent_indent=" " * 6))


def _is_a_path(argument: Path) -> bool:
    """No function's name has a dot or a slash."""
    return bool(argument.suffix) or len(argument.parts) != 1 or os.path.isfile(argument)  # noqa: PTH113


def _names(function: Function) -> list[str]:
    layer = [function.layer.name] if function.layer else []
    return [*layer, function.symbol, function.operator.name]


def _lines(explanation: Explanation) -> Iterator[tuple[int, str]]:
    if not explanation.chosen:
        yield 1, "It has no schedule: its operator's template is the whole function."
    elif len(explanation.chosen) > 1:
        yield 1, "A call takes the first of these schedules that serves it:"
    else:
        yield 1, "The best schedule whose needs it meets:"
    for (summary, _), varieties in groupby(explanation.chosen, lambda c: (c.summary, c.lanes)):
        for number, chosen in enumerate(varieties):
            step = f"{chosen.lanes} elements" if chosen.lanes > 1 else "one element"
            does = "likewise" if number else f"{summary}, {step} at a time"
            calls = f" For calls with {'; '.join(chosen.if_call_has)}." * bool(chosen.if_call_has)
            yield 2, f"{chosen.schedule} {does}.{calls}"
    if explanation.passed_over:
        yield 1, "Passed over:"
    for other in explanation.passed_over:
        yield 2, f"{other.schedule} needs {'; '.join(other.lacks)}."
    if explanation.advice:
        yield 1, "To make it faster:"
    for line in explanation.advice:
        yield 2, f"{line[0].upper()}{line[1:]}."
