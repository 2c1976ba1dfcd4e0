"""The graph of authors and reposters, laid out for drawing a neighbour by weight.

User n is node 2n as an author and node 2n + 1 as a reposter. Each node's edges form a Fenwick
tree, so drawing an edge, reweighing one and adding one all take O(log degree). An edge takes
16 bytes at each end.
"""

from typing import Any

import numpy as np

from ripplerank.arrays import Array, Records, grown
from ripplerank.engine.jit import inlined, kernel, uniform
from ripplerank.engine.segments import Segments

# `span` is the weight of this edge and of those before it that the tree groups with it.
_CELL = np.dtype([("span", np.float64), ("neighbour", np.int32)])


def ends(pairs: Records) -> tuple[Array, Array]:
    """Both directions of these edges: the nodes that they leave and the nodes that they reach."""
    author, reposter = 2 * pairs.left, 2 * pairs.right + 1
    return np.concatenate([author, reposter]), np.concatenate([reposter, author])


class Edges:
    def __init__(self) -> None:
        self.trees = Segments(_CELL)
        self._places = np.zeros(2, np.int32)  # of edge n, at 2n for its author and 2n + 1
        self._size = 1

    def update(self, pairs: Records, changed: Array, change: Array) -> None:
        """Follow the pair table, in which the `changed` pairs have moved by `change`."""
        known = changed < self._size
        old = changed[known]
        places = self._places[np.concatenate([2 * old, 2 * old + 1])]
        owners, _ = ends(pairs[old])
        _reweigh(self.trees.heads, self.trees.cells, owners, places, np.tile(change[known], 2))

        new = pairs[self._size :]
        owners, neighbours = ends(new)
        places = self.trees.append(owners)
        _plant(
            self.trees.heads, self.trees.cells, owners, places, neighbours, np.tile(new.weight, 2)
        )
        self._places = grown(self._places, 2 * len(pairs))
        self._places[2 * self._size : 2 * len(pairs)] = places.reshape(2, -1).T.ravel()
        self._size = len(pairs)


@kernel
def _reweigh(heads: Records, cells: Records, owners: Array, places: Array, change: Array) -> None:
    for index, owner in enumerate(owners):
        at = places[index] + 1
        while at <= heads[owner].length:
            cells[heads[owner].start + at - 1].span += change[index]
            at += at & -at


@kernel
def _plant(
    heads: Records, cells: Records, owners: Array, places: Array, neighbours: Array, weight: Array
) -> None:
    for index, owner in enumerate(owners):
        last, count = heads[owner].start + places[index], places[index] + 1
        span, child = weight[index], 1
        while child < count & -count:
            span += cells[last - child].span
            child *= 2
        cells[last].span, cells[last].neighbour = span, neighbours[index]


@inlined
def draw_neighbour(heads: Records, cells: Records, node: int, total: float, random: Array) -> Any:
    """A neighbour of `node`, whose edges weigh `total`, drawn in proportion to weight."""
    start, length = heads[node].start, heads[node].length
    left = uniform(random) * total
    passed, stride = 0, 1
    while 2 * stride < length:
        stride *= 2
    while stride:
        if passed + stride < length:
            span = cells[start + passed + stride - 1].span
            skip = span <= left
            left -= span if skip else 0.0
            passed += stride if skip else 0
        stride //= 2
    return cells[start + passed].neighbour
