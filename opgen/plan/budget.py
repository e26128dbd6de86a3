"""Spends flash on the layers where it saves the most instructions."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

from opgen.plan.function import Estimate, Function
from opgen.plan.shared_code import plan_shared_code

# By default a model may grow by so many bytes, and by this share of its smallest form.
_FREE_BYTES, _FREE_SHARE = 16384, 1 / 8
# Within that, the share of instructions that a step saves must be this much of the share of flash
# that it adds. The rest of a firmware counts as _FREE_BYTES.
_LEAST_RETURN = 1.0


@dataclass(frozen=True, eq=False)
class Option:
    """One way to do a layer. Options with the same `code` pay for it once.

    A runtime's own kernel is an option with no `function` and no flash.
    """

    function: Function | None
    estimate: Estimate
    code: Hashable

    def called(self, times: int) -> "Option":
        instructions = self.estimate.instructions * times
        return replace(self, estimate=replace(self.estimate, instructions=instructions))


# The layers, by their numbers, that change to other options in one step.
Move = dict[int, Option]


def priced(functions: Sequence[Function]) -> dict[Function, Option]:
    """Each as it is if all of these are built. Those without an estimate are left out."""
    sharing = {layer: shared for shared in plan_shared_code(functions) for layer in shared.layers}
    options = {}
    for function in functions:
        shared = sharing.get(function)
        if estimate := function.estimate(shared and shared.code):
            options[function] = Option(function, estimate, shared or function)
    return options


def flash_of(options: Iterable[Option]) -> int:
    codes, own = defaultdict[Hashable, int](int), 0
    for option in options:
        codes[option.code] = max(codes[option.code], option.estimate.code_bytes)
        own += option.estimate.own_bytes
    return own + sum(codes.values())


def choose(
    layers: Sequence[Sequence[Option]], budget: int | None, least_return: float = 0
) -> list[Option]:
    """An option for each layer. Together they take at most `budget` bytes more than the smallest.

    Each layer lists its options in the same order of forms. With no budget, the default holds.
    """
    moves = _moves(layers)
    forms = range(max(map(len, layers), default=1))
    starts = (_Choice([each[min(form, len(each) - 1)] for each in layers]) for form in forms)
    choice = min((start.shrunk(moves) for start in starts), key=lambda each: each.flash)
    least_return = _LEAST_RETURN if budget is None else least_return
    budget = _FREE_BYTES + int(choice.flash * _FREE_SHARE) if budget is None else budget
    limit = choice.flash + budget
    while choice.hasten(moves, limit, least_return):
        pass
    return choice.options


def _moves(layers: Sequence[Sequence[Option]]) -> list[Move]:
    """One layer, all that could take some code, and all that could leave some for one form."""
    moves = defaultdict[Hashable, Move](dict)
    for number, options in enumerate(layers):
        for form, option in enumerate(options):
            is_faster = option.estimate.instructions < options[0].estimate.instructions
            for key in option, (option.code, is_faster), (options[0].code, form, "all"):
                moves[key][number] = option
    return list({tuple(move.values()): move for move in moves.values()}.values())


class _Choice:
    def __init__(self, options: list[Option]) -> None:
        self.options = options
        self.users = Counter(option.code for option in options)
        self.flash = flash_of(options)
        self.instructions = sum(option.estimate.instructions for option in options)

    def effect(self, move: Move) -> tuple[int, int]:
        """The instructions that it would save, and the bytes that it would add."""
        saved = added = 0
        change = Counter[Hashable]()
        for number, new in move.items():
            old = self.options[number]
            saved += old.estimate.instructions - new.estimate.instructions
            for option, sign in (old, -1), (new, 1):
                users = self.users[option.code] + change[option.code]
                is_alone = 0 in (users, users + sign)
                added += sign * (option.estimate.flash if is_alone else option.estimate.own_bytes)
                change[option.code] += sign
        return saved, added

    def make(self, move: Move) -> None:
        saved, added = self.effect(move)
        self.instructions, self.flash = self.instructions - saved, self.flash + added
        for number, new in move.items():
            self.users[self.options[number].code] -= 1
            self.users[new.code] += 1
            self.options[number] = new

    def shrunk(self, moves: Sequence[Move]) -> "_Choice":
        for move in sorted(moves, key=lambda move: self.effect(move)[1]) * 2:
            if self.effect(move)[1] < 0:
                self.make(move)
        return self

    def hasten(self, moves: Sequence[Move], limit: int, least_return: float) -> bool:
        """Makes those that fit, by their gain for each byte. Returns whether there were any."""

        def worth(move: Move) -> float:
            saved, added = self.effect(move)
            pays = saved * (self.flash + _FREE_BYTES) >= least_return * added * self.instructions
            if saved <= 0 or not pays or self.flash + added > limit:
                return 0
            return saved / added if added > 0 else math.inf

        before = self.instructions
        queue = sorted((-worth(move), number) for number, move in enumerate(moves))
        while queue:
            earlier, number = heapq.heappop(queue)
            # The moves that were made since may have changed what this one gives.
            if 0 < (now := worth(moves[number])) < -earlier:
                heapq.heappush(queue, (-now, number))
            elif now:
                self.make(moves[number])
        return self.instructions < before
