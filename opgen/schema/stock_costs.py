"""The formulas for a runtime's own kernels, from yaml/stock_costs.yaml."""

import math
import re
from collections.abc import Mapping
from functools import cache

from opgen.base.resources import YAML_DIR
from opgen.schema.document import Document, FileModel

# The instructions for each count of a term. That file explains the terms.
Formula = dict[str, float]


class _StockCostsFile(FileModel):
    # By the kernel, and then by a target's `costs`.
    kernels: dict[str, dict[str, Formula]]


@cache
def known_formulas() -> dict[str, dict[str, Formula]]:
    return Document.read(YAML_DIR / "stock_costs.yaml").parse(_StockCostsFile).kernels


def term_count(term: str, sizes: Mapping[str, float]) -> float:
    factors = []
    for name, sign, digits in re.findall(r"(\w+)(?:([/%^])(\d+))?", term):
        size, step = sizes[name], int(digits or 1)
        factors.append({"": size, "/": size // step, "%": size % step, "^": -(-size // step)}[sign])
    return math.prod(factors)
