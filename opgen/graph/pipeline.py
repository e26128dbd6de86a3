"""The passes that a model goes through, in order."""

from collections.abc import Callable

from opgen.graph import passes
from opgen.graph.chains import with_folded_chains
from opgen.graph.dead_channels import without_dead_channels
from opgen.graph.graph import Graph
from opgen.graph.one_channel import with_one_channel_products
from opgen.graph.operators import Operators
from opgen.graph.padding import with_folded_padding
from opgen.graph.peaks import with_chains_in_rows
from opgen.graph.pooled_sums import with_pooled_sums
from opgen.graph.residuals import with_added_residuals
from opgen.graph.shifting import with_shifted_states

Pass = Callable[[Graph, Operators], Graph]

# Each keeps the outputs for every input. `passes: false` leaves them out.
LESS_WORK: tuple[Pass, ...] = (with_folded_padding, with_folded_chains, without_dead_channels)
# These see the copies of outputs and states, and the nodes that run in place.
LESS_RAM: tuple[Pass, ...] = (
    with_chains_in_rows,
    with_pooled_sums,
    with_one_channel_products,
    with_added_residuals,
    with_shifted_states,
)


def prepared(graph: Graph, operators: Operators, optimizes: bool) -> Graph:
    """Ready for its arena to be planned."""
    for each in LESS_WORK if optimizes else ():
        graph = passes.without_unread(each(graph, operators))
    graph = passes.with_stored_states(passes.with_own_outputs(graph))
    graph = passes.in_place(graph, operators.allows)
    for each in LESS_RAM if optimizes else ():
        graph = each(graph, operators)
    return graph
