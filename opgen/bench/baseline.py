"""The peers' figures on microcontrollers, from yaml/baseline.yaml."""

from dataclasses import dataclass
from functools import cache

from opgen.resources import YAML_DIR
from opgen.schema.document import Document, FileModel, Model
from opgen.schema.project import Project
from opgen.schema.project_file import Optimize


class _Figures(Model):
    instructions: tuple[int, ...]
    flash: dict[Optimize, int]


class _Peer(Model):
    peer: str
    targets: dict[str, _Figures]


class _BaselineFile(FileModel):
    layers: tuple[str, ...]
    work: dict[str, _Peer]


@dataclass(frozen=True)
class Baseline:
    """`instructions` are by workload. `flash` is known only for some levels of optimisation."""

    peer: str
    instructions: dict[str, int]
    flash: int | None


def find_baseline(project: Project, work: str) -> Baseline | None:
    file = _read()
    if work not in file.work or not (figures := file.work[work].targets.get(project.target.name)):
        return None
    instructions = dict(zip(file.layers, figures.instructions, strict=True))
    return Baseline(file.work[work].peer, instructions, figures.flash.get(project.optimize))


@cache
def _read() -> _BaselineFile:
    return Document.read(YAML_DIR / "baseline.yaml").parse(_BaselineFile)
