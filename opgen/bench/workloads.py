"""The standard layers of yaml/workloads.yaml."""

from fnmatch import fnmatchcase
from functools import cache
from typing import TypeVar

from opgen.errors import InputError, unknown
from opgen.resources import YAML_DIR
from opgen.schema.document import Document, FileModel, Model
from opgen.schema.project import Layer, Project, resolve_layer
from opgen.schema.project_file import LayerEntry

T = TypeVar("T")


class Workload(Model):
    shape: tuple[int, ...]
    kernel_size: int
    stride: int
    padding: int = 0
    ceil_mode: bool = False


class Work(Model):
    """`{N}` in `op` stands for a workload's rank."""

    op: str
    dtype: str
    layout: str


class Workloads(FileModel):
    mcu: dict[str, Workload]
    host: dict[str, Workload]
    host_work: dict[str, Work]
    mcu_work: dict[str, Work]


@cache
def standard_workloads() -> Workloads:
    return Document.read(YAML_DIR / "workloads.yaml").parse(Workloads)


def workload_layer(project: Project, name: str, workload: Workload, work: Work) -> Layer:
    entry = LayerEntry(
        name=name.replace("-", "_"),
        op=work.op.replace("{N}", str(len(workload.shape) - 2)),
        dtype=work.dtype,
        layout=work.layout,
        **dict(workload),
    )
    return resolve_layer(project.catalog, project.target, entry)


def layer_tables(project: Project) -> dict[str, tuple[str, dict[str, Layer]]]:
    """Each table's title and layers: the project's own, or else its target's standard ones."""
    if project.layers:
        return {"project": ("The project's layers", {each.name: each for each in project.layers})}
    standard = standard_workloads()
    workloads = standard.mcu if project.target.board else standard.host
    works = standard.mcu_work if project.target.board else standard.host_work
    return {
        name: (
            f"{work.op.replace('{N}', 'N')}, {work.dtype}, {work.layout}",
            {n: workload_layer(project, n, each, work) for n, each in workloads.items()},
        )
        for name, work in works.items()
    }


def matching(kind: str, pattern: str | None, items: dict[str, T]) -> dict[str, T]:
    """The items whose names match a user's pattern, or all of them if there is none."""
    kept = {name: item for name, item in items.items() if fnmatchcase(name, pattern or "*")}
    if not kept:
        raise InputError(unknown(kind, pattern, items))
    return kept
