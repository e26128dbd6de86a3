"""The cases of depthwise convolution: a pool's shapes, with a convolution's values."""

from collections.abc import Iterable

from opgen.harness.cases.case import Case
from opgen.harness.families.convolution import ConvolutionCases
from opgen.harness.families.window import WindowCases
from opgen.harness.families.window.geometries import Draft, Window


class DepthwiseCases(ConvolutionCases, WindowCases):
    def drafts(self) -> list[Draft]:
        rank = self.operator.rank
        drafts = [draft for draft in super().drafts() if not draft.ceil_mode]
        for channels, copies in ((1, 2), (1, 8), (1, 19), (2, 4), (3, 3), (8, 2), (17, 5)):
            for window in (Window(6, 3, 1, 1, 1), Window(9, 4, 2, 1, 2, 2)):
                axes = [window] * rank
                drafts.append(Draft("a depth multiplier", 1, channels, axes, False, None, copies))
        for window in (Window(3, 1, 1, 1, 1), Window(4, 3, 2, 5, 0), Window(2, 2, 1, 0, 7, 2)):
            for axis in range(rank):
                axes = [Window(4, 3, 1, 1, 1)] * rank
                axes[axis] = window
                drafts.append(Draft("a window with no element", 1, 5, axes))
        return drafts

    def refusals(self, valid: Case) -> Iterable[Case]:
        return (*WindowCases.refusals(self, valid), *super().refusals(valid))
