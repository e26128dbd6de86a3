"""Turns the names of a model's nodes into layer names that collide with nothing."""

import re
import unicodedata
from collections import Counter
from dataclasses import replace

from opgen.base.errors import InputError
from opgen.models.kinds import PRODUCTS, Kind
from opgen.models.survey import Place
from opgen.plan.function import plan_function
from opgen.plan.names import check_names, own_names, shared_names
from opgen.schema.layer import Layer
from opgen.schema.project import Project

_LONGEST_STEM = 48
_FALLBACKS: dict[Kind | None, str] = {Kind.DEPTHWISE: "conv", **{k: k.value for k in PRODUCTS}}


class LayerNames:
    def __init__(self, project: Project, layers: list[Layer]) -> None:
        # With parts, so that the names hold for any target that the user picks later.
        self._project = replace(project, parts=True)
        functions = [plan_function(project, layer.variant, layer) for layer in layers]
        self._taken = set(map(str.lower, shared_names(project, functions)))
        self._tries = Counter[str]()

    def claim(self, place: Place, layer: Layer) -> str:
        stem = _stem(place.name, _FALLBACKS.get(place.kind, "pool"))
        # A kernel's name starts with its operator's, and `opgen.load` has both as attributes.
        kernels = (op.name for op in self._project.catalog.operators.values() if op.has_kernel)
        if any(f"{stem}_".startswith(f"{name}_") for name in kernels):
            stem = f"layer_{stem}"
        while True:
            self._tries[stem] += 1
            name = stem if self._tries[stem] == 1 else f"{stem}_{self._tries[stem]}"
            function = plan_function(self._project, layer.variant, replace(layer, name=name))
            try:
                check_names(self._project, [function])
            except InputError:
                continue
            needed = set(map(str.lower, own_names(function)))
            if self._taken.isdisjoint(needed):
                self._taken |= needed
                return name


def _stem(wish: str, fallback: str) -> str:
    plain = unicodedata.normalize("NFKD", wish).encode("ascii", "ignore").decode().lower()
    # The end of a long path says most about its node.
    stem = "_".join(re.findall("[a-z0-9]+", plain))[-_LONGEST_STEM:].lstrip("_")
    return stem if stem[:1].isalpha() else f"{fallback}_{stem}".rstrip("_")
