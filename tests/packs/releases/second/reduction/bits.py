import numpy as np

from opgen import reference


def or_pool1d(self, kernel_size, stride):
    bits = [np.uint8(1 << number) for number in range(8)]
    return sum(reference.max_pool1d(self & bit, kernel_size, stride) for bit in bits)
