"""What a core's compiled C takes for the usual steps of a loop, from yaml/costs.yaml."""

from functools import cache

from opgen.base.resources import YAML_DIR
from opgen.schema.document import Document, FileModel, Model


class Costs(Model):
    """That file explains each."""

    instruction_bytes: float
    call: float
    turn: float
    move: float
    memcpy: float
    product: float
    window_product: float
    shared_product: float
    tile_growth: float
    line: float
    requantize: float
    tap: float
    average: float
    element: float
    wide_product: float
    float_step: float
    library_bytes: int
    most_growth: float


class _CostsFile(FileModel):
    cores: dict[str, Costs]


@cache
def known_costs() -> dict[str, Costs]:
    return Document.read(YAML_DIR / "costs.yaml").parse(_CostsFile).cores
