"""The cases of depthwise convolution: a pool's shapes, with a convolution's values."""

from collections.abc import Iterator

from opgen.harness.cases.design import Design
from opgen.harness.cases.levels import FEW_LANES, FEW_TURNS
from opgen.harness.families.convolution import ConvolutionCases
from opgen.harness.families.window import WindowCases, levels
from opgen.harness.families.window.designs import designs_for
from opgen.harness.families.window.geometries import Draft, Window

# A case of weights takes twice the time of a pool's, so these designs get fewer levels.
_FEWER_LEVELS = {
    "common windows": {"window": levels.COMMON_WINDOWS, "lanes": FEW_LANES},
    "single rows": {"turns": FEW_TURNS},
    "whole planes": {"channels": FEW_LANES},
}


def _designs() -> Iterator[Design]:
    for design in levels.DESIGNS:
        if design.rule == "common windows":
            yield design._replace(rule="windows and channels", strength=2)
        if design.rule != "planes of every count":
            yield design._replace(factors={**design.factors, **_FEWER_LEVELS.get(design.rule, {})})


class DepthwiseCases(ConvolutionCases):
    adapted = WindowCases.adapted
    random_draft = WindowCases.random_draft
    designed_extents = WindowCases.designed_extents

    def drafts(self) -> list[Draft]:
        drafts = super().drafts()
        for channels, copies in ((1, 2), (1, 8), (1, 19), (2, 4), (3, 3), (8, 2), (17, 5)):
            for window in (Window(6, 3, 1, 1, 1), Window(9, 4, 2, 1, 2, 2)):
                axes = [window] * self.operator.rank
                drafts.append(Draft("a depth multiplier", 1, channels, axes, False, None, copies))
        return drafts

    def designs(self) -> Iterator[Design]:
        return designs_for(self.function, self.fillings, _designs())
