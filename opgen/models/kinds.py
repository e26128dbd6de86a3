"""The kinds of operator that `opgen import --only` chooses between."""

import re
from enum import StrEnum


class Kind(StrEnum):
    MAX_POOL = "max_pool"
    AVG_POOL = "avg_pool"
    MEAN = "mean"
    DEPTHWISE = "depthwise"
    CONVOLUTION = "convolution"
    LINEAR = "linear"


# Matrix products, which in a runtime read the model's own arrays.
PRODUCTS = {Kind.CONVOLUTION, Kind.LINEAR}

# Every word that `--only` takes.
CHOICES = {kind.value: {kind} for kind in Kind} | {"all": set(Kind)}
CHOICES["pools"] = {Kind.MAX_POOL, Kind.AVG_POOL, Kind.MEAN}

_NAMES = {
    Kind.MAX_POOL: "max",
    Kind.AVG_POOL: "avg|average",
    Kind.MEAN: "mean",
    Kind.DEPTHWISE: "depthwise|^conv_2d$",
    Kind.CONVOLUTION: "::quantized_conv",
    Kind.LINEAR: "::quantized_linear|^fully_connected$",
}


def kind_of(operator_name: str) -> Kind | None:
    """Of an operator that has a reader, in any format."""
    return next((k for k, name in _NAMES.items() if re.search(name, operator_name.lower())), None)


def sounds_importable(operator_name: str) -> bool:
    """Whether a user would expect a layer for an operator that has no reader."""
    name = operator_name.lower()
    return "depthwise" in name or ("pool" in name and kind_of(name) is not None)
