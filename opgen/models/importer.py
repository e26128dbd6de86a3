"""Checks each pool as a project file's entry: a layer, or a kernel where its shape is dynamic."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from opgen.errors import ArgumentError, InputError
from opgen.models.formats import survey_model
from opgen.models.names import LayerNames
from opgen.models.survey import Pool
from opgen.schema.catalog import builtin_catalog
from opgen.schema.project import Layer, Project, resolve_layer
from opgen.schema.project_file import LayerEntry
from opgen.status import Status


@dataclass
class Imported:
    """`kernels` has the pools of each operator, type and layout; `layers` each by its name."""

    model: Path
    target: str
    gaps: list[str]
    others: dict[str, int]
    kernels: dict[tuple[str, str, str], list[Pool]] = field(default_factory=dict)
    layers: dict[str, Pool] = field(default_factory=dict)

    @property
    def pools(self) -> list[Pool]:
        return [*self.layers.values(), *(pool for pools in self.kernels.values() for pool in pools)]


def import_model(path: Path, target: str = "portable", batch: int | None = None) -> Imported:
    """`batch` fixes the pools whose batch alone is dynamic."""
    catalog = builtin_catalog()
    project = Project(catalog, catalog.target(target))
    survey = survey_model(path)
    imported = Imported(path, target.lower(), survey.gaps, survey.others)
    names = LayerNames(project)
    for pool in survey.pools:
        with survey.node(pool.origin):
            _check_operator(project, pool)
            fixed = replace(pool, shape=(batch or 1, *pool.shape[1:]))
            if pool.shape[0] is None and not fixed.is_dynamic:
                hint = "Only the batch is dynamic: `opgen import --batch 1` makes this a layer."
                pool = fixed if batch else replace(pool, remarks=(*pool.remarks, hint))
            if pool.is_dynamic:
                _check_window(project, pool)
                pool = _warn_of_activation(project, pool)
                key = (pool.op, pool.dtype, pool.layout.value)
                imported.kernels.setdefault(key, []).append(pool)
            else:
                layer = _resolve(project, pool)
                imported.layers[names.claim(pool.name, layer)] = _compare_output(pool, layer)
    return imported


def _check_operator(project: Project, pool: Pool) -> None:
    operator = project.catalog.operators.get(pool.op)
    if operator is None:
        raise InputError(f"opgen pools over 1 to 3 axes, so it has no {pool.op}")
    if pool.dtype not in project.catalog.dtypes:
        raise InputError(f"opgen has no kernels for {pool.dtype}")
    if len(pool.shape) < operator.rank + 2:
        raise InputError(f"its input has {len(pool.shape)} axes, not {operator.rank + 2}")


def _resolve(project: Project, pool: Pool) -> Layer:
    keys: dict[str, Any] = {"op": pool.op, "dtype": pool.dtype, "layout": pool.layout.value}
    try:
        entry = LayerEntry(name="pool", shape=pool.shape, **keys, **pool.keys)  # type: ignore[arg-type]
    except ValidationError as error:
        raise InputError(f"its {error.errors()[0]['loc'][0]} is not valid") from None
    return resolve_layer(project.catalog, project.target, entry)


def _check_window(project: Project, pool: Pool) -> None:
    """Refuses a dynamic pool that no size would make valid."""
    shape = tuple(1 if size is None else size for size in pool.shape)
    keys = {key: 1 if value is None else value for key, value in pool.keys.items()}
    try:
        _resolve(project, replace(pool, shape=shape, keys=keys))
    except ArgumentError as error:
        if error.status not in (Status.EMPTY_OUTPUT, Status.BAD_SHAPE):
            raise


def _warn_of_activation(project: Project, pool: Pool) -> Pool:
    if "activation" not in pool.keys or project.catalog.operators[pool.op].ranges:
        return pool
    warning = (
        f"A float kernel takes no activation, though a layer does: clamp the kernel's output to "
        f"{pool.keys['activation']}."
    )
    return replace(pool, warnings=(*pool.warnings, warning))


def _compare_output(pool: Pool, layer: Layer) -> Pool:
    """LiteRT and ONNX Runtime work the shape out again, so a stale one is no reason to refuse."""
    computed = layer.geometry.shape(layer.variant.operator.outputs[0].plane)
    declared = pool.output_shape or computed
    if len(declared) == len(computed) and all(
        size in (None, ours) for size, ours in zip(declared, computed, strict=True)
    ):
        return pool
    warning = (
        f"The model gives the output the shape {list(declared)}, but the window gives "
        f"{list(computed)}, which is what the layer writes."
    )
    return replace(pool, warnings=(*pool.warnings, warning))
