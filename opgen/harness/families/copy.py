"""The cases of the copies."""

from opgen.harness.cases.family import Cases


class CopyCases(Cases):
    """They have only layers, and take any values."""
