"""The models' formulas (docs/models.md), over the pair tables. Scores come out amplified."""

from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ripplerank.arrays import Array, Records
from ripplerank.engine.breadth import evenness as evenness
from ripplerank.engine.graph import Graph
from ripplerank.engine.jit import kernel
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
        self._margins = graph.margins()
        self.totals = Roles(*(accounts.total for _, accounts in self._margins))
        self.reach = Roles(*(accounts.partners for _, accounts in self._margins))

    @cached_property
    def breadth(self) -> Roles:
        return Roles(
            *(
                every[: len(some)]
                for every, some in zip(self._graph.breadth(), self.totals, strict=True)
            )
        )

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
        reposters = 2 * reposter_rank  # a rank counts whole where a rate counts half
        items = self._item_rates(2 * author_rank, reposters)
        authors = self._author_rates(items, reposters)
        return Roles(authors, items, self._reposter_rates(authors, items))

    def extended(self, guess: Roles | None) -> Roles:
        """Earlier rates of t-mdu, with a first guess for those who are new since."""
        rates = Roles(*(breadth / 2 for breadth in self.breadth))
        for rate, known in zip(rates, guess or (), strict=False):
            rate[: len(known)] = known
        return rates

    def mdu(self, guess: Roles | None) -> Roles:
        """Rates of t-mdu. They are updated in turn: all at once they can oscillate for ever."""
        rates = self.extended(guess)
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
        authors, items = self.capped
        return Roles(
            np.minimum(scores.authors, authors), np.minimum(scores.items, items), scores.reposters
        )

    @cached_property
    def capped(self) -> list[Array]:
        """For authors and for items: the weight from each reposter, held to `cap`, summed."""
        cap, graph = self._parameters.cap * self.unit, self._graph
        return self._graph.side_by_side(
            partial(_capped, graph.author_reposter.pairs, cap, len(self.totals.authors)),
            partial(_capped, graph.item_reposter.pairs, cap, len(self.totals.items)),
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
        size = len(self.totals[role])
        one, other = self._graph.side_by_side(
            *(
                partial(_weighted_sums, table.pairs, on_left, rates, size)
                for table, on_left, rates in partners
            )
        )
        return _discounted(one, other, self._margins[role][1], self.breadth[role])


@kernel
def _weighted_sums(pairs: Records, on_left: bool, values: Array, size: int) -> Array:
    sums = np.zeros(size)
    for pair in pairs:
        node, partner = (pair.left, pair.right) if on_left else (pair.right, pair.left)
        sums[np.uint32(node)] += pair.weight * values[np.uint32(partner)]
    return sums


@kernel
def _discounted(sums: Array, more: Array, margins: Records, breadth: Array) -> Array:
    for node in range(len(sums)):
        total = margins[node].total
        discount = 1 - (sums[node] + more[node]) / (2 * total) if total else 0.0
        # On a graph of one edge it is exactly zero, which rounding must not hide.
        sums[node] = breadth[node] * discount if discount > 1e-12 else 0.0
    return sums


@kernel
def _capped(pairs: Records, cap: float, size: int) -> Array:
    sums = np.zeros(size)
    for pair in pairs:
        sums[np.uint32(pair.left)] += min(pair.weight, cap)
    return sums
