"""The live scores by community. Who is in which is given; the engine's scores do not change."""

import numpy as np
import pyarrow as pa

from ripplerank.arrays import Array
from ripplerank.engine.engine import Engine
from ripplerank.engine.names import Names
from ripplerank.engine.rings import suspicious
from ripplerank.engine.rising import rising
from ripplerank.entities import Share
from ripplerank.fits import Members
from ripplerank.rankings import MAX_K, TopList

_TIED = 1 - 1e-9


class Membership:
    """Make another once the engine has been given more."""

    def __init__(self, engine: Engine, members: Members) -> None:
        self._engine, self.members = engine, members
        self._unit = engine.settle().unit
        assert engine.graph
        self._graph = engine.graph
        self._users, self._items = engine.ledger.accounts.ids, engine.ledger.vocabulary.keys
        self._community = np.full(len(self._users), -1, np.int8)
        self._community[self._users.find(members.ids)] = members.community
        self._community[0] = -1  # where those who are not live, or are erased, have landed

    def top(self, name: str, model: str, community: str) -> TopList:
        """The best of a community's members, of the items that it leads, or of the groups that
        have one of its members."""
        names = self.members.names
        number = names.index(community) if community in names else len(names)
        members = self._community == number
        if name == "suspicious":
            groups = suspicious(self._engine, len(members))
            ids = [[one["id"] for one in group] for group in groups.members or ()]
            held = [at for at, some in enumerate(ids) if members[_find(self._users, some)].any()]
            return groups.take(held[:MAX_K])
        if name == "rising":
            return rising(self._engine, MAX_K, self._led(number, posts=True))
        among = self._led(number, posts=False) if name == "viral_items" else members
        return self._engine.top(model, MAX_K, {name: among})[name]

    def shares(self, id: str, is_item: bool) -> list[Share]:
        """How all the live reposts of an item, or of a user, divide among the communities."""
        pairs = (self._graph.item_reposter if is_item else self._graph.author_reposter).pairs
        [node] = _find(self._items if is_item else self._users, [id])
        own = np.flatnonzero(pairs.left == node)
        own = own[pairs.instances[own] > 0]
        names = [*self.members.names, None]
        community = self._community[pairs.right[own]] % len(names)
        weights = np.bincount(community, pairs.weight[own], len(names)) / self._unit
        accounts = np.bincount(community, minlength=len(names))
        total = float(weights.sum())
        return [
            Share(community=name, weight=weight, share=weight / total, accounts=count)
            for name, weight, count in zip(names, weights.tolist(), accounts.tolist(), strict=True)
            if total > 0
        ]

    def _led(self, number: int, posts: bool) -> Array:
        """Marks the items that this community spreads, and no other community spreads more."""
        reposts, adoptions = self._graph.item_reposter.pairs, self._graph.adoptions.pairs
        uses = [(reposts.left, self._community[reposts.right], reposts.weight)]
        if posts:
            uses.append((adoptions.right, self._community[adoptions.left], adoptions.weight))
        own, most = np.zeros((2, len(self._items)))
        for one in range(len(self.members.names)):
            spread = np.zeros(len(most))
            for item, community, weight in uses:
                theirs = np.flatnonzero(community == one)
                spread += np.bincount(item[theirs], weight[theirs], len(most))
            most, own = np.maximum(most, spread), spread if one == number else own
        return (own > 0) & (own >= most * _TIED)


def _find(names: Names, ids: list[str]) -> Array:
    return names.find(pa.array(ids, pa.string()))
