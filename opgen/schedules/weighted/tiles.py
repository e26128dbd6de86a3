"""The calls and the functions of a tiled layer, as its template writes them."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from opgen.quantization.lines import Pivot
from opgen.quantization.requantization import Epilogue
from opgen.quantization.weighted_sums import WeightedSums
from opgen.schedules.share import Share
from opgen.schedules.weighted.listing import ZERO_POINT, Statement
from opgen.schedules.weighted.table import Table, layer_table
from opgen.schedules.weighted.tiling import Span, Tile, Tiling
from opgen.symbolic.loops import Loop
from opgen.symbolic.terms import Part, Term, Variable, least, most


@dataclass(frozen=True)
class TileFunction:
    """`scalars` are those of the layer that it takes. `bias` is None if the caller chooses it."""

    name: str
    # Which of the layer's outputs it computes, in words.
    serves: str
    tile: Tile
    statements: tuple[Statement, ...]
    moved: int
    scalars: tuple[str, ...]
    bias: int | None
    # They add to that bias what the rows in the padding would.
    prelude: tuple[Statement, ...]

    @property
    def reads(self) -> bool:
        """Whether any of its inputs is outside the padding."""
        return any(each.kind == "load" for each in self.statements)


@dataclass(frozen=True)
class Call:
    """A loop over neighbouring tiles. Each is `input` and `output` elements into its line."""

    function: TileFunction
    loop: Loop
    input: Term
    output: Term


@dataclass(frozen=True)
class Lines:
    """A loop over lines that make the same calls. Each starts at `input` and `output`."""

    loop: Loop
    input: Term
    output: Term
    calls: tuple[Call, ...]


@dataclass(frozen=True)
class ChannelTurn:
    """After each record, a tile's output moves by `step`. It may start as `first_step`."""

    turns: int
    step: Term
    first_step: int | None
    # Otherwise the records have one input, as they do with a depth multiplier.
    input_moves: bool


@dataclass(frozen=True)
class TiledCode:
    nest: ClassVar[str] = "weighted_tiles"

    tiling: Tiling
    epilogue: Epilogue
    # The shift and the offset that all channels share. Only compact tiles have one.
    pivot: Pivot | None = None

    @property
    def scalars(self) -> tuple[str, ...]:
        """What a layer passes beside its table."""
        of_tiles = dict.fromkeys(name for f in self.functions.values() for name in f.scalars)
        return (*of_tiles, *["activation_min", "activation_max"] * self.epilogue.narrow_range)

    @cached_property
    def functions(self) -> dict[Tile, TileFunction]:
        return {tile: self._function(tile) for tile in self.tiling.tiles}

    @property
    def turn(self) -> ChannelTurn:
        tiling = self.tiling
        starts = tiling.unit_starts
        overlaps = len(starts) > 1 and starts[1] != tiling.unit
        step = Variable("step") if overlaps else min(tiling.unit, tiling.stretch)
        first_step = starts[1] if overlaps else None
        return ChannelTurn(len(starts), step, first_step, tiling.problem.multiplier == 1)

    @property
    def share(self) -> Share:
        problem = self.tiling.problem
        return Share(problem.images, problem.rows.pooled, problem.has_parts)

    @property
    def line_pieces(self) -> tuple[Loop, int]:
        """Over the pieces in which a line's outputs lie in memory, and the elements of each."""
        problem = self.tiling.problem
        pixels, channels = problem.columns.stored, problem.output_channels
        pieces = 1 if problem.columns.output_step == channels else pixels
        return Loop("pixel", 0, pieces), pixels * channels // pieces

    def table(self, channels: WeightedSums) -> Table:
        return layer_table(self.tiling, channels, self.epilogue, self.pivot)

    @property
    def lines(self) -> list[Lines]:
        """Tiles that loop over their rows serve every line, and learn the rows from a table."""
        tiling = self.tiling
        if not tiling.style.looped:
            return [self._lines(outputs, rows, rows.start) for outputs, rows in tiling.lines]
        first_row = Part(Variable("rows"), "{}->first")
        return [self._lines(range(tiling.problem.rows.pooled), range(1), first_row)]

    def _lines(self, outputs: range, rows: range, first_row: Term) -> Lines:
        problem, share = self.tiling.problem, self.share
        across, image = problem.rows, share.image_loop.index
        loop = Loop("line", most(share.begin, outputs.start), least(share.end, outputs.stop))
        row = loop.index * across.stride + first_row * across.dilation - across.before
        return Lines(
            loop,
            image * problem.input_image + (row * across.input_step if rows else 0),
            image * problem.output_image + loop.index * across.output_step,
            tuple(self._call(span, rows) for span in self.tiling.spans),
        )

    def _call(self, span: Span, rows: range) -> Call:
        along, loop = self.tiling.problem.columns, Loop("i", 0, span.count)
        start = (along.position(span.begin, 0) + span.inside.start) * along.input_step
        step = span.width * along.stride * along.input_step
        return Call(
            self.functions[self.tiling.tile(span, rows)],
            loop,
            loop.index * step + start if span.inside else 0,
            loop.index * (span.width // along.run * along.output_step)
            + span.begin // along.run * along.output_step,
        )

    def _function(self, tile: Tile) -> TileFunction:
        tiling = self.tiling
        listing = tiling.listing(tile)
        statements = (*listing.prelude, *listing.statements)
        is_padded = any(ZERO_POINT in s.operands or s.kind == "padding" for s in statements)
        scalars = [ZERO_POINT] * is_padded
        scalars += ["output_zero_point"] * tiling.style.arithmetic.is_vector
        bias = tiling.bias_rows.index(tile.rows) if tile.rows in tiling.bias_rows else 0
        name = f"tile{tiling.tiles.index(tile)}"
        return TileFunction(
            name,
            self._serves(tile),
            tile,
            listing.statements,
            listing.moved,
            tuple(scalars),
            None if tiling.style.looped else bias,
            listing.prelude,
        )

    def _serves(self, tile: Tile) -> str:
        problem, looped = self.tiling.problem, self.tiling.style.looped
        along, every_row = problem.columns, range(problem.rows.kernel)
        rows = every_row if looped else tile.rows
        if not (rows and tile.inside):
            return "whose windows lie in the padding"
        covered = along.position(tile.width - 1, along.kernel - 1) - along.position(0, 0) + 1
        cuts = (
            tile.inside.start,
            covered - tile.inside.stop,
            rows.start,
            every_row.stop - rows.stop,
        )
        edges = "top bottom left right" if problem.is_transposed else "left right top bottom"
        names = edges.split()
        padding = [f"{cut} at the {edge}" for cut, edge in zip(cuts, names, strict=True) if cut]
        if padding:
            return f"with padding of {' and '.join(padding)}"
        return f"clear of the {names[0]} and {names[1]} edges" if looped else "clear of the edges"
