"""Holds a candidate to its operator's schema, and its layer to the model's own tensors."""

from dataclasses import replace

from pydantic import ValidationError

from opgen.base.errors import ArgumentError, InputError
from opgen.base.status import Status
from opgen.models.survey import Candidate, NoOperatorError
from opgen.models.tensors import ModelTensor, Sizes
from opgen.schema.arguments import choose_dtype, choose_index
from opgen.schema.layer import Layer, resolve_layer
from opgen.schema.operators import Operator, Variant
from opgen.schema.project import Project
from opgen.schema.project_file import LayerEntry
from opgen.schema.tensors import Tensor


def checked_operator(project: Project, candidate: Candidate) -> Operator:
    """The candidate's operator, if that takes its tensors' types and its number of axes."""
    operator = project.catalog.operators.get(candidate.op)
    if operator is None:
        raise NoOperatorError(f"opgen pools over 1 to 3 axes, so it has no {candidate.op}")
    if not operator.is_built_in:
        raise NoOperatorError(
            f"a pack has its own {operator.name}, which may compute something else"
        )
    if candidate.dtype not in project.catalog.dtypes:
        raise NoOperatorError(f"opgen has no kernels for {candidate.dtype}")
    if candidate.dtype not in (names := [dtype.name for dtype in operator.dtypes]):
        raise NoOperatorError(
            f"it is {candidate.dtype}, and {operator.name} takes {', '.join(names)}"
        )
    if len(candidate.shape) < operator.rank + 2:
        raise InputError(f"its input has {len(candidate.shape)} axes, not {operator.rank + 2}")
    dtype, index = choose_dtype(operator, candidate.dtype), choose_index(operator, None)
    variant = Variant(operator, dtype, candidate.layout, index)
    for tensor, found in _paired(operator, candidate):
        if found.dtype not in (None, wanted := variant.dtype_of(tensor).name):
            raise InputError(f"its {tensor.c_name} is {found.dtype}, and opgen's would be {wanted}")
    return operator


def layer_of(project: Project, candidate: Candidate) -> Layer:
    """By the rules of a project file, so that what is written can be read again."""
    keys = {"op": candidate.op, "dtype": candidate.dtype, "layout": candidate.layout.value}
    try:
        entry = LayerEntry.model_validate(
            {"name": "layer", "shape": candidate.shape, **keys, **candidate.keys}
        )
    except ValidationError as error:
        raise InputError(f"its {error.errors()[0]['loc'][0]} is not valid") from None
    return resolve_layer(project.catalog, project.target, entry, constants=candidate.constants)


def check_dynamic(project: Project, candidate: Candidate) -> None:
    """Refuses a dynamic candidate that no size would make valid."""
    source = candidate.tensors["self"].reshaped(lambda s: [1 if n is None else n for n in s])
    keys = {key: 1 if value is None else value for key, value in candidate.keys.items()}
    try:
        layer_of(
            project, replace(candidate, tensors={**candidate.tensors, "self": source}, keys=keys)
        )
    except ArgumentError as error:
        if error.status not in (Status.EMPTY_OUTPUT, Status.BAD_SHAPE):
            raise


def compared_with_model(
    candidate: Candidate, operator: Operator, layer: Layer, is_binding: bool
) -> Candidate:
    """Refuses a layer that would not fit a tensor of the model.

    Sizes that are not binding give only a conflict, as ONNX Runtime works them out again.
    """
    for tensor, found in _paired(operator, candidate):
        ours = layer.geometry.shape(tensor.plane)
        theirs = next((s for s in (found.recorded, found.sizes) if not _agree(s, ours)), None)
        if theirs is not None:
            source = "the nodes before it give" if tensor is operator.source else "the window gives"
            sizes = f"the shape {list(theirs)}, but {source} {list(ours)}".replace("None", "?")
            if is_binding:
                raise InputError(f"the model gives the {tensor.c_name} {sizes}")
            candidate = candidate.with_conflict(
                f"The model gives the {tensor.c_name} {sizes}, which is what the layer "
                f"{'writes' if tensor.is_output else 'reads'}."
            )
    return candidate


def _paired(operator: Operator, candidate: Candidate) -> list[tuple[Tensor, ModelTensor]]:
    """Each tensor of the schema with the model's. A constant may be optional, or derived."""
    found = candidate.tensors
    return [(t, found[t.name]) for t in operator.tensors if t.name in found or not t.is_constant]


def _agree(theirs: Sizes | None, ours: tuple[int, ...]) -> bool:
    return theirs is None or (
        len(theirs) == len(ours) and all(a in (None, b) for a, b in zip(theirs, ours, strict=True))
    )
