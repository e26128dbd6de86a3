"""Integers that are known now (in a layer) or only at run time (in a kernel).

Arithmetic on terms folds what it can, so one template serves both.
"""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Expr:
    """A size_t expression in C, plus a constant."""

    text: str
    offset: int = 0
    is_sum: bool = False

    def __str__(self) -> str:
        if not self.offset:
            return self.text
        return f"{self.text} {'+' if self.offset > 0 else '-'} {abs(self.offset)}"

    def __add__(self, other: "Term") -> "Expr":
        if isinstance(other, int):
            return replace(self, offset=self.offset + other)
        return Expr(f"{self.text} + {other.text}", self.offset + other.offset, is_sum=True)

    __radd__ = __add__

    def __sub__(self, other: "Term") -> "Expr":
        if isinstance(other, int):
            return self + -other
        return Expr(f"{self.text} - {grouped(other)}", self.offset, is_sum=True)

    def __rsub__(self, other: int) -> "Expr":
        return Expr(f"{other} - {grouped(self)}", is_sum=True)

    def __mul__(self, other: "Term") -> "Term":
        if other in (0, 1):
            return self if other else 0
        return Expr(f"{grouped(self)} * {grouped(other)}")

    def __rmul__(self, other: int) -> "Term":
        return self * other if other in (0, 1) else Expr(f"{other} * {grouped(self)}")

    def __floordiv__(self, other: "Term") -> "Expr":
        return self if other == 1 else _divide(self, "/", other)

    def __rfloordiv__(self, other: int) -> "Expr":
        return _divide(other, "/", self)

    def __mod__(self, other: "Term") -> "Term":
        return 0 if other == 1 else _divide(self, "%", other)


Term = int | Expr

# True or False where it is known now, and otherwise a test in C.
Condition = bool | str


def equal(left: Term, right: Term) -> Condition:
    return left == right if _known(left, right) or left == right else f"{left} == {right}"


def at_most(left: Term, right: Term) -> Condition:
    if isinstance(left, int) and isinstance(right, int):
        return left <= right
    return True if left == right else f"{left} <= {right}"


def below(left: Term, right: Term) -> Condition:
    if isinstance(left, int) and isinstance(right, int):
        return left < right
    return False if left == right else f"{left} < {right}"


def all_of(*conditions: Condition) -> Condition:
    if False in conditions:
        return False
    return " && ".join(dict.fromkeys(c for c in conditions if isinstance(c, str))) or True


def least(left: Term, right: Term) -> Term:
    if isinstance(left, int) and isinstance(right, int):
        return min(left, right)
    return left if left == right else Expr(f"min_size({left}, {right})")


def most(left: Term, right: Term) -> Term:
    if isinstance(left, int) and isinstance(right, int):
        return max(left, right)
    return left if right in (0, left) else Expr(f"max_size({left}, {right})")


def quotient(left: Term, right: Term) -> Term:
    """As `//`, but with no call into the compiler's library on a CPU that cannot divide."""
    if _known(left, right) or (isinstance(right, int) and right.bit_count() == 1):
        return left // right
    return Expr(f"quotient({left}, {right})")


def round_up(value: Term, multiple: int) -> Term:
    if multiple == 1 or isinstance(value, int):
        return (value + (multiple - 1)) // multiple * multiple
    return Expr(f"round_up({value}, {multiple})")


def _known(*terms: Term) -> bool:
    return all(isinstance(term, int) for term in terms)


def grouped(term: Term) -> str:
    """The term in C, in parentheses where a product or a pointer would split it."""
    loose = isinstance(term, Expr) and (term.is_sum or term.offset or "/" in term.text)
    return f"({term})" if loose else str(term)


def _divide(left: Term, sign: str, right: Term) -> Expr:
    divisor = f"({right})" if " " in str(right) else right
    return Expr(f"{grouped(left)} {sign} {divisor}", is_sum=sign == "%")
