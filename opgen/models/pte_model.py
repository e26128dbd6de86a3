"""Walks an ExecuTorch (.pte) program, and hands each kernel call to its reader."""

import re
from collections import Counter
from pathlib import Path

from opgen.models.flatbuffer import DAMAGE
from opgen.models.kinds import PRODUCTS, Kind, kind_of, sounds_importable
from opgen.models.pte_node import Method, Node, main_name, read_program, schema
from opgen.models.pte_readers import reader_of
from opgen.models.survey import Candidate, Gap, NoOperatorError, Place, Survey, quote
from opgen.schema.catalog import builtin_catalog
from opgen.schema.executorch import served_names

ERRORS = DAMAGE

_RELATIVES = re.compile("pool|::(mean|sum|prod|a?max|a?min)$")
# A program has no names for its nodes, so each kind is numbered.
_STEMS = {Kind.AVG_POOL: "average", Kind.MEAN: "mean", Kind.DEPTHWISE: "conv"}
_STEMS |= {kind: kind.value for kind in PRODUCTS}
_GROUPS_ARGUMENT = 8


def read(content: bytes, path: Path, _batch: int | None) -> Survey:
    survey = Survey()
    program = read_program(content).program
    for plan in program.execution_plan:
        is_main = plan.name == main_name(program)
        _read_method(method := Method(program, plan, path), is_main, survey)
        survey.data_files += method.files_read
    return survey


def _read_method(method: Method, is_main: bool, survey: Survey) -> None:
    plan, delegates, found = method.plan, Counter[str](), Counter[str]()
    prefix = "" if plan.name == "forward" else f"{plan.name}_"
    for number, step in enumerate(method.steps):
        if isinstance(step, schema.DelegateCall):
            delegates[plan.delegates[step.delegate_index].id] += 1
        if not isinstance(step, schema.KernelCall):
            continue
        called = plan.operators[step.op_index]
        kind = called.name
        stem = _STEMS.get(kind_of(kind) or Kind.MAX_POOL, "pool")
        place = Place(
            f"{prefix}{stem}{found[stem] + 1}",
            f"{quote(kind)[1:-1]} (instruction {number} of {quote(plan.name)})",
            number if is_main else None,
            kind_of(kind),
        )
        with survey.node(place):
            reader = reader_of(kind)
            if candidate := reader and reader(Node(method, step.args, place)):
                survey.candidates.append(_warn_if_unserved(candidate, f"{kind}.{called.overload}"))
                found[stem] += 1
            elif sounds_importable(kind):
                raise NoOperatorError("opgen has no such operator")
            elif _RELATIVES.search(kind):
                survey.others[quote(kind)[1:-1]] += 1
            elif kind == "aten::convolution" and method.value(step.args[_GROUPS_ARGUMENT]) != 1:
                survey.others[f"grouped {kind}"] += 1
            else:
                survey.rest[quote(kind)[1:-1]] += 1
    survey.gaps += [
        Gap(
            f"pools may be hidden in the delegate {quote(backend)} ({calls} in method "
            f"{quote(plan.name)}); export without that partitioner to import them"
        )
        for backend, calls in delegates.items()
    ]


def _warn_if_unserved(candidate: Candidate, called: str) -> Candidate:
    if called in served_names(builtin_catalog().operators[candidate.op], {candidate.dtype}):
        return candidate
    if candidate.place.kind in PRODUCTS:
        return candidate
    return candidate.with_warning(
        f"opgen's ExecuTorch glue will not serve {quote(called)} on {candidate.dtype}, so the "
        "program keeps the kernel that it has. Only your own code can call this function."
    )
