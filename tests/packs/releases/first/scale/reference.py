import numpy as np

from opgen import reference


def doubled_max1d(self, kernel_size):
    doubled = 2 * reference.max_pool1d(self, kernel_size).astype(np.int32)
    return doubled.clip(-128, 127).astype(np.int8)
