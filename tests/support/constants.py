"""Files of constants for depthwise layers."""

import hashlib
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

from opgen.harness.families.weights import random_constants
from opgen.schema.constants import encode_constants
from opgen.shapes.geometry import depthwise_geometry


def drawn_constants(seed, channels, kernel_size, input_zero_point=0, extreme=False):
    """For that many output channels."""
    geometry = depthwise_geometry([channels, *kernel_size], len(kernel_size), kernel_size)
    return random_constants(
        np.random.default_rng(seed), geometry.shape("window"), input_zero_point, extreme
    )


def constants_file(constants):
    """An absolute path, for a project file in any folder. It lasts as long as this process."""
    content = encode_constants(constants)
    path = Path(_folder().name) / f"{hashlib.sha256(content).hexdigest()[:16]}.npz"
    path.write_bytes(content)
    return str(path)


@cache
def _folder():
    return tempfile.TemporaryDirectory(prefix="opgen-constants-")
