"""What an operator's reference says about a case."""

from collections.abc import Mapping
from typing import Any

from opgen.base.errors import FileError
from opgen.harness.cases.case import Case
from opgen.oracle.calls import reference_arguments, reference_outputs
from opgen.reference.windows import Array


def python_arguments(case: Case) -> dict[str, Any]:
    return reference_arguments(case.function.variant, case.extents, case.scalars, case.operands)


def expected_outputs(case: Case, inputs: Mapping[str, Array] | None = None) -> dict[str, Array]:
    """The reference's outputs, for the case's inputs or for these in their place."""
    given = {**case.operands, **(inputs or {})}
    variant, rounding = case.function.variant, case.function.project.rounding
    return reference_outputs(variant, case.extents, case.scalars, given, rounding)


def is_defined(case: Case) -> bool:
    """False if the reference refuses the values. Any other fault of it is raised."""
    try:
        expected_outputs(case)
    except FileError as error:
        if not isinstance(error.__cause__, ValueError | ArithmeticError):
            raise
        return False
    return True
