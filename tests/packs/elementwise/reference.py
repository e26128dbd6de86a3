import ml_dtypes
import numpy as np


def lerp(self, end, weight):
    start, end = self.astype(np.float32), end.astype(np.float32)
    return (start + np.float32(weight) * (end - start)).astype(self.dtype)


def select(mask, self, other):
    return np.where(mask, self, other)


def root(self, zero_point):
    return np.sqrt(self.astype(np.float32) - np.float32(zero_point))


def narrowed(self):
    return self.astype(np.float32).astype(ml_dtypes.bfloat16)


def reversed_bits(self):
    return np.packbits(np.unpackbits(self.ravel()), bitorder="little").reshape(self.shape)
