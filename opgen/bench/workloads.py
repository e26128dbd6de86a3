"""The standard layers of yaml/workloads.yaml."""

from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cache
from typing import Literal, TypeVar

from pydantic import Field

from opgen.base.errors import InputError, unknown
from opgen.base.resources import YAML_DIR
from opgen.bench.stream import STREAM_ZERO_POINT, stream_constants
from opgen.schema.document import Document, FileModel, Model
from opgen.schema.families.convolution import ConvolutionOperator
from opgen.schema.layer import Layer, resolve_layer
from opgen.schema.operators import Variant
from opgen.schema.project import Project
from opgen.schema.project_file import LayerEntry

T = TypeVar("T")

_MIDDLE_ZERO_POINT = 3


class Workload(Model):
    shape: tuple[int, ...]
    kernel_size: int | tuple[int, ...] = 1
    stride: int | tuple[int, ...] = 1
    padding: int | Literal["same", "valid"] = 0
    ceil_mode: bool = False
    depth_multiplier: int = 1
    out_channels: int = 1
    relu: bool = True
    # In place of the work's.
    op: str | None = None


class Work(Model):
    """`{N}` in `op` stands for a workload's rank. `layers` names other ones than the usual."""

    op: str
    dtype: str
    layout: str
    layers: str | None = None
    # Whether its layers read the constants from their caller's arrays.
    arrays: bool = False
    arguments: dict[str, int] = Field(default_factory=dict)


class Workloads(FileModel):
    mcu: dict[str, Workload]
    mcu_average: dict[str, Workload]
    mcu_mean: dict[str, Workload]
    mcu_depthwise: dict[str, Workload]
    mcu_convolution: dict[str, Workload]
    host: dict[str, Workload]
    host_average: dict[str, Workload]
    host_work: dict[str, Work]
    mcu_work: dict[str, Work]


@cache
def standard_workloads() -> Workloads:
    return Document.read(YAML_DIR / "workloads.yaml").parse(Workloads)


def workload_layer(project: Project, name: str, workload: Workload, work: Work) -> Layer:
    op = workload.op or work.op.replace("{N}", str(len(workload.shape) - 2))
    operator, constants = project.catalog.operators[op], None
    given = workload.model_dump(exclude_unset=True)
    keys = {key: value for key, value in given.items() if key in operator.shape_fields}
    if isinstance(operator, ConvolutionOperator):
        variant = Variant(operator, operator.dtypes[0], operator.layouts[0], None)
        weight = operator.extents(variant, workload.shape, keys).shape(operator.constants[0].plane)
        constants = stream_constants(op, weight)
        keys = {key: value for key, value in keys.items() if key in operator.shape_arguments}
        zero_point = STREAM_ZERO_POINT if workload.relu else _MIDDLE_ZERO_POINT
        keys |= {"input_zero_point": STREAM_ZERO_POINT, "output_zero_point": zero_point}
    keys |= {"op": op, "dtype": work.dtype, "layout": work.layout, **work.arguments}
    entry = LayerEntry(name=name.replace("-", "_"), shape=workload.shape, **keys)
    layer = resolve_layer(project.catalog, project.target, entry, constants=constants)
    return replace(layer, constants={}, samples=layer.constants) if work.arrays else layer


def layer_tables(project: Project) -> dict[str, tuple[str, dict[str, Layer]]]:
    """Each table's title and layers: the project's own, or else its target's standard ones."""
    if project.layers:
        return {"project": ("The project's layers", {each.name: each for each in project.layers})}
    standard = standard_workloads()
    usual = standard.mcu if project.target.board else standard.host
    works = standard.mcu_work if project.target.board else standard.host_work
    return {
        name: (
            f"{work.op.replace('{N}', 'N')}, {work.dtype}, {work.layout}"
            + ", on the caller's arrays" * work.arrays,
            {
                n: workload_layer(project, n, each, work)
                for n, each in (getattr(standard, work.layers) if work.layers else usual).items()
            },
        )
        for name, work in works.items()
    }


def matching(kind: str, pattern: str | None, items: dict[str, T]) -> dict[str, T]:
    """The items whose names match a user's pattern, or all of them if there is none."""
    kept = {name: item for name, item in items.items() if fnmatchcase(name, pattern or "*")}
    if not kept:
        raise InputError(unknown(kind, pattern, items))
    return kept
