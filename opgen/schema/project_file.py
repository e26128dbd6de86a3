"""The keys of a project file, as people write them."""

import re
from typing import Annotated, Any, Literal, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    StrictBool,
    StrictInt,
    WithJsonSchema,
    model_validator,
)

from opgen.quantization.rounding import Rounding
from opgen.schema.document import FileModel, Model
from opgen.schema.fields import Texts, Word, Words, any_case, listed, lower, one_or_list
from opgen.schema.implementation import ImplementationEntry
from opgen.schema.imported import ImportRecord
from opgen.schema.runtimes import NodeOpName

MAX_NAME_LENGTH = 100

_IDENTIFIER = "[A-Za-z_][A-Za-z0-9_]*"


def _identifier(name: str) -> str:
    if not re.fullmatch(_IDENTIFIER, name):
        raise ValueError(
            f"{name[:80]!r} is not a C identifier: use ASCII letters, digits and _, "
            "and do not start with a digit"
        )
    if len(name) > MAX_NAME_LENGTH:
        raise ValueError(f"it is longer than the limit of {MAX_NAME_LENGTH} characters")
    return name


def _none_as_empty(value: object) -> object:
    return [] if value is None else value


_INTS = one_or_list({"type": "integer", "minimum": 1})
_PADS = one_or_list(
    {"anyOf": [one_or_list({"type": "integer", "minimum": 0}), any_case(["same", "valid"])]}
)

_IDENTIFIER_SCHEMA = {"type": "string", "pattern": f"^{_IDENTIFIER}$", "maxLength": MAX_NAME_LENGTH}

Identifier = Annotated[str, AfterValidator(_identifier), WithJsonSchema(_IDENTIFIER_SCHEMA)]
Optimize = Literal["speed", "size"]
BuildSystem = Literal["arduino", "esp-idf", "platformio", "zephyr"]

# opgen.shapes.geometry checks these, so that files and Python calls follow one rule.
PerAxis = Annotated[Any, WithJsonSchema({"anyOf": [*_INTS["anyOf"], {"type": "null"}]})]
OutputSize = Annotated[
    Any, WithJsonSchema(one_or_list({"type": ["integer", "null"], "minimum": 1}))
]
Padding = Annotated[Any, WithJsonSchema(_PADS)]
# The layer's type says which numbers will do.
Bound = Annotated[Any, WithJsonSchema({"type": "number"})]
# The operator says which values these may have.
Flag = Annotated[Any, WithJsonSchema({"enum": [True, False, 0, 1]})]
Int = Annotated[Any, WithJsonSchema({"type": "integer"})]
OptionalInt = Annotated[Any, WithJsonSchema({"type": ["integer", "null"]})]

# What a layer may give as keys of its own, and not only under `arguments`.
SHAPE_KEYS = (
    "kernel_size",
    "stride",
    "padding",
    "dilation",
    "ceil_mode",
    "output_size",
    "out_channels",
    "groups",
    "depth_multiplier",
    "per_tensor",
    "shapes",
)
SCALAR_KEYS = (
    "count_include_pad",
    "divisor_override",
    "input_zero_point",
    "output_zero_point",
    "multiplier",
    "shift",
)

_LAYOUT = "An operator that has only one layout takes that by default."


class KernelEntry(Model):
    op: Word = Field(description="The operator; `opgen list` shows them.")
    dtype: Words = ("float32",)
    layout: Words = Field(("channels_first",), description=_LAYOUT)
    index: Words | None = Field(None, description="int64, int32 or offset8.")


