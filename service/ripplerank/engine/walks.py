"""Propagation rank, from one stored random walk for each live node (thesis, 4.5.3).

The walks stay distributed exactly as if they had just been drawn on the present graph. When a
node gains weight, each stored move out of it goes to an added edge with probability
added / total; when an edge loses weight, each move along it is redrawn with probability
lost / former weight. The rest of a rerouted walk is drawn afresh. (The thesis redraws every walk
that touches a changed node, which throws away just those that reach the hubs.)

A walk's length does not depend on the graph, so it keeps its places in `path` for good. A visit
takes 13 bytes, and a walk has 6.4 of them on average.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ripplerank.arrays import Array, Records, grown
from ripplerank.engine.edges import Edges, ends, neighbours_at
from ripplerank.engine.jit import AHEAD, inlined, kernel, prefetch, uniform
from ripplerank.engine.pairs import PairTable
from ripplerank.engine.segments import Segments

STOP = 0.15
MAX_NODES = 20

_VISIT = np.dtype([("position", np.int32)])


class _State(NamedTuple):
    path: Array  # the node at each position, or 0 while the walk's own node is not live
    is_last: Array  # by position
    place: Array  # by position: where it stands among its node's visits
    start: Array  # by node: the first position of its walk, or 0
    visit_heads: Records
    visits: Records
    edge_heads: Records
    edges: Records
    authors: Records
    reposters: Records
    random: Array


class Walks:
    def __init__(
        self, table: PairTable, users: int, seed: int, stored: Array | None = None
    ) -> None:
        """Draw walks on the author-reposter `table`, or adopt the `paths()` of an equal graph."""
        self.redrawn = 0  # walks rerouted since then
        self._table = table
        self._edges = Edges()
        self._visits = Segments(_VISIT)
        self._random = np.array([seed], np.uint64)
        self._path, self._place = np.zeros(1, np.int32), np.zeros(1, np.int32)
        self._is_last = np.ones(1, bool)
        self._start = np.zeros(1, np.int32)
        self._size = 1
        self.reserve(users)
        self._edges.update(table.pairs, np.zeros(0, np.int32), np.zeros(0))
        if stored is None:
            self._index(self._begin(np.arange(2 * users, dtype=np.int32)))
        else:
            last = np.flatnonzero(stored < 0)
            lengths = np.diff(last, prepend=-1)
            self._allot(np.abs(stored[last - lengths + 1]), lengths)
            self._path[1 : self._size] = np.abs(stored)
            self._index(np.arange(1, self._size, dtype=np.int32))

    def __len__(self) -> int:
        """About how many walks there are."""
        return 1 + int(self._size * STOP)

    def reserve(self, users: int) -> None:
        self._start = grown(self._start, 2 * users)
        self._visits.reserve(2 * users)
        self._edges.trees.reserve(2 * users)

    def paths(self) -> Array:
        """The nodes of all walks, end to end, with each walk's last one negated."""
        path = self._path[: self._size]
        return np.where(self._is_last[: self._size], -path, path)[path > 0]

    def ranks(self, users: int) -> tuple[Array, Array]:
        """Each user's share of all visits, as an author and as a reposter."""
        return _shares(self._visits.heads.length[: 2 * users])

    def update(self, edges: Array, weight: Array, sign: int) -> None:
        """Follow the table, whose `edges` have just gained (`sign` 1) or lost (-1) `weight`."""
        changed, inverse = np.unique(edges, return_inverse=True)
        change = np.bincount(inverse, weight)
        pairs = self._table.pairs[changed]
        self._edges.update(self._table.pairs, changed, sign * change)
        nodes, neighbours = ends(pairs)
        if sign > 0:
            order = np.argsort(nodes, kind="stable")
            gains = nodes[order], neighbours[order], np.tile(change, 2)[order]
            moves, targets = _diverted(self._state(), *gains)
        else:
            _end_walks(self._state(), nodes)
            lost = change / (pairs.weight + change)
            moves = _undermined(self._state(), nodes[: len(lost)], neighbours[: len(lost)], lost)
            targets = np.zeros(len(moves), np.int32)
        order = np.argsort(moves, kind="stable")
        first = order[_cut(self._state(), moves[order])]
        moves, targets = moves[first], targets[first]
        self.redrawn += len(moves)
        # A move with a target goes there, and one without is drawn like the rest of its walk.
        placed = moves[targets > 0] + 1
        self._path[placed] = targets[targets > 0]
        drawn = _walk_on(self._state(), moves + (targets > 0))
        self._index(np.concatenate([placed, drawn, self._begin(np.unique(nodes))]))

    def _begin(self, nodes: Array) -> Array:
        """Draw a walk from each of these nodes that is live and has none. Gives its positions."""
        nodes = _unwalked(self._state(), nodes)
        homeless = nodes[self._start[nodes] == 0]
        self._allot(homeless, _lengths(len(homeless), self._random))
        self._path[starts := self._start[nodes]] = nodes
        return np.concatenate([starts, _walk_on(self._state(), starts)])

    def _allot(self, nodes: Array, lengths: Array) -> None:
        after = self._size + np.cumsum(lengths)
        self._size += int(lengths.sum())
        self._path, self._place = grown(self._path, self._size), grown(self._place, self._size)
        self._is_last = grown(self._is_last, self._size)
        self._start[nodes] = after - lengths
        self._is_last[after - 1] = True

    def _index(self, positions: Array) -> None:
        nodes = self._path[positions]
        self._place[positions] = places = self._visits.append(nodes)
        self._visits.cells.position[self._visits.heads.start[nodes] + places] = positions

    def _state(self) -> _State:
        visits, trees, table = self._visits, self._edges.trees, self._table
        return _State(
            *(self._path, self._is_last, self._place, self._start, visits.heads, visits.cells),
            *(trees.heads, trees.cells, table.lefts, table.rights, self._random),
        )


