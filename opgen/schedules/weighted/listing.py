"""The straight-line code of one tile: which loads and products, in which order."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from opgen.schedules.weighted.arithmetic import VECTOR_REACH, Arithmetic
from opgen.schedules.weighted.problem import Problem

# A row and a column, of a window or of a tile's inputs.
Cell = tuple[int, int]
# The one or two taps whose weights are loaded as one value.
Slot = tuple[Cell, ...]
# Which value stays in its register while the other kind streams past. By phase, a strided
# tile first takes the inputs that meet the same weights.
Order = Literal["by_input", "by_phase", "by_weight"]

# About how many weights of a record a Thumb-1 load reaches without a register for its offset.
_NARROW_WEIGHTS = 24
ZERO_POINT = "input_zero_point"


@dataclass(frozen=True)
class Statement:
    """One statement. It defines or updates `target` from `operands`.

    `number` is the offset of a load or a move, in elements.
    """

    kind: str
    target: str = ""
    operands: tuple[str, ...] = ()
    number: int = 0


class Product(NamedTuple):
    """`inputs` has a place for each tap of the slot, or None if the tap's row is left out."""

    slot: int
    group: int
    output: int
    inputs: tuple[Cell | None, ...]

    @property
    def places(self) -> list[Cell]:
        return [place for place in self.inputs if place]


@dataclass(frozen=True, eq=False)
class Style:
    """What all the tiles of a layer have in common. A tile has `groups` sums for each output.

    With `looped`, a listing is that of one row of the window. With `two_weights`, neighbouring
    pairs of weights are loaded together, which is one instruction.
    """

    arithmetic: Arithmetic
    groups: int
    slots: tuple[Slot, ...]
    looped: bool
    order: Order
    two_weights: bool

    def sum_name(self, group: int, output: int) -> str:
        return f"sum{output}" + (f"_{group}" if self.groups > 1 else "")

    @property
    def has_one_bias(self) -> bool:
        return self.arithmetic.is_compact and not self.looped

    @cached_property
    def slots_of(self) -> dict[int, list[int]]:
        """The numbers of the slots with one tap, and with two."""
        return {n: [at for at, slot in enumerate(self.slots) if len(slot) == n] for n in (1, 2)}


@dataclass(frozen=True)
class Listing:
    """After them, the input pointer has `moved` this far."""

    statements: tuple[Statement, ...]
    moved: int
    registers: int
    instructions: float
    # With one bias for all rows, these add what the rows in the padding would.
    prelude: tuple[Statement, ...] = ()
    prelude_cost: float = 0


def tile_listing(problem: Problem, style: Style, width: int, rows: range, inside: range) -> Listing:
    """For `width` outputs, the window's `rows`, and the input columns that are `inside`.

    Offsets count from the first of those rows and columns.
    """
    writer = _Writer(problem, style, (rows.start, inside.start), inside)
    products = sorted(_products(problem, style, width, rows), key=writer.turn)
    writer.write(products)
    statements, moved = _within_reach(writer.statements, "load", "move", style.arithmetic.reach)
    if style.arithmetic.is_vector:
        statements, _ = _within_reach(statements, "weight", "move_weights", VECTOR_REACH)
    sums = width * style.groups * style.arithmetic.sum_registers
    registers = sums + _most_live(statements, style.arithmetic)
    instructions = sum(_cost(each, style.arithmetic) for each in statements)
    if style.arithmetic.kind == "lanes" and problem.channels < style.arithmetic.lanes:
        # A partial load needs a predicate.
        instructions += sum(each.kind == "load" for each in statements)
    if style.arithmetic.is_narrow:
        far = (each.slot * style.groups + each.group >= _NARROW_WEIGHTS for each in products)
        instructions += 2 * sum(far)
    prelude = (*_left_out(style, rows),) if style.has_one_bias else ()
    cost = sum(_cost(each, style.arithmetic) for each in prelude)
    return Listing(tuple(statements), moved, registers, instructions + cost, prelude, cost)


def _left_out(style: Style, rows: range) -> Iterator[Statement]:
    """The products of the zero point with the weights outside `rows`."""
    taps = {number: [row not in rows for row, _ in slot] for number, slot in enumerate(style.slots)}
    if any(map(any, taps.values())):
        yield Statement("pair", "pads", (ZERO_POINT, ZERO_POINT))
    for (slot, out), group in itertools.product(taps.items(), range(style.groups)):
        if any(out):
            number = slot * style.groups + group
            kind = "add_first" if not any(out[1:]) else "add_pair" if out[0] else "add_second"
            yield Statement("bytes", f"outside{number}", number=number)
            yield Statement(kind, f"start{group}", ("pads", f"outside{number}"))


def _products(problem: Problem, style: Style, width: int, rows: range) -> Iterator[Product]:
    stride, dilation = problem.columns.stride, problem.columns.dilation
    for number, slot in enumerate(style.slots):
        for output in range(width):
            inputs = tuple(
                (row, output * stride + tap * dilation) if row in rows else None
                for row, tap in slot
            )
            if any(inputs):
                yield from (Product(number, group, output, inputs) for group in range(style.groups))


