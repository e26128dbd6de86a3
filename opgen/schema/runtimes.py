"""yaml/nodes.yaml: the nodes that opgen can serve, and how each route hands them over."""

from typing import TYPE_CHECKING, Literal, get_args

from pydantic import Field

from opgen.base.resources import YAML_DIR
from opgen.schema.document import Document, FileModel, Model

# Each is a key of a project file.
Runtime = Literal["tflite_micro", "cmsis_nn"]

Route = Literal[Runtime, "executorch"]

RUNTIMES: tuple[Runtime, ...] = get_args(Runtime)
NODE_DTYPES = ("int8", "int16", "float32", "uint8")


Fields = dict[str, str | tuple[str, str]]


class Reading(Model):
    """How the glue describes a node: what it `needs` to hold, and the description's `fields`."""

    # Other nodes are the stock kernel's own: they are not counted, and `strict` allows them.
    only_if: str | None = None
    # In its place, in a library that has only depthwise layers for the operator.
    only_if_depthwise: str | None = None
    needs: tuple[str, ...] = ()
    fields: Fields = Field(default={})
    # tflite_micro: the types of the constants after the first input.
    constants: tuple[str, ...] = ()
    # tflite_micro: the type of `options`, and how far scales may differ that must be the same.
    options: str | None = None
    tolerance: float = 0.0
    # cmsis_nn: the function's own, and where the node's arrays are besides `input` and `output`.
    parameters: str = ""
    arrays: dict[str, str] = Field(default={})


class MicroOp(Model):
    method: str  # the resolver's
    reading: Reading
    # The function in reference_ops that does a node again if its output has a NaN or an infinity.
    float_reference: str | None = None
    # Whether older versions work out its integers in another way.
    needs_may_2023: bool = False


class CmsisOp(Model):
    functions: dict[str, str]  # by the element type
    reading: Reading
    # Whether its context may hold each channel's bias plus what the input's zero point adds.
    may_get_sums: bool = False
    # Older versions lack it, so it is replaced only for a layer that has a scale for each channel.
    needs_scales_by_channel: bool = False
    # A call that has no layer may then be for another kind of node, so it is not counted.
    has_other_callers: bool = False
    # A parameter, and how older versions declare it.
    older_parameter: tuple[str, str] | None = None


class NodeOp(Model):
    name: str
    operators: tuple[str, ...]  # opgen's that compute it, without their rank
    form: Literal["window", "reduction", "linear", "elementwise"] = "window"
    dtypes: tuple[str, ...] = ("int8", "int16", "float32")
    dilates: bool = False
    scaling: Literal["kept", "by_tensor", "by_channel", "sum", "converted"] = "kept"
    # A layer's constants in the fingerprint, each with the node's axis of output channels.
    constants: dict[str, int] = Field(default={})
    # A depthwise layer with other input channels is offered only if its `node_op` says so.
    usual_channels: int | None = None
    takes_kernels: bool = True
    tflite_micro: MicroOp | None = None
    cmsis_nn: tuple[CmsisOp, ...] = ()
    executorch: tuple[str, ...] = ()  # the input's types in the Cortex-M backend
    # The instructions with which the stock kernel gives other bits, and so keeps its nodes.
    unlike_with: str | None = None


class GlueCosts(Model):
    bytes: int
    operator_bytes: int
    layer_bytes: int
    probe_bytes: int = 0
    instructions: int


class NodesFile(FileModel):
    nodes: tuple[NodeOp, ...]
    cmsis_nn_fields: dict[str, Fields]
    glue_costs: dict[Route, GlueCosts]
    kernel_arguments: dict[str, str]
    probed_function: str
    signs_of_cmsis_nn: tuple[str, ...]
    esp32_targets: tuple[str, ...]


NODE_FACTS = Document.read(YAML_DIR / "nodes.yaml").parse(NodesFile)
NODE_OPS = NODE_FACTS.nodes

if TYPE_CHECKING:
    NodeOpName = str
else:
    NodeOpName = Literal[tuple(op.name for op in NODE_OPS if op.tflite_micro)]
