"""A target's YAML file: what its CPU has, and how to build for it."""

from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from opgen.schema.document import FileModel, Model


class Capability(StrEnum):
    """What planning may ask of a target. docs/packs.md says what each one does."""

    SMALL_STACK = "small_stack"
    REGISTER_SCALARS = "register_scalars"
    COSTLY_LOOPS = "costly_loops"
    COSTLY_LOADS = "costly_loads"
    NO_CACHE = "no_cache"
    SCRATCH_ROWS = "scratch_rows"


class Vectors(Model):
    template: str = Field(description="The template that defines the vector primitives.")
    bytes: int = Field(gt=0, description="The size of one vector.")
    half_template: str | None = Field(
        None, description="The same at half the size, for tensors that would leave lanes empty."
    )
    template_64bit: str | None = Field(None, description="In place of both, for float64 and int64.")
    gathers: str | None = Field(None, description="The primitives of float32 lanes that lie apart.")
    neighbours: str | None = Field(None, description="The template that moves lanes along a row.")
    dtypes: tuple[str, ...] = Field(description="The types whose values it can pool.")
    index_dtypes: tuple[str, ...] = Field(
        (), description="The types that it can pool with indices, in lanes of at least 32 bits."
    )
    average_dtypes: tuple[str, ...] = Field((), description="The floats that it can average.")
    strides: tuple[int, ...] = Field((), description="The strides above 1 that it can load.")
    spreads: bool = Field(False, description="Whether it has the primitives of a backward.")
    adds_widened: bool = Field(
        False, description="Whether a backward should add 16-bit floats in its whole vectors."
    )
    largest_offset: int | None = Field(
        None,
        ge=0,
        description="The most elements that a load can add to its pointer, if few.",
    )


class Products(Model):
    """How a microcontroller multiplies, from which its depthwise layers are tuned."""

    instructions: Literal["plain", "dsp", "helium"] = Field(
        "plain", description="The last two are Arm's, and need the target's `vectors` to match."
    )
    registers: int = Field(ge=8, description="The general registers that a function can fill.")
    byte_reach: int = Field(ge=0, description="The largest offset of a signed byte's load.")
    high_word: bool = Field(True, description="Whether one instruction gives a product's top half.")
    accumulates: bool = Field(False, description="Whether one instruction multiplies and adds.")


class Sums(Model):
    """How the sums of quantized averages and means are packed into lanes."""

    template: str = Field(description="The template that defines the primitives of sums.")
    lanes: dict[str, Annotated[int, Field(ge=2)]] = Field(description="For each type that it adds.")
    vectors: int = Field(1, ge=1, description="How many vectors of sums its registers hold.")
    largest_offset: int = Field(
        2**31 - 1, ge=0, description="The most elements that a load can add to its pointer."
    )
    loads_pairs: bool = Field(False, description="Whether it can load every other element.")
    adds_pairs: bool = Field(False, description="Whether it can add every other element to a sum.")
    gathers: bool = Field(False, description="Whether it can load elements at any stride.")
    in_words: bool = Field(
        False, description="Whether a vector is a plain word, which must be aligned to be loaded."
    )


class CrossCompiler(Model):
    programs: tuple[str, ...] = Field(min_length=1, description="The first on the PATH is used.")
    flags: tuple[str, ...] = ()
    packages: tuple[str, ...] = Field(
        min_length=1, description="The Debian packages of the compiler, linker and C library."
    )


class Emulator(Model):
    """How to build a Linux program for the target on another CPU, and run it there."""

    command: tuple[str, ...] = Field(min_length=1, description="The program's path is added.")
    package: str = Field(description="The Debian package of that command.")
    compilers: dict[str, CrossCompiler] = Field(
        min_length=1, description="By their names for `--compiler`. The first is the default."
    )


class Target(FileModel):
    name: str = Field(pattern=r"^[a-z][a-z0-9_.+-]*$")
    summary: str
    architecture: str | None = Field(None, description="As `uname -m` says it on Linux.")
    cpu_features: tuple[str, ...] = Field((), description="As NumPy names them.")
    flags: tuple[str, ...] = ()
    required_macros: tuple[str, ...] = Field(
        (), description="What the compiler defines when it has the flags."
    )
    pointer_bits: int = Field(64, ge=16, le=64)
    native_floats: tuple[str, ...] = Field(
        ("float32", "float64"), description="The others are compared as ordered integers."
    )
    multicore: bool = Field(False, description="Whether `parts` is on by default.")
    capabilities: frozenset[Capability] = frozenset()
    scratch_bytes: int = Field(0, ge=0, description="The stack that `scratch_rows` may take.")
    divides: bool = Field(True, description="Whether it has an instruction for division.")
    offset_registers: int = Field(
        0, ge=0, description="The registers to spend on offsets, where loads cannot hold them."
    )
    unroll_taps: int = Field(9, ge=0, description="The largest window to write out tap by tap.")
    vectors: Vectors | None = None
    products: Products | None = None
    sums: Sums | None = None
    costs: Literal["dsp", "helium", "thumb1", "thumb2", "rv32"] | None = Field(
        None, description="The kind of core whose figures estimate its instructions and flash."
    )
    emulator: Emulator | None = None
    board: str | None = Field(None, description="The emulated board that runs its code.")

    @model_validator(mode="after")
    def _check_capabilities(self) -> Self:
        if Capability.SCRATCH_ROWS in self.capabilities and not self.scratch_bytes:
            raise ValueError("the capability scratch_rows needs scratch_bytes")
        if self.products and self.products.instructions != "plain" and not self.vectors:
            raise ValueError(
                f"products with {self.products.instructions} instructions need vectors"
            )
        return self
