"""Makes each candidate a project file's entry: a layer, or a kernel where its shape is dynamic."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

from opgen.models.checks import check_dynamic, checked_operator, compared_with_model, layer_of
from opgen.models.formats import survey_model
from opgen.models.kinds import PRODUCTS, Kind
from opgen.models.names import LayerNames
from opgen.models.runtimes import gains_nothing, idle_runtimes, on_the_models_arrays, with_serving
from opgen.models.settings import Settings
from opgen.models.survey import Candidate, Gap, NoOperatorError
from opgen.schema.layer import Layer
from opgen.schema.operators import Operator

_NO_FOLDER = "its constants need a file beside the project, so give -o a file's name"
_NO_KERNEL = "its sizes vary, and opgen has it only as a layer"


@dataclass
class Imported:
    """`kernels` has the nodes of each operator, type and layout; `layers` each by its name.

    `unwanted` counts the nodes of the kinds that were not asked for. `files` are the model and the
    data files that it was read from.
    """

    model: Path
    files: list[Path]
    settings: Settings
    gaps: list[Gap]
    others: dict[str, int]
    rest: dict[str, int]
    unwanted: dict[str, int]
    kernels: dict[tuple[str, str, str], list[Candidate]] = field(default_factory=dict)
    layers: dict[str, Candidate] = field(default_factory=dict)
    # Those that the project is for, but that would call none of its functions.
    idle_runtimes: list[str] = field(default_factory=list)

    @property
    def nodes(self) -> list[Candidate]:
        return [*self.layers.values(), *(node for nodes in self.kernels.values() for node in nodes)]

    @property
    def warnings(self) -> list[str]:
        differences = [
            f"{node.place.origin}: {text}"
            for node in self.nodes
            for text in node.conflicts + node.warnings
        ]
        return [*dict.fromkeys(gap.text for gap in self.gaps), *differences]


def import_model(
    path: Path,
    settings: Settings,
    batch: int | None = None,
    kinds: Collection[Kind] = tuple(Kind),
    *,
    can_store_constants: bool = True,
    leaves_slow_layers: bool = True,
) -> Imported:
    """`batch` is that of the model's inputs."""
    project = settings.project
    survey = survey_model(path, batch, bool(project.runtimes))
    unwanted = Counter(str(c.place.kind) for c in survey.candidates if c.place.kind not in kinds)
    files = [path, *survey.data_files]
    imported = Imported(path, files, settings, [], survey.others, survey.rest, unwanted)
    layers: list[tuple[Candidate, Layer]] = []
    for found in (c for c in survey.candidates if c.place.kind in kinds):
        with survey.node(found.place):
            operator = checked_operator(project, found)
            node = _with_batch(found if operator.has_kernel else _as_stored(found, batch), batch)
            if node.is_dynamic and not operator.has_kernel:
                raise NoOperatorError(_NO_KERNEL)
            if project.routes and node.place.kind in PRODUCTS:
                node = on_the_models_arrays(project, node)
            if node.is_dynamic:
                check_dynamic(project, node)
                key = (node.op, node.dtype, node.layout.value)
                imported.kernels.setdefault(key, []).append(_warn_of_activation(node, operator))
            elif node.constants and not can_store_constants:
                raise NoOperatorError(_NO_FOLDER)
            else:
                layer = layer_of(project, node)
                node = compared_with_model(node, operator, layer, survey.has_binding_sizes)
                if leaves_slow_layers and gains_nothing(project, layer):
                    raise NoOperatorError("the stock kernel is as fast")
                layers.append(with_serving(project, node, layer))
    imported.gaps = [gap for gap in survey.gaps if gap.kind in (None, *kinds)]
    imported.layers = _named(layers, LayerNames(project, [layer for _, layer in layers]))
    imported.idle_runtimes = idle_runtimes(
        project, [layer for _, layer in layers], imported.kernels
    )
    return imported


def _named(layers: list[tuple[Candidate, Layer]], names: LayerNames) -> dict[str, Candidate]:
    """Max pools choose first and products last, so that importing more renames no layer."""
    turn: dict[Kind | None, int] = {Kind.MAX_POOL: -1, **dict.fromkeys(PRODUCTS, 1)}
    turns = sorted(layers, key=lambda pair: turn.get(pair[0].place.kind, 0))
    claimed = {layer: names.claim(node.place, layer) for node, layer in turns}
    return {claimed[layer]: node for node, layer in layers}


def _with_batch(node: Candidate, batch: int | None) -> Candidate:
    """The readers have followed `batch` through the model as far as they could."""
    source = node.tensors["self"].reshaped(lambda sizes: (batch or 1, *sizes[1:]))
    fixed = replace(node, tensors={**node.tensors, "self": source})
    if node.shape[0] is not None or fixed.is_dynamic:
        return node
    if batch is None:
        return node.with_remark(
            "Only the batch is dynamic: `opgen import --batch 1` makes this a layer."
        )
    return fixed.with_warning(
        f"The model does not say that this node's batch is that of its inputs. The layer takes "
        f"it to be {batch}."
    )


def _as_stored(node: Candidate, batch: int | None) -> Candidate:
    """Of an operator that has no kernel: its stored batch, unless the user gives one."""
    source = node.tensors["self"]
    if batch or node.shape[0] is not None or not source.recorded:
        return node
    stored = replace(source, sizes=(source.recorded[0], *node.shape[1:]))
    remark = "The batch is dynamic, and the layer has the stored one. `--batch` gives another."
    return replace(node, tensors={**node.tensors, "self": stored}).with_remark(remark)


def _warn_of_activation(node: Candidate, operator: Operator) -> Candidate:
    if "activation" not in node.keys or "activation" in operator.ranges:
        return node
    return node.with_warning(
        f"A float kernel takes no activation, though a layer does: clamp the kernel's output to "
        f"{node.keys['activation']}."
    )