class LayerEntry(Model):
    name: Identifier = Field(description="The function is <prefix>_<name>.")
    op: Word = Field(description="The operator; `opgen list` shows them.")
    dtype: Word = "float32"
    layout: Word = Field("channels_first", description=_LAYOUT)
    index: Word | None = Field(None, description="int64, int32 or offset8.")
    shape: tuple[StrictInt, ...] = Field(description="The forward input, in N, C, spatial order.")
    kernel_size: PerAxis = Field(None, description="An int, or one for each axis.")
    stride: PerAxis = Field(None, description="An int, or one for each axis. Default: kernel_size.")
    padding: Padding = Field(
        0, description="An int, one or a [before, after] pair for each axis, same or valid."
    )
    dilation: PerAxis = Field(1, description="An int, or one for each axis.")
    ceil_mode: StrictBool = Field(False, description="Whether to round the output size up.")
    output_size: OutputSize = Field(None, description="Of adaptive pooling and of unpooling.")
    out_channels: Int = Field(None, description="Of a convolution that has no `constants`.")
    groups: Int = Field(1, description="Of a convolution that has no `constants`.")
    depth_multiplier: Int = Field(1, description="Of a depthwise one that has no `constants`.")
    per_tensor: StrictBool = Field(
        False, description="Whether the caller passes one multiplier and shift for all."
    )
    shapes: dict[str, tuple[StrictInt, ...]] = Field(
        {}, description="Of an elementwise operator's further tensors, by name. Default: shape."
    )
    count_include_pad: Flag = Field(True, description="Whether an average counts the padding.")
    divisor_override: OptionalInt = Field(None, description="What an average divides by; not 0.")
    input_zero_point: Int = Field(None, description="Of a mean or a convolution.")
    output_zero_point: Int = Field(None, description="Of a mean or a convolution.")
    multiplier: Int = Field(None, description="With shift, a mean's input scale / output scale.")
    shift: Int = Field(None, description="That ratio is multiplier * 2^(shift - 31).")
    activation: tuple[Bound, ...] | None = Field(
        None, min_length=2, max_length=2, description="[min, max] of a quantized or float32 layer."
    )
    constants: str | None = Field(
        None, description="A convolution's .npz file, relative to this file."
    )
    in_place: StrictBool = Field(False, description="Whether `output` may be `input`.")
    node: StrictInt | None = Field(
        None, ge=0, description="The operator's index in the model that the layer came from."
    )
    node_op: NodeOpName | None = Field(
        None, description="That node's operator in TFLite, where the layer could stand for two."
    )
    arguments: dict[str, Any] = Field({}, description="Any scalars of the operator, by name.")


class ModelEntry(Model):
    name: Identifier | None = Field(
        None, description="Its functions start with <prefix>_<name>. Default: the file's stem."
    )
    file: str = Field(
        min_length=1, description="A quantized .tflite or .pte, relative to this file."
    )
    passes: StrictBool = Field(True, description="false compiles each node as the file has it.")
    flash_budget: StrictInt | None = Field(None, ge=0, description="In place of the project's.")


class ProjectFile(FileModel):
    prefix: Identifier = Field("opgen", description="Of every symbol, macro and file name.")
    target: Word = Field("portable", description="`opgen list` shows the targets.")
    optimize: Annotated[
        Optimize, BeforeValidator(lower), WithJsonSchema(any_case(get_args(Optimize)))
    ] = Field("speed", description="size leaves out the fast paths.")
    flash_budget: StrictInt | None = Field(
        None, ge=0, description="The most bytes of flash that each model may spend on speed."
    )
    rounding: Annotated[
        Rounding, BeforeValidator(lower), WithJsonSchema(any_case(get_args(Rounding)))
    ] = Field("double", description="single is for firmware built with TFLITE_SINGLE_ROUNDING.")
    parts: StrictBool | None = Field(
        None, description="Whether to add the _part entry points for threads."
    )
    runtime: Literal["tflite_micro", "cmsis_nn", "executorch"] | None = Field(
        None, description="The same as setting that key. A model then gives layers and glue."
    )
    executorch: StrictBool = Field(False, description="Whether to add the glue for ExecuTorch.")
    tflite_micro: StrictBool = Field(
        False, description="Whether to add registrations for TFLite Micro."
    )
    cmsis_nn: StrictBool = Field(
        False, description="Whether to add replacements for CMSIS-NN's functions."
    )
    strict: StrictBool = Field(
        False, description="With any of those three, whether a node without a layer is an error."
    )
    self_test: StrictBool = Field(
        False, description="Whether to add functions that check and time each layer on the device."
    )
    build_systems: Annotated[
        tuple[Annotated[BuildSystem, BeforeValidator(lower)], ...],
        BeforeValidator(listed),
        WithJsonSchema(one_or_list(any_case(get_args(BuildSystem)))),
    ] = Field((), description="Further build systems to write files for, beside CMake and Make.")
    packs: Texts = Field((), description="Folders of further operators and targets. They run code.")
    implementation: ImplementationEntry | None = Field(
        None, description="Someone else's kernels, for `opgen test` to check."
    )
    imported: ImportRecord | None = Field(None, description="`opgen import` keeps this record.")
    kernels: Annotated[tuple[KernelEntry, ...], BeforeValidator(_none_as_empty)] = ()
    layers: Annotated[tuple[LayerEntry, ...], BeforeValidator(_none_as_empty)] = ()
    models: Annotated[tuple[ModelEntry, ...], BeforeValidator(_none_as_empty)] = ()

    @model_validator(mode="before")
    @classmethod
    def _set_runtime(cls, data: Any) -> Any:
        if (runtime := data.get("runtime")) not in ("tflite_micro", "cmsis_nn", "executorch"):
            return data
        if data.get(runtime) is False:
            raise ValueError(f"it has both `runtime: {runtime}` and `{runtime}: false`")
        return {runtime: True} | data
