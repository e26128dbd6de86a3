"""The peers' figures on microcontrollers, from yaml/baseline.yaml."""

from dataclasses import dataclass
from functools import cache

from pydantic import Field

from opgen.base.resources import YAML_DIR
from opgen.schema.document import Document, FileModel, Model
from opgen.schema.project import Project
from opgen.schema.project_file import Optimize


class _Figures(Model):
    instructions: tuple[int, ...]
    flash: dict[Optimize, int] = Field(default_factory=dict)
    rivals: dict[str, tuple[int, ...]] = Field(default_factory=dict)
    cycles: dict[str, tuple[int, ...]] = Field(default_factory=dict)


class _Peer(Model):
    peer: str
    # In place of the file's.
    layers: tuple[str, ...] = ()
    targets: dict[str, _Figures]


class _BaselineFile(FileModel):
    layers: tuple[str, ...]
    work: dict[str, _Peer]


@dataclass(frozen=True)
class Baseline:
    """`instructions` are by workload. `flash` is known only for some levels of optimisation.

    `rivals` are the instructions of others that fix the shape, by their name and the workload.
    `cycles` are estimates, likewise, for the peer and then for those.
    """

    peer: str
    instructions: dict[str, int]
    flash: int | None
    rivals: dict[str, dict[str, int]]
    cycles: dict[str, dict[str, int]]


def find_baseline(project: Project, work: str) -> Baseline | None:
    file = _read()
    if work not in file.work or not (figures := file.work[work].targets.get(project.target.name)):
        return None

    def by_layer(counts: tuple[int, ...]) -> dict[str, int]:
        return dict(zip(file.work[work].layers or file.layers, counts, strict=True))

    rivals = {name: by_layer(counts) for name, counts in figures.rivals.items()}
    cycles = {name: by_layer(counts) for name, counts in figures.cycles.items()}
    flash = figures.flash.get(project.optimize)
    return Baseline(file.work[work].peer, by_layer(figures.instructions), flash, rivals, cycles)


@cache
def _read() -> _BaselineFile:
    return Document.read(YAML_DIR / "baseline.yaml").parse(_BaselineFile)
