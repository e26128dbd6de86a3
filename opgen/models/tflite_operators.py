"""The reader of each LiteRT operator that a compiled model may have."""

from opgen.base.errors import InputError
from opgen.graph.graph import Node
from opgen.models import tflite_copies, tflite_elementwise, tflite_readers
from opgen.models.tflite_operation import Operation, Reader

_IMPORTED = tflite_readers.READERS | {"FULLY_CONNECTED": tflite_readers.fully_connected}


def _reshape(operation: Operation) -> list[Node]:
    """Goes by the stored shape of the output, as TFLite Micro does."""
    source, output = operation.sources[0], operation.results[0]
    if (source.dtype, source.count) != (output.dtype, output.count):
        raise InputError(f"its input, {source}, does not fit its output, {output}")
    return [operation.view(source, output)]


def _as_imported(operation: Operation) -> list[Node]:
    """As `opgen import` reads it."""
    if (dtype := operation.sources[0].dtype) not in ("int8", "int16"):
        raise InputError(f"it is {dtype}; quantize the model to int8")
    if (found := _IMPORTED[operation.kind](operation)) is None:
        raise InputError("opgen reduces only axes that lie next to each other")
    keys = {"layout": found.layout.value, "shape": found.shape, **found.keys}
    return [operation.call(found.op, constants=found.constants, **keys)]


READERS: dict[str, Reader] = {
    **tflite_copies.READERS,
    **tflite_elementwise.READERS,
    **dict.fromkeys(_IMPORTED, _as_imported),
    **dict.fromkeys(("RESHAPE", "SQUEEZE", "EXPAND_DIMS"), _reshape),
}
