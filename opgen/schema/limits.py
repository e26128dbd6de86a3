"""The largest model, and the largest layer whose result the reference is asked for."""

from opgen.schema.layer import Layer
from opgen.schema.project import Project

# A run takes about 55 bytes for each, in copies of the tensors and 64-bit random values.
MOST_ELEMENTS = 2**26
# The reference takes about a minute for so many, and a layer has several cases.
MOST_READS = 2**32

# Of a model that is compiled. A constant counts once as it is stored, and again in each node.
MOST_MODEL_BYTES = 32 * 2**20
MOST_CONSTANT_BYTES = 4 * MOST_MODEL_BYTES
MOST_NODES = 2000


def require_checkable(project: Project, layer: Layer, purpose: str = "to test") -> None:
    extents, operator = layer.extents, layer.variant.operator
    planes = {tensor.plane for tensor in operator.tensors if not tensor.is_constant}
    elements = sum(map(extents.count, planes))
    follows_indices = any(tensor.role == "indices" for tensor in operator.inputs)
    reads = 0 if follows_indices else extents.reads - extents.count(operator.source.plane)
    for what, count, limit in (
        ("its input and output have", elements, MOST_ELEMENTS),
        ("its windows cover", reads, MOST_READS),
    ):
        if count > limit:
            raise project.error(
                layer.line,
                f"layer {layer.name!r} is too large {purpose}: {what} {count:,} elements, "
                f"and the limit is {limit:,}",
            )
