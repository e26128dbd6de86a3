"""The `implementation` key of a project file: someone else's kernels, and what they support."""

from typing import Any

from pydantic import Field, StrictBool, StrictInt, field_validator, model_validator

from opgen.schema.document import Model
from opgen.schema.fields import Texts

ALIGNMENTS = (1, 2, 4, 8, 16, 32, 64)


def _pytorch(description: str) -> Any:
    """Something that PyTorch does, and so expected unless it is turned off."""
    return Field(True, description=description)


def _beyond(description: str) -> Any:
    """Something that only opgen promises, and so never expected unless it is turned on."""
    return Field(False, description=description)


class Supports(Model):
    """Each description is also the name of a rule in reports."""

    batches: StrictBool = _pytorch("several images")
    empty_batch: StrictBool = _pytorch("an empty batch")
    unequal_axes: StrictBool = _pytorch("a window that differs by axis")
    padding: StrictBool = _pytorch("padding")
    dilation: StrictBool = _pytorch("dilation")
    ceil_mode: StrictBool = _pytorch("rounding of the output size")
    activation: StrictBool = _pytorch("an activation range")
    counted_padding: StrictBool = _pytorch("an average that counts padding")
    uncounted_padding: StrictBool = _pytorch("an average that leaves padding out")
    divisor_override: StrictBool = _pytorch("a given divisor")
    depth_multiplier: StrictBool = _pytorch("a depth multiplier")
    groups: StrictBool = _pytorch("groups")
    broadcasting: StrictBool = _pytorch("a broadcast")
    per_channel_scales: StrictBool = _pytorch("a scale for each channel")
    per_channel_linear: StrictBool = _pytorch("a linear layer with a scale for each channel")
    lowest_weights: StrictBool = _pytorch("a weight of -128")
    no_bias: StrictBool = _pytorch("no bias")
    ties: StrictBool = _pytorch("ties")
    nan: StrictBool = _pytorch("NaN")
    infinities: StrictBool = _pytorch("infinities")
    subnormals: StrictBool = _pytorch("subnormals")
    signed_zeros: StrictBool = _pytorch("signed zeros")
    uncleared_outputs: StrictBool = _pytorch("an uncleared output")
    asymmetric_padding: StrictBool = _beyond("asymmetric padding")
    wide_padding: StrictBool = _beyond("padding beyond half the kernel")
    empty_windows: StrictBool = _beyond("a window with no element")
    huge_windows: StrictBool = _beyond("the 32-bit limits")
    huge_sums: StrictBool = _beyond("a sum that is scaled past 30 bits")
    unusual_quantization: StrictBool = _beyond("quantization that TFLite never has")
    stray_indices: StrictBool = _beyond("an index outside its window")
    bad_parameters: StrictBool = _beyond("a bad parameter")
    bad_indices: StrictBool = _beyond("an index outside the plane")
    null_pointers: StrictBool = _beyond("a null pointer")
    status_codes: StrictBool = _beyond("opgen's status codes")
    parts: StrictBool = _beyond("a call in parts")
    alignment: StrictInt = Field(1, description="The bytes to which tensors must be aligned.")
    max_size: StrictInt | None = Field(
        None, ge=1, description="The largest batch, channel count and length of an axis."
    )
    float_tolerance: StrictInt = Field(
        0, ge=0, le=2**24, description="The units in the last place by which an average may err."
    )
    integer_tolerance: StrictInt = Field(
        0, ge=0, le=1, description="1 if a quantized result may be off by 1."
    )

    @field_validator("alignment")
    @classmethod
    def _power_of_two(cls, alignment: int) -> int:
        if alignment not in ALIGNMENTS:
            raise ValueError(f"expected a power of two from 1 to 64, not {alignment}")
        return alignment

    @classmethod
    def features(cls) -> dict[str, str]:
        """Each key that is true or false, with its rule."""
        fields = cls.model_fields.items()
        return {key: str(field.description) for key, field in fields if field.annotation is bool}

    @property
    def missing(self) -> tuple[str, ...]:
        """The features that are off."""
        return tuple(name for name, value in vars(self).items() if value is False)

    @classmethod
    def everything(cls) -> "Supports":
        """What generated kernels support."""
        return cls.model_validate(dict.fromkeys(cls.features(), True))


class ImplementationEntry(Model):
    sources: Texts = Field((), description="C files, objects and libraries, the adapter included.")
    include: Texts = Field((), description="Folders of headers.")
    flags: Texts = Field((), description="Further flags for the compiler.")
    link_flags: Texts = Field((), description="Further flags for the linker.")
    python: str | None = Field(
        None, description="A file or module with a function for each operator, or FILE:FUNCTION."
    )
    executorch: StrictBool = Field(False, description="Whether to test the ExecuTorch runtime.")
    supports: Supports = Field(default_factory=lambda: Supports.model_validate({}))

    @model_validator(mode="after")
    def _one_kind(self) -> "ImplementationEntry":
        if len(self.kinds) > 1:
            raise ValueError(f"give only one of {' and '.join(self.kinds)}")
        return self

    @property
    def kinds(self) -> list[str]:
        return [key for key in ("sources", "python", "executorch") if getattr(self, key)]
