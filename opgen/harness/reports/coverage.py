"""What the designed cases covered, and what `supports` ruled out, as lines of a report."""

import textwrap
from collections.abc import Iterator, Sequence

from opgen.harness.cases.design import Coverage

_WIDTH = 94
_GROUPS = {1: "levels", 2: "pairs", 3: "triples", 4: "quadruples"}


def describe_coverage(designs: Sequence[Coverage]) -> Iterator[str]:
    width = max((len(design.rule) for design in designs), default=0)
    for design in designs:
        covered = f"{design.covered:,} of {design.combinations:,} {_GROUPS[design.strength]}"
        keys = ", ".join(design.ruled_out)
        text = f"{covered}, in {design.cases:,} cases" if design.factors else f"ruled out by {keys}"
        yield f"{design.rule:{width}}  {text}"
    counts: dict[str, set[str]] = {}
    for design in (design for design in designs if design.factors):
        for key, levels in design.ruled_out.items():
            counts.setdefault(key, set()).update(levels)
    if counts:
        listed = ", ".join(f"{len(levels)} by {key}" for key, levels in counts.items())
        yield from textwrap.wrap(f"levels that supports ruled out: {listed}", _WIDTH)
