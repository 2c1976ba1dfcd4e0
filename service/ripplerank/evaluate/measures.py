"""What is measured of a ranking: its leaders, their overlap and coverage, and rank correlation."""

import heapq
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
lazy from scipy.stats import rankdata

from ripplerank.arrays import Array
from ripplerank.engine.jit import kernel
from ripplerank.evaluate.timeline import Scored

DEPTH = 100  # places of each list that are looked at


@kernel
def leaders(scored: Scored, lot: Array) -> Array:
    """The best entities, best first. Scores equal to seven digits go by their `lot`."""
    heap = [(np.float32(-1), np.int64(0), np.int64(-1))] * DEPTH
    floor = np.float32(-1)
    for place in range(len(scored.values)):
        value = np.float32(scored.values[place])
        if value >= floor and scored.live[place]:
            entity = scored.entity[place]
            heapq.heappushpop(heap, (value, np.int64(lot[entity]), np.int64(entity)))
            floor = heap[0][0]
    return np.array([entity for _, _, entity in sorted(heap)[::-1] if entity >= 0], np.int32)


@kernel
def places(top: Array, entities: Array) -> Array:
    """The place of each of `entities` in `top`, from 0, or DEPTH."""
    order = np.argsort(top)
    ascending, found = top[order], np.full(len(entities), DEPTH)
    for index, at in enumerate(np.searchsorted(ascending, entities)):
        if at < len(top) and ascending[at] == entities[index]:
            found[index] = order[at]
    return found


@kernel
def within(places: Array) -> Array:
    """How many of these places are in the top 1, the top 2, and so on."""
    return np.cumsum(np.bincount(places, minlength=DEPTH + 1)[:DEPTH])


@kernel
def jaccard(one: Array, other: Array) -> Array:
    """Of the two lists' top 1, top 2, and so on. NaN if both are empty."""
    both = within(np.maximum(places(one, other), np.arange(len(other))))
    depths = np.arange(1, DEPTH + 1)
    overlap: Array = both / (np.minimum(depths, len(one)) + np.minimum(depths, len(other)) - both)
    return overlap


def rank_correlations(scores: Mapping[str, Scored], among: Array, size: int) -> Array:
    """Spearman's, of each two scorers, over those of `among` that both rank; NaN if undefined."""
    columns = []
    for scored in scores.values():
        live, values = np.flatnonzero(scored.live), np.full(size, np.nan, np.float32)
        values[scored.entity[live]] = scored.values[live]
        columns.append(values[among])
    ranks: dict[tuple[int, bytes], Array] = {}

    def centred(column: int, shared: Array) -> Array:
        if (key := (column, shared.tobytes())) not in ranks:
            ranks[key] = rankdata(columns[column][shared]) - (shared.sum() + 1) / 2
        return ranks[key]

    found = np.eye(len(columns))
    for one, other in combinations(range(len(columns)), 2):
        shared = ~np.isnan(columns[one] + columns[other])
        first, second = centred(one, shared), centred(other, shared)
        spread = np.linalg.norm(first) * np.linalg.norm(second)
        found[one, other] = found[other, one] = first @ second / spread if spread else np.nan
    return found


class Mean:
    """The running mean of arrays of one shape, leaving out NaNs."""

    def __init__(self, *shape: int) -> None:
        self._sum, self.count = np.zeros(shape), np.zeros(shape, int)

    def add(self, values: Array | Sequence[object]) -> None:
        given = np.asarray(values, float)
        known = ~np.isnan(given)
        self._sum += np.where(known, given, 0)
        self.count += known

    @property
    def value(self) -> Array:
        unknown = np.full(self._sum.shape, np.nan)
        mean: Array = np.divide(self._sum, self.count, out=unknown, where=self.count > 0)
        return mean


def cells(values: Array) -> list[float | None]:
    return [None if np.isnan(value) else round(value, 6) for value in values.tolist()]
