"""Public libraries that opgen has a complete adapter for, and a project that tests each."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from opgen.emit.render import render
from opgen.plan.function import Function, plan_function
from opgen.plan.library import Library
from opgen.schema.operators import Variant
from opgen.schema.project import Project
from opgen.schema.types import Layout


@dataclass(frozen=True)
class Kernel:
    """A function of the library. It serves `operators`, where {} is the rank, for one type.

    `sources` are patterns from the library's root. `supports` is what it adds to the library's.
    """

    name: str
    operators: tuple[str, ...]
    dtype: str
    sources: tuple[str, ...] = ()
    supports: Mapping[str, Any] = field(default_factory=dict)
    flags: tuple[str, ...] = ()


@dataclass(frozen=True)
class Ready:
    """`root` is the folder that a clone gets, or None for a Python package."""

    name: str
    root: str | None
    kernels: tuple[Kernel, ...]
    supports: Mapping[str, Any]
    include: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    single_rounding_flag: str | None = None

    @property
    def suffix(self) -> str:
        return ".c" if self.root else ".py"

    def as_in(self, root: Path) -> "Ready":
        """Only the kernels and sources of the release at `root`, if one is there."""
        headers = [path for folder in self.include for path in (root / folder).glob("*.h")]
        declared = b"".join(path.read_bytes() for path in headers)
        kernels = tuple(
            replace(kernel, sources=tuple(s for s in kernel.sources if any(root.glob(s))))
            for kernel in self.kernels
            if kernel.name.encode() in declared
        )
        return replace(self, kernels=kernels or self.kernels)

    def kernel_for(self, variant: Variant) -> Kernel | None:
        """The C libraries take channels-last tensors, with one or two spatial axes."""
        operator = variant.operator.unclamped or variant.operator
        is_planar = operator.rank > 0 and variant.layout is not Layout.CHANNELS_LAST
        if self.root and (operator.rank > 2 or is_planar):
            return None
        if variant.result_dtype != variant.dtype:
            return None
        for kernel in self.kernels:
            names = [name.format(operator.rank) for name in kernel.operators]
            if operator.name in names and variant.dtype.name == kernel.dtype:
                return kernel
        return None

    def serving(self, function: Function) -> Kernel | None:
        has_one_scale = function.layer and function.layer.extents.arguments().get("per_tensor")
        return None if function.in_place or has_one_scale else self.kernel_for(function.variant)

    @staticmethod
    def general(function: Function) -> Function:
        """The same, with its shape as an argument."""
        return plan_function(function.project, function.variant)


_MAX = ("quantized_max_pool{}d", "max_pool{}d")
_AVERAGE = ("quantized_avg_pool{}d",)
_DEPTHWISE = ("quantized_depthwise_conv{}d",)
_CONVOLUTION = ("quantized_conv{}d",)
_LINEAR = ("quantized_linear",)
_SOFTMAX = ("quantized_softmax",)
# What TFLite's SAME padding asks of a kernel.
_LIKE_TFLITE = {"empty_batch": False, "asymmetric_padding": True, "wide_padding": True}

_POOLS = "Source/PoolingFunctions/arm_"
_SUPPORT = "Source/NNSupportFunctions/arm_"
_CONVOLUTIONS = "Source/ConvolutionFunctions/arm_"
_CMSIS_FLOATS = {"nan": False, "infinities": False, "subnormals": False}
_CMSIS_PRODUCTS = (
    f"{_CONVOLUTIONS}convolve*_s8*.c",
    f"{_CONVOLUTIONS}nn_mat_mult_kernel*_s8_s16.c",
    f"{_CONVOLUTIONS}nn_mat_mult_s8.c",
    f"{_SUPPORT}nn_mat_mul_core_*_s8.c",
    f"{_SUPPORT}nn_mat_mult_nt_t_s8.c",
    f"{_SUPPORT}*_with_offset.c",
)
_CMSIS_NN = Ready(
    "cmsis-nn",
    root="CMSIS-NN",
    include=("Include",),
    supports={**_LIKE_TFLITE, "dilation": False},
    single_rounding_flag="-DCMSIS_NN_USE_SINGLE_ROUNDING",
    kernels=(
        Kernel("arm_max_pool_s8", _MAX, "int8", (f"{_POOLS}max_pool_s8.c",)),
        Kernel("arm_max_pool_s16", _MAX, "int16", (f"{_POOLS}max_pool_s16.c",)),
        Kernel(
            "arm_max_pool_f32",
            ("max_pool{}d",),
            "float32",
            (f"{_POOLS}max_pool_f32.c", f"{_SUPPORT}nn_maxpool1d_f32.c"),
            _CMSIS_FLOATS,
            ("-DARM_NN_ENABLE_F32=1",),
        ),
        Kernel("arm_avgpool_s8", _AVERAGE, "int8", (f"{_POOLS}avgpool*_s8.c",)),
        Kernel("arm_avgpool_s16", _AVERAGE, "int16", (f"{_POOLS}avgpool*_s16.c",)),
        Kernel(
            "arm_avg_pool_f32",
            ("avg_pool{}d",),
            "float32",
            (f"{_POOLS}avg_pool_f32.c",),
            # With Helium it multiplies by a reciprocal.
            _CMSIS_FLOATS
            | {"counted_padding": False, "divisor_override": False, "float_tolerance": 2},
            ("-DARM_NN_ENABLE_F32=1",),
        ),
        Kernel(
            "arm_depthwise_conv_wrapper_s8",
            _DEPTHWISE,
            "int8",
            (
                # With Helium, one input channel goes to the general convolution.
                *_CMSIS_PRODUCTS,
                f"{_CONVOLUTIONS}depthwise_conv*_s8*.c",
                f"{_SUPPORT}nn_depthwise_conv*_s8.c",
                "Source/TransposeFunctions/arm_transpose_s8.c",
            ),
            {"dilation": True},
        ),
        Kernel(
            "arm_convolve_wrapper_s8", _CONVOLUTION, "int8", _CMSIS_PRODUCTS, {"dilation": True}
        ),
        Kernel(
            "arm_fully_connected_wrapper_s8",
            _LINEAR,
            "int8",
            (
                "Source/FullyConnectedFunctions/arm_fully_*_s8.c",
                "Source/FullyConnectedFunctions/arm_vector_sum_s8.c",
                f"{_SUPPORT}nn_vec_mat_mult_t_s8.c",
                f"{_SUPPORT}nn_vec_mat_mult_t_per_ch_s8.c",
            ),
        ),
        *(
            Kernel(
                f"arm_elementwise_{name}_s{bits}",
                (f"quantized_{name}",),
                f"int{bits}",
                (f"Source/BasicMathFunctions/arm_elementwise_{name}_s{bits}.c",),
                {"broadcasting": False},
            )
            for name in ("add", "mul")
            for bits in (8, 16)
        ),
        Kernel(
            "arm_softmax_s8",
            _SOFTMAX,
            "int8",
            (
                "Source/SoftmaxFunctions/arm_softmax_s8.c",
                "Source/SoftmaxFunctions/arm_nn_softmax_common_s8.c",
            ),
        ),
    ),
)
_ESP_NN = Ready(
    "esp-nn",
    root="esp-nn",
    include=("include", "src/common"),
    flags=("-DCONFIG_NN_OPTIMIZED",),
    supports={**_LIKE_TFLITE, "dilation": False},
    kernels=(
        Kernel("esp_nn_max_pool_s8", _MAX, "int8", ("src/pooling/esp_nn_max_pool_ansi.c",)),
        Kernel("esp_nn_avg_pool_s8", _AVERAGE, "int8", ("src/pooling/esp_nn_avg_pool_ansi.c",)),
        Kernel(
            "esp_nn_mean_nhwc_s8", ("quantized_mean{}d",), "int8", ("src/common/*_mean_ansi.c",)
        ),
        Kernel(
            "esp_nn_depthwise_conv_s8",
            _DEPTHWISE,
            "int8",
            tuple(f"src/convolution/esp_nn_depthwise_conv_{form}.c" for form in ("ansi", "opt")),
        ),
        Kernel(
            "esp_nn_conv_s8",
            _CONVOLUTION,
            "int8",
            tuple(f"src/convolution/esp_nn_conv_{form}.c" for form in ("ansi", "opt")),
        ),
        Kernel("esp_nn_fully_connected_s8", _LINEAR, "int8", ("src/fully_connected/*_ansi.c",)),
        *(
            Kernel(
                f"esp_nn_{name}_elementwise_s8",
                (f"quantized_{name}",),
                "int8",
                (f"src/basic_math/esp_nn_{name}_ansi.c",),
                # A product may have a value for each channel.
                {"broadcasting": name == "mul"},
            )
            for name in ("add", "mul")
        ),
        Kernel("esp_nn_softmax_s8", _SOFTMAX, "int8", ("src/softmax/esp_nn_softmax_opt.c",)),
    ),
)
_ORT_MAX = ("max_pool{}d", "max_pool{}d_with_indices")
_ORT_AVERAGES = {"divisor_override": False, "float_tolerance": 1}
_ONNX_RUNTIME = Ready(
    "onnxruntime",
    root=None,
    supports={"asymmetric_padding": True, "nan": False, "infinities": False},
    kernels=(
        Kernel("MaxPool", _ORT_MAX, "float32"),
        *(Kernel("MaxPool", _ORT_MAX[::-1], dtype) for dtype in ("float64", "int8", "uint8")),
        Kernel("AveragePool", ("avg_pool{}d",), "float32", supports=_ORT_AVERAGES),
    ),
)
READY = {ready.name: ready for ready in (_CMSIS_NN, _ESP_NN, _ONNX_RUNTIME)}


def every_kernel(ready: Ready) -> list[dict[str, str]]:
    """The `kernels` of a project that has each of the library's, with two spatial axes."""
    layout = "channels_last" if ready.root else "channels_first"
    return [
        {"op": kernel.operators[0].format(2), "dtype": kernel.dtype}
        | ({"layout": layout} if "{}" in kernel.operators[0] else {})
        for kernel in ready.kernels
    ]


