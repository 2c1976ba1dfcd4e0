"""A stream as numbers alone, and an engine that is shown it only up to a chosen time."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import msgspec
import numpy as np
import pyarrow as pa

from ripplerank.arrays import Array, Column, grown, numbers
from ripplerank.engine.clock import Moment
from ripplerank.engine.engine import WALKS_FROM, Engine
from ripplerank.engine.graph import Graph
from ripplerank.errors import InputError
from ripplerank.events.batch import Kind
from ripplerank.models.stream import Stream
from ripplerank.models.synthetic import batch_of
from ripplerank.parameters import Parameters

ROLES = ("authors", "items", "reposters")


class Scored(NamedTuple):
    """One scorer's view of one role."""

    values: Array
    live: Array  # nonzero for those that it ranks
    entity: Array  # the timeline's number for each place


class Spread(NamedTuple):
    """The propagation instances, in order of time."""

    author: Array
    item: Array
    reposter: Array
    time: Array
    act: Array


@dataclass(frozen=True)
class Timeline:
    """The acts that have an item, in order of time. The columns are those of `Stream`, but only
    the users of these acts are numbered."""

    time: Array
    user: Array
    author: Array
    message: Array
    item_lists: Column
    users: int
    items: int

    @classmethod
    def of(cls, stream: Stream) -> Self:
        rows = np.flatnonzero(np.diff(numbers(stream.item_lists.offsets)))
        user, author = stream.user[rows], stream.author[rows]
        if not stream.is_repost.any():
            raise InputError(f"there is no repost of another's post among {len(stream):,} events")
        if not (author >= 0).any():
            raise InputError(
                f"none of the {np.count_nonzero(stream.is_repost):,} reposts has an item; "
                "--items hashtag,link,post makes every repost count"
            )
        active = np.zeros(len(stream.users) + 1, bool)
        active[user] = active[author] = True
        number = np.append(np.cumsum(active[:-1]) - 1, -1).astype(np.int32)
        columns = stream.time[rows], number[user], number[author], stream.message[rows]
        return cls(*columns, stream.item_lists.take(rows), int(number[-2]) + 1, len(stream.items))

    def take(self, rows: Array) -> Self:
        columns = (column[rows] for column in (self.time, self.user, self.author, self.message))
        time, user, author, message = columns
        lists = self.item_lists.take(rows)
        return type(self)(time, user, author, message, lists, self.users, self.items)

    @property
    def sizes(self) -> tuple[int, int, int]:
        return self.users, self.items, self.users

    @cached_property
    def spread(self) -> Spread:
        act = np.repeat(np.arange(len(self.time)), np.diff(numbers(self.item_lists.offsets)))
        reposted = self.author[act] >= 0
        act, item = act[reposted], numbers(self.item_lists.flatten())[reposted]
        return Spread(self.author[act], item, self.user[act], self.time[act], act)


class Replay:
    """The product's own engine. It holds no event later than its clock, so it cannot cheat."""

    def __init__(
        self, timeline: Timeline, parameters: Parameters, walks_from: float = WALKS_FROM
    ) -> None:
        # The stream has already been filtered, and its posts made items if they are to be.
        unfiltered = msgspec.structs.replace(parameters, items=Parameters().items, languages=())
        self.engine = Engine(unfiltered, walks_from=walks_from)
        self._timeline, self._fed = timeline, 0
        self._graph: Graph | None = None  # a new one may number its users and items anew
        self._entities, self._known = [np.zeros(1, np.int32)] * 2, [1, 1]

    def advance(self, clock: int) -> None:
        timeline = self._timeline
        rows = np.arange(self._fed, np.searchsorted(timeline.time, clock, "right"))
        author, self._fed = timeline.author[rows], self._fed + len(rows)
        if len(author):
            columns = {
                "kind": np.where(author >= 0, Kind.REPOST, Kind.POST).astype(np.int8),
                "id": rows,
                "time": timeline.time[rows],
                "user": timeline.user[rows],
                "author": pa.array(author, mask=author < 0),
                "items": timeline.item_lists.take(rows),
            }
            self.engine.add(batch_of(columns))
        self.engine.clock.resume(Moment(clock, firm=True))

    def scores(self, models: Iterable[str]) -> dict[str, list[Scored]]:
        reach = self.engine.settle().reach
        users, items = self._numbering()
        return {
            model: list(
                map(Scored, self.engine.scores(model), reach, (users, items, users), strict=True)
            )
            for model in models
        }

    def _numbering(self) -> list[Array]:
        if self._graph is not self.engine.graph:
            self._graph, self._known = self.engine.graph, [1, 1]
        ledger = self.engine.ledger
        for kind, names in enumerate((ledger.accounts.ids, ledger.vocabulary.keys)):
            known, self._known[kind] = self._known[kind], len(names)
            if known < len(names):
                entities = self._entities[kind] = grown(self._entities[kind], len(names))
                entities[known : len(names)] = numbers(names.column()[known:].cast(pa.int32()))
        return self._entities
