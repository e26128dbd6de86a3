"""The parts of an axis that shrinking tries."""

from collections.abc import Iterator


def steps(count: int) -> list[int]:
    """What to take away from `count`: nearly all, then half, a quarter, and so on down to 1."""
    halves = (count >> shift for shift in range(1, count.bit_length()))
    return [step for step in dict.fromkeys([count - 1, count - 2, *halves]) if step > 0]


def parts(items: range) -> Iterator[range]:
    for step in steps(len(items)):
        yield from (items[:-step], items[step:])
