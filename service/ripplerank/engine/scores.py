"""The models' formulas (docs/models.md), over the pair tables. Scores come out amplified."""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ripplerank.arrays import Array, Records
from ripplerank.engine.graph import Graph
from ripplerank.engine.jit import inlined, kernel
from ripplerank.engine.pairs import PairTable
from ripplerank.parameters import Parameters

_CONVERGED = 1e-8


class Roles(NamedTuple):
    """One value for each author, item and reposter, in the order of the three lists."""

    authors: Array
    items: Array
    reposters: Array


class Scores:
    """The scores of one state of the graph. What two models share is computed once."""

    def __init__(self, graph: Graph, parameters: Parameters, unit: float) -> None:
        self._graph = graph
        self._parameters = parameters
        self.unit = unit
        by_item, by_reposter, spread = graph.author_item, graph.author_reposter, graph.item_reposter
        # Each role's two distributions; the second is over the accounts on the other side.
        self._margins = (
            (by_item.lefts[: graph.users], by_reposter.lefts[: graph.users]),
            (by_item.rights[: graph.items], spread.lefts[: graph.items]),
            (spread.rights[: graph.users], by_reposter.rights[: graph.users]),
        )
        self.totals = Roles(*(accounts.total for _, accounts in self._margins))
        self.reach = Roles(*(accounts.partners for _, accounts in self._margins))

    @cached_property
    def breadth(self) -> Roles:
        delta, beta = self._parameters.delta, self._parameters.beta
        return Roles(*(_breadth(one, other, delta, beta) for one, other in self._margins))

    def ratio(self) -> Roles:
        """NaN for an author or an item with no live adoption."""
        adoptions = self._graph.adoptions
        ratios = []
        for total, adopted in zip(self.totals, (adoptions.lefts, adoptions.rights), strict=False):
            weight = adopted.total[: len(total)] / self.unit
            ratios.append(
                np.divide(total, weight, out=np.full(len(total), np.nan), where=weight > 0)
            )
        return Roles(ratios[0], ratios[1], self.totals.reposters)

    def inc(self, author_rank: Array, reposter_rank: Array) -> Roles:
        """Rates of the incremental model: propagation rank stands in for what is not yet known."""
        items = self._item_rates(2 * author_rank, 2 * reposter_rank)
        authors = self._author_rates(items, 2 * reposter_rank)
        return Roles(authors, items, self._reposter_rates(authors, items))

    def mdu(self, guess: Roles | None) -> Roles:
        """Rates of t-mdu. They are updated in turn: all at once they can oscillate for ever."""
        rates = Roles(*(breadth / 2 for breadth in self.breadth))
        for rate, known in zip(rates, guess or (), strict=False):
            rate[: len(known)] = known
        while True:
            items = self._item_rates(rates.authors, rates.reposters)
            authors = self._author_rates(items, rates.reposters)
            before, rates = rates, Roles(authors, items, self._reposter_rates(authors, items))
            if all(
                np.abs(new - old).max() < _CONVERGED for new, old in zip(rates, before, strict=True)
            ):
                return rates

    def of_rates(self, rates: Roles) -> Roles:
        return Roles(*(rate * total for rate, total in zip(rates, self.totals, strict=True)))

    def guard(self, scores: Roles) -> Roles:
        """No one account may add more than `cap` to an author's or an item's score."""
        cap, graph = self._parameters.cap * self.unit, self._graph
        authors = _capped(graph.author_reposter.pairs, cap, len(scores.authors))
        items = _capped(graph.item_reposter.pairs, cap, len(scores.items))
        return Roles(
            np.minimum(scores.authors, authors), np.minimum(scores.items, items), scores.reposters
        )

    def _item_rates(self, authors: Array, reposters: Array) -> Array:
        graph = self._graph
        return self._rates(
            1, (graph.author_item, False, authors), (graph.item_reposter, True, reposters)
        )

    def _author_rates(self, items: Array, reposters: Array) -> Array:
        graph = self._graph
        return self._rates(
            0, (graph.author_item, True, items), (graph.author_reposter, True, reposters)
        )

    def _reposter_rates(self, authors: Array, items: Array) -> Array:
        graph = self._graph
        return self._rates(
            2, (graph.author_reposter, False, authors), (graph.item_reposter, False, items)
        )

    def _rates(self, role: int, *partners: tuple[PairTable, bool, Array]) -> Array:
        """breadth * (1 - half the mean of one partner's rate - half the mean of the other's)."""
        sums = np.zeros(len(self.totals[role]))
        for table, on_left, rates in partners:
            _add_weighted(table.pairs, on_left, rates, sums)
        _discount(sums, self._margins[role][1], self.breadth[role])
        return sums


@inlined
def evenness(margin: Any, delta: float) -> float:
    """The normalised entropy H of one row or column."""
    if margin.partners <= 1:
        return delta
    entropy = math.log(margin.total) - margin.w_log_w / margin.total
    return delta + (1 - delta) * min(max(entropy / math.log(margin.partners), 0.0), 1.0)


@kernel
def _breadth(one: Records, other: Records, delta: float, beta: float) -> Array:
    breadth = np.zeros(len(one))
    for node in range(len(one)):
        if one[node].partners:
            both = evenness(one[node], delta) * evenness(other[node], delta)
            breadth[node] = both * both if beta == 2 else both**beta
    return breadth


@kernel
def _add_weighted(pairs: Records, on_left: bool, values: Array, sums: Array) -> None:
    for pair in pairs:
        node, partner = (pair.left, pair.right) if on_left else (pair.right, pair.left)
        sums[np.uint32(node)] += pair.weight * values[np.uint32(partner)]


@kernel
def _discount(sums: Array, margins: Records, breadth: Array) -> None:
    for node in range(len(sums)):
        total = margins[node].total
        discount = 1 - sums[node] / (2 * total) if total else 0.0
        # On a graph of one edge it is exactly zero, which rounding must not hide.
        sums[node] = breadth[node] * discount if discount > 1e-12 else 0.0


@kernel
def _capped(pairs: Records, cap: float, size: int) -> Array:
    sums = np.zeros(size)
    for pair in pairs:
        sums[np.uint32(pair.left)] += min(pair.weight, cap)
    return sums
