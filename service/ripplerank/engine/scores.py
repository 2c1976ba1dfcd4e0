"""The models' formulas (docs/models.md), over the pair tables. Scores come out amplified."""

from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ripplerank.arrays import Array, Records
from ripplerank.engine.graph import Graph
from ripplerank.engine.jit import kernel
from ripplerank.engine.pairs import PairTable
from ripplerank.engine.passes import side_by_side, weighted_and_capped, weighted_sums
from ripplerank.parameters import Parameters

AUTHOR, ITEM, REPOSTER = range(3)

_CONVERGED = 1e-8
_RATE, _RANK = 0.5, 1.0  # how much of a partner's rate, or of its rank, is discounted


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
        (authors, items, reposters), adoptions = self.totals, self._graph.adoptions
        return Roles(
            _per_adoption(authors, adoptions.lefts, self.unit),
            _per_adoption(items, adoptions.rights, self.unit),
            reposters,
        )

    def inc(self, author_rank: Array, reposter_rank: Array) -> tuple[Roles, Roles]:
        """The scores of `inc`, in which propagation rank stands in for rates that are not yet
        known, and of `guarded`, in which no account adds more than `cap` to another's score."""
        graph, cap = self._graph, self._parameters.cap * self.unit
        users, items, size = graph.users, graph.items, len(graph.item_reposter)
        author_item, author_reposter = graph.author_item.pairs, graph.author_reposter.pairs
        item_reposter = graph.item_reposter.pairs

        of_items, of_authors, by_authors = side_by_side(
            size,
            partial(weighted_and_capped, item_reposter, reposter_rank, cap, items),
            partial(weighted_and_capped, author_reposter, reposter_rank, cap, users),
            partial(weighted_sums, author_item, False, author_rank, items),
        )
        item_rate = self._discounted(ITEM, by_authors, _RANK, of_items.real, _RANK)
        by_items = weighted_sums(author_item, True, item_rate, users)
        author_rate = self._discounted(AUTHOR, by_items, _RATE, of_authors.real, _RANK)
        rates = Roles(author_rate, item_rate, self._reposter_rates(author_rate, item_rate))

        inc = self.of_rates(rates)
        guarded = np.minimum(inc.authors, of_authors.imag), np.minimum(inc.items, of_items.imag)
        return inc, Roles(*guarded, inc.reposters)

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

    def _item_rates(self, authors: Array, reposters: Array) -> Array:
        graph = self._graph
        return self._rates(
            ITEM, (graph.author_item, False, authors), (graph.item_reposter, True, reposters)
        )

    def _author_rates(self, items: Array, reposters: Array) -> Array:
        graph = self._graph
        return self._rates(
            AUTHOR, (graph.author_item, True, items), (graph.author_reposter, True, reposters)
        )

    def _reposter_rates(self, authors: Array, items: Array) -> Array:
        graph = self._graph
        return self._rates(
            REPOSTER, (graph.author_reposter, False, authors), (graph.item_reposter, False, items)
        )

    def _rates(self, role: int, *partners: tuple[PairTable, bool, Array]) -> Array:
        """breadth * (1 - half the mean of one partner's rate - half the mean of the other's)."""
        size = len(self.totals[role])
        one, other = side_by_side(
            len(self._graph.item_reposter),
            *(
                partial(weighted_sums, table.pairs, on_left, rates, size)
                for table, on_left, rates in partners
            ),
        )
        return self._discounted(role, one, _RATE, other, _RATE)

    def _discounted(self, role: int, one: Array, share: float, other: Array, its: float) -> Array:
        return _discounted(one, share, other, its, self._margins[role][1], self.breadth[role])


@kernel
def _per_adoption(totals: Array, adoptions: Records, unit: float) -> Array:
    ratios = np.empty(len(totals))
    for node in range(len(totals)):
        weight = adoptions[node].total / unit
        ratios[node] = totals[node] / weight if weight > 0 else np.nan
    return ratios


@kernel
def _discounted(
    sums: Array, share: float, more: Array, its_share: float, margins: Records, breadth: Array
) -> Array:
    """Rates, written over `sums`."""
    for node in range(len(sums)):
        total = margins[node].total
        discount = 1 - (share * sums[node] + its_share * more[node]) / total if total else 0.0
        # On a graph of one edge it is exactly zero, which rounding must not hide.
        sums[node] = breadth[node] * discount if discount > 1e-12 else 0.0
    return sums
