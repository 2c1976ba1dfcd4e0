"""The graph of authors and reposters, laid out for drawing a neighbour by weight.

User n is node 2n as an author and node 2n + 1 as a reposter. Each node's edges form a Fenwick
tree, so drawing an edge, reweighing one and adding one all take O(log degree). An edge takes
16 bytes at each end.
"""

import numpy as np

from ripplerank.arrays import Array, Records, grown
from ripplerank.engine.jit import inlined, kernel, prefetch
from ripplerank.engine.segments import Segments

# `span` is the weight of this edge and of those before it that the tree groups with it.
_CELL = np.dtype([("span", np.float64), ("neighbour", np.int32)])
_LANES = 128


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


@kernel
def neighbours_at(heads: Records, cells: Records, nodes: Array, weight: Array) -> Array:
    """The neighbour of each node at which its edges have added up to `weight`, which is used up.
    Many descend their trees in step, so that the processor waits for them all at once."""
    found = np.empty(len(nodes), np.int32)
    at, end = np.empty(_LANES, np.int64), np.empty(_LANES, np.int64)
    stride, going = np.empty(_LANES, np.int64), np.empty(_LANES, np.uint32)
    for first in range(0, len(nodes), _LANES):
        lanes = count = min(_LANES, len(nodes) - first)
        left = weight[first:]
        for lane in range(lanes):
            head = heads[nodes[first + lane]]
            at[lane], end[lane], going[lane] = head.start, head.start + head.length, lane
        for lane in range(lanes):
            stride[lane] = _highest_bit(end[lane] - at[lane] - 1)
            prefetch(cells, at[lane] + stride[lane] - 1)
        while count:
            kept = 0
            for place in range(count):
                lane = going[place]
                further = at[lane] + stride[lane]
                span = cells[np.uint32(max(min(further, end[lane]) - 1, 0))].span
                skip = (further < end[lane]) & (span <= left[lane])
                left[lane] -= span * skip
                at[lane] += stride[lane] * skip
                stride[lane] >>= 1
                prefetch(cells, at[lane] + stride[lane] - 1)
                going[kept] = lane
                kept += stride[lane] > 0
            count = kept
        for lane in range(lanes):
            found[first + lane] = cells[at[lane]].neighbour
    return found


@inlined
def _highest_bit(number: int) -> int:
    for shift in (1, 2, 4, 8, 16):
        number |= number >> shift
    return number - (number >> 1)
