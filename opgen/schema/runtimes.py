"""yaml/nodes.yaml: the nodes of TFLite Micro that opgen can serve, and CMSIS-NN's functions."""

from typing import TYPE_CHECKING, Literal, get_args

from pydantic import Field

from opgen.base.resources import YAML_DIR
from opgen.schema.document import Document, FileModel, Model

# Each is a key of a project file.
Runtime = Literal["tflite_micro", "cmsis_nn"]

RUNTIMES: tuple[Runtime, ...] = get_args(Runtime)
NODE_DTYPES = ("int8", "int16", "float32")


class Reading(Model):
    """How the glue describes a node: what it `needs` to hold, and the description's `fields`."""

    # Other nodes are the stock kernel's own: they are not counted, and `strict` allows them.
    only_if: str | None = None
    needs: tuple[str, ...] = ()
    fields: dict[str, str | tuple[str, str]] = Field(default={})
    # tflite_micro: the types of the inputs after the first. cmsis_nn: the node's constants.
    constants: tuple[str, ...] = ()
    # tflite_micro: the type of `options`, and how far scales may differ that must be the same.
    options: str | None = None
    tolerance: float = 0.0
    # cmsis_nn: the function's own.
    parameters: str = ""


class MicroOp(Model):
    method: str  # the resolver's
    reading: Reading
    # The function in reference_ops that does a node again if its output has a NaN or an infinity.
    float_reference: str | None = None
    # Whether older versions work out its integers in another way.
    needs_may_2023: bool = False


class CmsisOp(Model):
    functions: dict[str, str] = Field(default={})  # by the element type
    reading: Reading = Reading()


class NodeOp(Model):
    name: str
    operators: tuple[str, ...]  # opgen's that compute it, without their rank
    form: Literal["window", "reduction"] = "window"
    dilates: bool = False
    scaling: Literal["kept", "by_tensor", "by_channel"] = "kept"
    # A layer's constants in the fingerprint, each with the node's axis of output channels.
    constants: dict[str, int] = Field(default={})
    # A layer with other input channels is offered only if its `node_op` says so.
    usual_channels: int | None = None
    takes_kernels: bool = True
    tflite_micro: MicroOp
    cmsis_nn: CmsisOp = CmsisOp()


class NodesFile(FileModel):
    nodes: tuple[NodeOp, ...]
    kernel_arguments: dict[str, str]
    probed_function: str
    signs_of_cmsis_nn: tuple[str, ...]
    esp32_targets: tuple[str, ...]


NODE_FACTS = Document.read(YAML_DIR / "nodes.yaml").parse(NodesFile)
NODE_OPS = NODE_FACTS.nodes

if TYPE_CHECKING:
    NodeOpName = str
else:
    NodeOpName = Literal[tuple(op.name for op in NODE_OPS)]
