"""The cases of depthwise convolution: a pool's shapes, with a convolution's values."""

from opgen.harness.families.convolution import ConvolutionCases
from opgen.harness.families.window import WindowCases
from opgen.harness.families.window.geometries import Draft, Window


class DepthwiseCases(ConvolutionCases):
    adapted = WindowCases.adapted
    random_draft = WindowCases.random_draft
    designs = WindowCases.designs
    designed_extents = WindowCases.designed_extents

    def drafts(self) -> list[Draft]:
        drafts = super().drafts()
        for channels, copies in ((1, 2), (1, 8), (1, 19), (2, 4), (3, 3), (8, 2), (17, 5)):
            for window in (Window(6, 3, 1, 1, 1), Window(9, 4, 2, 1, 2, 2)):
                axes = [window] * self.operator.rank
                drafts.append(Draft("a depth multiplier", 1, channels, axes, False, None, copies))
        return drafts