@inlined
def _total(state: _State, node: int) -> Any:
    return state.reposters[node // 2].total if node % 2 else state.authors[node // 2].total


@inlined
def _unindex(state: _State, position: int) -> None:
    head = state.visit_heads[state.path[position]]
    head.length -= 1
    moved = state.visits[head.start + head.length].position
    state.visits[head.start + state.place[position]].position = moved
    state.place[moved] = state.place[position]


@kernel
def _lengths(count: int, random: Array) -> Array:
    lengths = np.ones(count, np.int64)
    for index in range(count):
        while lengths[index] < MAX_NODES and uniform(random) >= STOP:
            lengths[index] += 1
    return lengths


@kernel
def _unwalked(state: _State, nodes: Array) -> Array:
    found = [
        node for node in nodes if _total(state, node) > 0 and not state.path[state.start[node]]
    ]
    return np.array(found, np.int32)


@kernel
def _walk_on(state: _State, going: Array) -> Array:
    """Draw the rest of the walks from these positions, all a move at a time. Gives the new ones."""
    path, is_last, random = state.path, state.is_last, state.random
    drawn, size = np.empty((MAX_NODES - 1) * len(going), np.int32), 0
    while len(going):
        nodes, weight, count = np.empty(len(going), np.int32), np.empty(len(going)), 0
        for position in going:
            drawn[size + count], nodes[count] = position + 1, path[position]
            count += not is_last[position]
        for walk in range(count):
            weight[walk] = uniform(random) * _total(state, nodes[walk])
        reached = neighbours_at(state.edge_heads, state.edges, nodes[:count], weight)
        going, size = drawn[size : size + count], size + count
        for walk in range(count):
            path[going[walk]] = reached[walk]
    return drawn[:size]


@kernel
def _end_walks(state: _State, nodes: Array) -> None:
    """Withdraw the walk of each of these nodes that is no longer live."""
    for node in nodes:
        position = state.start[node]
        while _total(state, node) == 0 and state.path[position]:
            _unindex(state, position)
            state.path[position] = 0
            position += not state.is_last[position]


@inlined
def _reaching(sums: Array, low: int, high: int, value: float) -> int:
    """Bisection. A kernel that calls `np.searchsorted` makes numba import SciPy to load it."""
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if sums[middle] < value else (low, middle)
    return low


@kernel
def _diverted(state: _State, nodes: Array, neighbours: Array, gain: Array) -> tuple[Array, Array]:
    """The moves that go over to added weight, and where each goes. `nodes` is sorted."""
    moves, targets = [], []
    end = 0
    while end < len(nodes):
        first, node = end, nodes[end]
        end += 1
        while end < len(nodes) and nodes[end] == node:
            gain[end] += gain[end - 1]
            end += 1
        added, head = gain[end - 1], state.visit_heads[node]
        # Geometric skips find the chosen visits without looking at a hub's others.
        rate = -math.log1p(-min(added / _total(state, node), 1 - 1e-16))
        visit = -1.0
        while True:
            visit += 1 + np.floor(-math.log1p(-uniform(state.random)) / max(rate, 1e-300))
            if visit >= head.length:
                break
            position = state.visits[head.start + int(visit)].position
            if not state.is_last[position]:
                edge = _reaching(gain, first, end - 1, uniform(state.random) * added)
                moves.append(position)
                targets.append(neighbours[edge])
    return np.array(moves, np.int32), np.array(targets, np.int32)


@kernel
def _undermined(state: _State, authors: Array, reposters: Array, lost: Array) -> Array:
    """The moves, in either direction, that used the `lost` share of these edges."""
    moves = []
    for edge in range(len(lost)):
        near, far = authors[edge], reposters[edge]
        if state.visit_heads[near].length > state.visit_heads[far].length:
            near, far = far, near
        head = state.visit_heads[near]
        for visit in range(head.start, head.start + head.length):
            position = state.visits[visit].position
            for move, other in ((position - 1, position - 1), (position + 0, position + 1)):
                used = not state.is_last[move] and state.path[other] == far
                if used and uniform(state.random) < lost[edge]:
                    moves.append(move)
    return np.array(moves, np.int32)


@kernel
def _cut(state: _State, moves: Array) -> Array:
    """Withdraw each walk's visits after the first of its `moves`, which are sorted. Marks those."""
    first, tails = np.zeros(len(moves), np.bool_), np.empty(MAX_NODES * len(moves), np.int32)
    size = position = 0
    for index, move in enumerate(moves):
        coming = moves[min(index + AHEAD, len(moves) - 1)]
        prefetch(state.is_last, coming)
        if move > position:
            first[index], position = True, move
            while not state.is_last[position]:
                position += 1
                tails[size] = position
                size += 1
    for at in range(size):
        if at + 3 * AHEAD < size:
            far, near = tails[at + 3 * AHEAD], tails[at + AHEAD]
            prefetch(state.path, far)
            prefetch(state.place, far)
            prefetch(state.visit_heads, state.path[tails[at + 2 * AHEAD]])
            prefetch(state.visits, state.visit_heads[state.path[near]].start + state.place[near])
        _unindex(state, tails[at])
    return first


@kernel
def _shares(visits: Array) -> tuple[Array, Array]:
    authors, reposters, total = np.empty(len(visits) // 2), np.empty(len(visits) // 2), 0
    for node in range(len(visits)):
        total += visits[node]
    each = 1 / max(total, 1)
    for user in range(len(authors)):
        authors[user], reposters[user] = visits[2 * user] * each, visits[2 * user + 1] * each
    return authors, reposters
