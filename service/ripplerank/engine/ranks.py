"""Propagation rank without the walks: the exact expectation of their visits."""

from functools import partial

import numpy as np

from ripplerank.arrays import Array, Records
from ripplerank.engine.jit import kernel
from ripplerank.engine.pairs import PairTable
from ripplerank.engine.passes import side_by_side, weighted_sums
from ripplerank.engine.walks import MAX_NODES, STOP


def expected_ranks(table: PairTable, users: int) -> tuple[Array, Array]:
    """What `Walks.ranks` estimates. The walks from each side cost 19 passes over the edges."""
    totals = np.stack([table.lefts.total[:users], table.rights.total[:users]])
    jobs = (partial(_visits, table.pairs, totals, side) for side in (0, 1))
    visits = np.add(*side_by_side(MAX_NODES * len(table), *jobs))
    visits /= max(visits.sum(), 1)
    return visits[0], visits[1]


@kernel
def _visits(pairs: Records, totals: Array, side: int) -> Array:
    """To authors and to reposters, by the walks that start on one side."""
    visits, size = np.zeros(totals.shape), totals.shape[1]
    here = (totals[side] > 0).astype(np.float64)
    for moves in range(MAX_NODES):
        if moves:
            side = 1 - side
            here = weighted_sums(pairs, side == 0, here, size)
        for node in range(size):
            visits[side, node] += here[node]
            here[node] *= (1 - STOP) / totals[side, node] if totals[side, node] else 0.0
    return visits
