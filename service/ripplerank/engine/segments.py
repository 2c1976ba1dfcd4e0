"""A growing list for every node, all in one array.

A list that outgrows its room moves to the end with half as much again, so appending is O(1)
amortised and the abandoned room is at most twice what is in use.
"""

from typing import Any

import numpy as np

from ripplerank.arrays import Array, Records, grown, records
from ripplerank.engine.jit import kernel

HEAD = np.dtype([("start", np.int32), ("length", np.int32), ("room", np.int32)])


class Segments:
    def __init__(self, cell: np.dtype[Any]) -> None:
        self.heads = records(HEAD)
        self.cells = records(cell)
        self._used = 0

    def reserve(self, nodes: int) -> None:
        self.heads = grown(self.heads, nodes)

    def append(self, owners: Array) -> Array:
        """Add a cell to each owner's list, for the caller to fill. Gives its place in the list."""
        places, moves, self._used = _lengthen(self.heads, owners, self._used)
        self.cells = grown(self.cells, self._used)
        _move(self.cells, moves)
        return places


@kernel
def _lengthen(heads: Records, owners: Array, used: int) -> tuple[Array, Array, int]:
    places = np.empty(len(owners), np.int32)
    for index, owner in enumerate(owners):
        places[index] = heads[owner].length
        heads[owner].length += 1
    moves, count = np.empty((len(owners), 3), np.int32), 0
    for owner in owners:
        head = heads[owner]
        if head.length > head.room:
            if head.room:
                moves[count, 0], moves[count, 1], moves[count, 2] = head.start, used, head.room
                count += 1
            head.room = head.length + head.length // (2 if head.room else 16)
            head.start = used
            used += head.room
    return places, moves[:count], used


@kernel
def _move(cells: Records, moves: Array) -> None:
    for move in range(len(moves)):
        for offset in range(moves[move, 2]):
            cells[moves[move, 1] + offset] = cells[moves[move, 0] + offset]