@dataclass
class _Writer:
    """Loads each value just before its first use."""

    problem: Problem
    style: Style
    origin: Cell
    inside: range
    statements: list[Statement] = field(default_factory=list)
    defined: set[str] = field(default_factory=set)

    def turn(self, product: Product) -> tuple[int, ...]:
        if self.style.order == "by_weight":
            return product.slot, product.group, product.output
        row, column = product.places[0]
        step = self.problem.columns.stride if self.style.order == "by_phase" else 1
        return row, column % step, column, -product.output, product.group

    def write(self, products: Sequence[Product]) -> None:
        needed = {(product.slot, product.group) for product in products}
        last = {(product.group, product.output): product for product in products}
        waiting: dict[str, str] = {}
        for product in products:
            total = self.style.sum_name(product.group, product.output)
            operands = self._input(product.places), self._weight(product, needed)
            if not self.style.arithmetic.adds_two:
                self.statements.append(Statement(_addition(product, self.style), total, operands))
            elif total in waiting:
                self.statements.append(Statement("add_two", total, (*operands, waiting.pop(total))))
            elif product == last[product.group, product.output]:
                self.statements.append(Statement("add", total, operands))
            else:
                # Two products fit 16 bits, so this one waits for the next.
                waiting[total] = f"product{product.output}_{product.slot}"
                self.statements.append(Statement("multiply", waiting[total], operands))

    def _input(self, places: Sequence[Cell]) -> str:
        names = tuple(map(self._load, places))
        if len(names) == 1:
            return names[0]
        return self._define(Statement("pair", "_".join(names).replace(ZERO_POINT, "pad"), names))

    def _load(self, place: Cell) -> str:
        row, column = place
        if column not in self.inside:
            if self.style.arithmetic.kind != "lanes":
                return ZERO_POINT
            return self._define(Statement("padding", f"r{row}c{column}"))
        rows, columns = self.problem.rows, self.problem.columns
        offset = (row - self.origin[0]) * rows.dilation * rows.input_step
        offset += (column - self.origin[1]) * columns.input_step
        return self._define(Statement("load", f"r{row}c{column}", number=offset))

    def _weight(self, product: Product, needed: set[tuple[int, int]]) -> str:
        groups, is_pair = self.style.groups, len(product.inputs) == 2
        if self.style.arithmetic.is_compact:
            return self._bytes(product.slot * groups + product.group, needed)
        alike = self.style.slots_of[len(product.inputs)]
        index = alike.index(product.slot) * groups + product.group
        if self.style.arithmetic.is_narrow:
            return f"weights[{index}]"
        if not is_pair:
            offset = index * self.style.arithmetic.lanes
            return self._define(Statement("weight", f"w{index}", number=offset))
        for number in range(index, index + 1 + self.style.two_weights):
            is_used = number < len(alike) * groups
            if is_used and (alike[number // groups], number % groups) in needed:
                if f"ww{number}" in self.defined:
                    break
                kind = "weights" if number == index else "next_weights"
                self._define(Statement(kind, f"ww{number}", number=number))
        return f"ww{index}"

    def _bytes(self, index: int, needed: set[tuple[int, int]]) -> str:
        """With `two_weights`, one load gives both slots of a word."""
        if self.style.two_weights and divmod(index ^ 1, self.style.groups) in needed:
            word = self._define(Statement("word", f"word{index // 2}", number=index // 2))
            for number in index | 1, index & ~1:
                self._define(Statement("bytes", f"ww{number}", (word,), number))
        return self._define(Statement("bytes", f"ww{index}", number=index))

    def _define(self, statement: Statement) -> str:
        if statement.target not in self.defined:
            self.defined.add(statement.target)
            self.statements.append(statement)
        return statement.target


def _addition(product: Product, style: Style) -> str:
    if len(product.inputs) == 1:
        return "add_first" if style.arithmetic.is_compact else "add"
    if style.looped:
        return "add_pair_in_place"
    first, second = product.inputs
    return "add_pair" if first and second else "add_first" if first else "add_second"


def _within_reach(
    statements: Sequence[Statement], load: str, move: str, reach: range
) -> tuple[list[Statement], int]:
    """Moves a pointer whenever a load is too far from it, to where the most loads reach."""
    ahead = [each.number for each in reversed(statements) if each.kind == load]
    placed, moved = [], 0
    for each in statements:
        if each.kind != load:
            placed.append(each)
            continue
        if each.number - moved not in reach:
            low = high = each.number
            for offset in reversed(ahead):
                if max(high, offset) - min(low, offset) >= len(reach):
                    break
                low, high = min(low, offset), max(high, offset)
            to = max(low, high - reach[-1])
            placed.append(Statement(move, number=to - moved))
            moved = to
        placed.append(Statement(load, each.target, number=ahead.pop() - moved))
    return placed, moved


def _most_live(statements: Sequence[Statement], arithmetic: Arithmetic) -> int:
    """The most inputs, weights and waiting products that are in registers at once."""
    if arithmetic.is_narrow:
        # Its products may as well come in the order of their inputs.
        return 1
    live: set[str] = set()
    most = 0
    for each in reversed(statements):
        # A product needs a register of its own unless the core adds as it multiplies.
        is_apart = each.kind.startswith("add") and arithmetic.product_cost > 1
        most = max(most, len(live) + (is_apart and arithmetic.kind != "spread"))
        live.discard(each.target)
        # Spread over the lanes, the inputs stay in general registers.
        live.update(each.operands[arithmetic.kind == "spread" :])
        # The zero point is loaded again where it has no register.
        live.discard(ZERO_POINT)
        most = max(most, len(live))
    return most * (2 if arithmetic.kind == "spread" else 1)


def _cost(statement: Statement, arithmetic: Arithmetic) -> float:
    if statement.kind == "load" or statement.kind == "move":
        return arithmetic.load_cost
    if statement.kind == "bytes":
        return 1 + statement.number % 2 + (not statement.operands)
    if statement.kind == "weight":
        return 2 if arithmetic.kind == "spread" else arithmetic.load_cost
    if arithmetic.kind == "lanes":
        return {"add": 4, "add_two": 5}.get(statement.kind, 1)
    return (
        arithmetic.product_cost
        if statement.kind.startswith("add")
        else statement.kind != "next_weights"
    )
