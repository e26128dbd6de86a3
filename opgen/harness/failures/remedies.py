"""The keys of `supports` that would rule a finding out."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

from opgen.harness.cases.case import SHIFTS
from opgen.harness.cases.tolerance import tolerance_key
from opgen.harness.check import Failure
from opgen.harness.failures.shrink import first_failing
from opgen.harness.runners.runner import Runner
from opgen.schema.implementation import ALIGNMENTS, Supports

Remedies = dict[str, bool | int]

# A larger error is a fault, and no rounding.
_MOST_TOLERANCE = {"float_tolerance": 1024, "integer_tolerance": 1}
_REFUSALS = {"bad_parameters", "bad_indices", "null_pointers", "status_codes"}
# A limit below this would rule out most models.
_LEAST_MAX_SIZE = 127


def remedies(
    smallest: Failure, needed: Collection[str], failures: Sequence[Failure], runner: Runner
) -> Remedies:
    """Each key alone rules out all of `failures`, which have the `needed` traits."""
    case = smallest.case
    if not case.is_foreign:
        return {}
    if case.status:
        needed = _REFUSALS.intersection(*(failure.traits for failure in failures))
    found: Remedies = {key: False for key in Supports.features() if key in needed}
    if "unaligned" in needed and (alignment := _least_alignment(smallest, runner)):
        found["alignment"] = alignment
    size = min(failure.case.extents.largest_size for failure in (smallest, *failures))
    if size > _LEAST_MAX_SIZE:
        found["max_size"] = 2 ** (size.bit_length() - 1) - 1
    error = max(failure.error for failure in failures)
    if (key := tolerance_key(case)) and error <= _MOST_TOLERANCE[key]:
        found[key] = max(math.ceil(error), 1)
    return found


def _least_alignment(failure: Failure, runner: Runner) -> int | None:
    case = failure.case
    for alignment in (bytes_ for bytes_ in ALIGNMENTS if bytes_ > case.supports.alignment):
        supports = case.supports.model_copy(update={"alignment": alignment})
        shifted = [replace(case, supports=supports, shift=shift) for shift in range(1, SHIFTS)]
        if not first_failing(shifted, failure.kind, runner):
            return alignment
    return None
