"""The cases of softmax."""

from opgen.harness.cases.family import Cases


class SoftmaxCases(Cases):
    """It has only layers, and takes any values."""