def layer_kernels(ready: Ready, project: Project) -> list[dict[str, str]]:
    """Further `kernels`, which are then tested on the neighbours of the project's layers too."""
    variants = (
        replace(layer.variant, operator=layer.variant.operator.unclamped or layer.variant.operator)
        for layer in project.layers
    )
    keys = (
        (variant.operator.name, variant.dtype.name, variant.layout.value)
        for variant in variants
        if ready.kernel_for(variant) and variant not in project.kernels
    )
    return [dict(zip(("op", "dtype", "layout"), key, strict=True)) for key in dict.fromkeys(keys)]


def implementation_entry(ready: Ready, library: Library, adapter: str, root: str) -> dict[str, Any]:
    """The project's `implementation`. The paths are relative to the project file."""
    used = [kernel for kernel in map(ready.serving, library.functions) if kernel]
    supports = dict(ready.supports)
    for kernel in used:
        supports |= kernel.supports
    if not ready.root:
        return {"python": adapter, "supports": supports}
    flags = [*ready.flags, *(flag for kernel in used for flag in kernel.flags)]
    if library.project.rounding == "single" and ready.single_rounding_flag:
        flags.append(ready.single_rounding_flag)
    sources = (f"{root}/{source}" for kernel in used for source in kernel.sources)
    return {
        "sources": [adapter, *dict.fromkeys(sources)],
        "include": [f"{root}/{folder}" for folder in ready.include],
        "flags": list(dict.fromkeys(flags)),
        "supports": supports,
    }


def render_ready(ready: Ready, library: Library) -> str:
    template = f"conformance/ready/{ready.name}{ready.suffix}.j2"
    served = {f.operator.name for f in library.functions if ready.serving(f)}
    return render(library.project, template, library=library, ready=ready, served=served)
