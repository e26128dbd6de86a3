"""The reader of each LiteRT operator that a compiled model may have."""

from opgen.errors import InputError
from opgen.graph.graph import Node
from opgen.models.tflite_operation import Operation, Reader


def _reshape(operation: Operation) -> list[Node]:
    """Goes by the stored shape of the output, as TFLite Micro does."""
    source, output = operation.sources[0], operation.results[0]
    if (source.dtype, source.count) != (output.dtype, output.count):
        raise InputError(f"its input, {source}, does not fit its output, {output}")
    return [operation.view(source, output)]


READERS: dict[str, Reader] = {
    **dict.fromkeys(("RESHAPE", "SQUEEZE", "EXPAND_DIMS"), _reshape),
}
