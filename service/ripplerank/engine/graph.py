"""The live instances as three pair tables of amplified weights (thesis, eq. 4.6-4.7).

A weight is 2 ** (half-lives from the landmark to its step), so time passing touches nothing.
"""

from functools import partial

import numpy as np

from ripplerank.arrays import Array, Records
from ripplerank.engine.breadth import Breadth
from ripplerank.engine.ledger import Instances
from ripplerank.engine.pairs import LIGHTEST, PairTable
from ripplerank.engine.passes import side_by_side
from ripplerank.parameters import Parameters

# Half-lives after which the landmark moves. A float64 would overflow at 1,024.
_LANDMARK_SPAN = 64
_PASSES_PER_UPDATE = 10  # what an update of a pair costs, against passing over it


class Graph:
    def __init__(self, parameters: Parameters, clock: int) -> None:
        self.author_item = PairTable()
        self.author_reposter = PairTable()
        self.item_reposter = PairTable()
        self.adoptions = PairTable()  # authors by items, from original posts
        self.instances = 0
        self.users = self.items = 1  # one more than the highest number
        self._tables = (self.author_reposter, self.item_reposter, self.author_item, self.adoptions)
        self._parameters = parameters
        self._breadth = [Breadth(parameters) for _ in range(3)]
        self._landmark = parameters.step_of(clock)
        self._half_lives_per_step = parameters.half_lives_per_step

    def _half_lives(self, time: Array | int) -> Array:
        return (self._parameters.step_of(time) - self._landmark) * self._half_lives_per_step  # type: ignore[no-any-return]

    def unit(self, clock: int) -> float:
        """The amplified weight of an instance at the clock."""
        return float(np.exp2(self._half_lives(clock)))

    def needs_rebuilding(self, clock: int) -> bool:
        eroded = any(table.eroded for table in self._tables)
        return eroded or bool(self._half_lives(clock) > _LANDMARK_SPAN)

    def reserve(self, users: int, items: int) -> None:
        self.users, self.items = users, items
        self.author_item.reserve(users, items)
        self.author_reposter.reserve(users, users)
        self.item_reposter.reserve(items, users)
        self.adoptions.reserve(users, items)

    def update(self, instances: Instances, sign: int) -> tuple[Array, Array]:
        """Put instances in or take them out. Gives the edge and the weight of each repost's."""
        weight = np.maximum(np.exp2(self._half_lives(instances.time)), LIGHTEST)
        spread = instances.reposter > 0
        author, item, reposter, moved = (column[spread] for column in (*instances[:3], weight))
        jobs = [
            (author, reposter, moved),
            (item, reposter, moved),
            (author, item, moved),
            (instances.author[~spread], instances.item[~spread], weight[~spread]),
        ]
        edges, *_ = side_by_side(
            len(weight) * _PASSES_PER_UPDATE,
            *(
                partial(table.update, *job, sign)
                for table, job in zip(self._tables, jobs, strict=True)
            ),
        )
        sizes = (self.users, self.items, self.users)
        for breadth, nodes, size in zip(
            self._breadth, (author, item, reposter), sizes, strict=True
        ):
            breadth.touch(nodes, size)
        self.instances += sign * len(moved)
        return edges, moved

    def margins(self) -> list[tuple[Records, Records]]:
        """Of authors, items and reposters. The second is over the accounts on the other side."""
        by_item, by_reposter, spread = self.author_item, self.author_reposter, self.item_reposter
        return [
            (by_item.lefts[: self.users], by_reposter.lefts[: self.users]),
            (by_item.rights[: self.items], spread.lefts[: self.items]),
            (spread.rights[: self.users], by_reposter.rights[: self.users]),
        ]

    def breadth(self) -> list[Array]:
        return [
            one.values(*margins) for one, margins in zip(self._breadth, self.margins(), strict=True)
        ]
