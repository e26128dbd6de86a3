"""Everything a project can name: types, operators and targets, built in or from packs."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from opgen.base import host
from opgen.base.errors import FileError, InputError, unknown
from opgen.base.resources import TEMPLATE_DIR, YAML_DIR
from opgen.schema.boards import known_boards
from opgen.schema.derivative import GATHER, ZERO
from opgen.schema.document import Document, Location
from opgen.schema.migration import migrate_operator, migrate_target
from opgen.schema.operators import Operator, Vocabulary, read_operators
from opgen.schema.reductions import QUANTIZED_TYPES, Reduction
from opgen.schema.targets import Target
from opgen.schema.types import DType, IndexFormat, TypesFile

NATIVE = "native"


@dataclass(frozen=True, eq=False)
class Catalog:
    dtypes: dict[str, DType]
    index_formats: dict[str, IndexFormat]
    reductions: dict[str, Reduction] = field(default_factory=dict)
    operators: dict[str, Operator] = field(default_factory=dict)
    targets: dict[str, Target] = field(default_factory=dict)
    template_dirs: tuple[Path, ...] = ()

    def target(self, name: str) -> Target:
        """The target called `name`; for "native", the widest built-in one that this CPU runs."""
        key = name.lower()
        if key == NATIVE:
            runnable = filter(host.runs, builtin_catalog().targets.values())
            return max(runnable, key=lambda target: target.vectors.bytes if target.vectors else 0)
        if key not in self.targets:
            raise InputError(unknown("target", name, [NATIVE, *self.targets]))
        return self.targets[key]

    def with_pack(self, folder: Path, templates: Path | None = None) -> "Catalog":
        """This catalog, with the folder's reductions, operators, targets and templates."""
        templates = templates or folder / "templates"
        self._refuse_hidden_templates(templates)
        extended = replace(
            self,
            reductions=dict(self.reductions),
            operators=dict(self.operators),
            targets=dict(self.targets),
            template_dirs=(*self.template_dirs, templates),
        )
        for path in _yaml_files(folder / "reductions"):
            extended._add_reduction(Document.read(path))
        vocabulary = Vocabulary(self.dtypes, self.index_formats, extended.reductions)
        for path in _yaml_files(folder / "operators"):
            extended._add_operators(
                read_operators(migrate_operator(Document.read(path)), folder, vocabulary)
            )
        extended._check_derivatives(folder)
        for path in _yaml_files(folder / "targets"):
            extended._add_target(migrate_target(Document.read(path)))
        return extended

    def _add_reduction(self, document: Document) -> None:
        """It takes the place of an earlier one of its name, for the operators that follow."""
        reduction = Reduction.read(document)
        types = ["element", *(n for n, t in self.dtypes.items() if t.bits != 16 or not t.is_float)]
        if reduction.accumulator not in types:
            cause = unknown("accumulator", reduction.accumulator, types)
            raise document.error(("accumulator",), cause)
        self.reductions[reduction.name] = reduction

    def _add_operators(self, operators: Iterable[Operator]) -> None:
        for operator in operators:
            taken = self.operators.get(operator.name)
            # Packs were written before some of the built-in operators, and keep their meaning.
            if taken and (operator.is_built_in or not taken.is_built_in):
                cause = f"there is already an operator called {operator.name}"
                raise operator.document.error(("signature",), cause)
            self._check_template(operator.template, operator.document, ("template",))
            self.operators[operator.name] = operator

    def _check_derivatives(self, pack: Path) -> None:
        for operator in (each for each in self.operators.values() if each.pack == pack):
            for key, cause in self._derivative_faults(operator):
                raise operator.document.error(("derivative", key), f"derivative: {cause}")

    def _derivative_faults(self, operator: Operator) -> Iterator[tuple[str, str]]:
        if not (derivative := operator.derivative):
            return
        if [t for t in operator.outputs if t.role == "values"] != [operator.outputs[0]]:
            yield "reverse", "only the first result may hold values"
        inputs = [t.name for t in operator.tensors if not t.is_output and t.role != "indices"]
        items = operator.signature.arguments + operator.signature.results
        at_hand = [*(item.name for item in items), *operator.shape_fields]
        named = [("indices_from", derivative.indices_from)] if derivative.indices_from else []
        for key, maps in (("reverse", derivative.reverse), ("forward", derivative.forward)):
            yield from (
                (key, unknown("input", name, inputs)) for name in maps if name not in inputs
            )
            if GATHER in maps.values() and not (derivative.indices_from or "indices" in at_hand):
                yield key, "gather needs a tensor called indices, or indices_from"
            named += [(key, name) for name in maps.values() if name not in (GATHER, ZERO)]
        for key, name in named:
            if name not in self.operators:
                yield key, unknown("operator", name, self.operators)
            called = self.operators[name]
            given = [*at_hand, *(tensor.name for tensor in called.inputs[:1])]
            for item in (item for item in called.signature.arguments if item.name not in given):
                yield key, f"{name} takes {item.name}, which no call of {operator.name} has"

    def _add_target(self, document: Document) -> None:
        target = document.parse(Target)
        if target.name in self.targets or target.name == NATIVE:
            raise document.error(("name",), f"there is already a target called {target.name}")
        if target.board is not None and target.board not in known_boards():
            raise document.error(("board",), unknown("board", target.board, known_boards()))
        if vectors := target.vectors:
            self._check_template(vectors.template, document, ("vectors", "template"))
            if vectors.half_template:
                self._check_template(vectors.half_template, document, ("vectors", "half_template"))
            for name in vectors.dtypes + vectors.index_dtypes:
                if name not in self.dtypes:
                    raise document.error(("vectors",), unknown("dtype", name, self.dtypes))
        if sums := target.sums:
            self._check_template(sums.template, document, ("sums", "template"))
            for name in sorted(sums.lanes.keys() - set(QUANTIZED_TYPES)):
                raise document.error(("sums", "lanes"), unknown("dtype", name, QUANTIZED_TYPES))
        self.targets[target.name] = target

    def _check_template(self, name: str, document: Document, location: Location) -> None:
        if not any(os.path.isfile(folder / name) for folder in self.template_dirs):  # noqa: PTH113
            raise document.error(location, f"there is no template {name!r} under templates/")

    def _refuse_hidden_templates(self, templates: Path) -> None:
        """All templates share one search path, where an earlier one would silently win."""
        for earlier in self.template_dirs:
            for path in sorted(templates.rglob("*.j2")):
                if (earlier / path.relative_to(templates)).exists():
                    cause = f"{earlier} has a template of this name; give this one another"
                    raise FileError(path, 1, cause)


@cache
def builtin_catalog() -> Catalog:
    facts = Document.read(YAML_DIR / "types.yaml").parse(TypesFile)
    dtypes = {name: DType(name=name, **dict(item)) for name, item in facts.types.items()}
    formats = {
        name: IndexFormat(name=name, element=dtypes[item.dtype], **dict(item))
        for name, item in facts.index_formats.items()
    }
    return Catalog(dtypes, formats).with_pack(YAML_DIR, TEMPLATE_DIR)


def _yaml_files(folder: Path) -> list[Path]:
    return sorted([*folder.glob("*.yaml"), *folder.glob("*.yml")])
