"""The reference of hard_swish: the same steps in the same order, so that each rounds alike."""

import numpy as np
from numpy.typing import NDArray


def hard_swish(self: NDArray[np.float32]) -> NDArray[np.float32]:
    return self * np.clip(self + 3, 0, 6) / 6
