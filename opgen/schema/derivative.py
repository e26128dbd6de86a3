"""How an operator is differentiated. What its file does not declare is an error, and never zero."""

from collections.abc import Iterable
from typing import NamedTuple

from pydantic import Field

from opgen.schema.document import Model

# In an operator's place: the elements at the call's indices, and no dependence on an input.
GATHER = "gather"
ZERO = "zero"


class Derivative(NamedTuple):
    """Each names an operator. Its first input is what it maps, and the rest come from the call."""

    # For each input, what maps the output's gradient to its own.
    reverse: dict[str, str]
    # For each input, what maps its tangent to its share of the output's.
    forward: dict[str, str]
    # Finds the indices, for a call that neither takes nor gives them.
    indices_from: str | None


class DerivativeFacts(Model):
    """A name alone is for the first input."""

    reverse: str | dict[str, str]
    forward: str | dict[str, str] = Field({})
    indices_from: str | None = None

    def resolve(self, rank: int, first_input: str, unread: Iterable[str]) -> Derivative:
        def by_input(given: str | dict[str, str]) -> dict[str, str]:
            names = {first_input: given} if isinstance(given, str) else given
            return {key: name.replace("{N}", str(rank)) for key, name in names.items()}

        reverse = dict.fromkeys(unread, ZERO) | by_input(self.reverse)
        forward = {key: ZERO for key in reverse if reverse[key] == ZERO} | by_input(self.forward)
        finder = self.indices_from and self.indices_from.replace("{N}", str(rank))
        return Derivative(reverse, forward, finder)
