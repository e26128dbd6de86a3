"""How a quantized sum is rounded when it is scaled to the output's type."""

from typing import Literal

# TFLite rounds twice, unless it is built with TFLITE_SINGLE_ROUNDING.
Rounding = Literal["double", "single"]
