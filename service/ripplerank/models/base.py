"""What every fitted model is: named arrays, over the users and the items of a stream."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Self

import msgspec
import numpy as np
import pyarrow.compute as pc

from ripplerank import times
from ripplerank.arrays import Array, numbers
from ripplerank.errors import InputError
from ripplerank.events.items import item_key
from ripplerank.models.options import Options, Progress, parse_options, recorded, silent
from ripplerank.models.stream import Roster, Stream
from ripplerank.models.tables import Cell, Ref, Table


class Info(msgspec.Struct, frozen=True, kw_only=True):
    model: str
    format: int
    description: str
    fitted_at: str
    since: str  # the times of its first and last events
    until: str
    events: int
    seed: int
    options: dict[str, Any]


class Fitted(ABC):
    """A subclass sets the three class variables and writes `learn` and `_summary`, and the
    look-ups that it has. The first line of its docstring is its help.

    Its state is `arrays` alone. They may hold text, but users and items only as numbers: shown
    through `user` and `item`, those that are erased or excluded drop out of every table.
    """

    name: ClassVar[str]  # that of its folder
    format: ClassVar[int]  # goes up whenever the arrays change their meaning
    Options: ClassVar[type[Options]]

    def __init__(
        self, info: Info, users: Roster, items: Roster, first_seen: Array, arrays: dict[str, Array]
    ) -> None:
        self.info, self.arrays = info, arrays
        self.users, self.items, self.first_seen = users, items, first_seen
        self.options: Any = parse_options(self.Options, info.options)
        self.exclude()

    @classmethod
    @abstractmethod
    def learn(
        cls, stream: Stream, options: Any, seed: int, progress: Progress
    ) -> Mapping[str, Array]:
        """The same for the same arguments. Too little data raises InputError, with the cause."""

    @abstractmethod
    def _summary(self, top: int) -> list[Table]:
        """What was learnt, with `top` places in each ranking."""

    def _about_user(self, user: int) -> list[Table]:
        return []

    def _about_item(self, item: int) -> list[Table]:
        return []

    @classmethod
    def describe(cls) -> str:
        return (cls.__doc__ or "").strip().partition("\n")[0]

    @classmethod
    def fit(
        cls, stream: Stream, *, seed: int = 0, progress: Progress = silent, **options: Any
    ) -> Self:
        parsed = parse_options(cls.Options, options)
        if not 0 <= seed < 2**63:
            raise InputError(f"the seed must be from 0 to 2**63 - 1, not {seed}")
        if not len(stream):
            raise InputError("there is no post or repost to fit on")
        arrays = cls.learn(stream, parsed, seed, progress)
        info = Info(
            model=cls.name,
            format=cls.format,
            description=cls.describe(),
            fitted_at=times.format_time(times.now()),
            since=times.format_time(int(stream.time[0])),
            until=times.format_time(int(stream.time[-1])),
            events=len(stream),
            seed=seed,
            options=recorded(parsed),
        )
        return cls(info, stream.users, stream.items, stream.first_seen, dict(arrays))

    def exclude(self, users: Iterable[str] = (), items: Iterable[str] = ()) -> None:
        """Leave these out of every answer. Each call replaces the last."""
        self.shown_users = _shown(self.users, users)
        self.shown_items = _shown(self.items, map(item_key, items))

    def summary(self, top: int = 10) -> list[Table]:
        return _without_hidden(self._summary(top))

    def about_user(self, id: str) -> list[Table]:
        """Empty if the model has nothing on this user."""
        [user] = self.users.find([id]).tolist()
        known = user >= 0 and self.shown_users[user]
        return _without_hidden(self._about_user(user)) if known else []

    def about_item(self, id: str) -> list[Table]:
        [item] = self.items.find([item_key(id)]).tolist()
        known = item >= 0 and self.shown_items[item]
        return _without_hidden(self._about_item(item)) if known else []

    def user(self, number: int) -> Ref:
        """The cell for a user."""
        if not self.shown_users[number]:
            return _HIDDEN
        return Ref("user", self.users.ids[number].as_py(), self.users.names[number].as_py())

    def item(self, number: int) -> Ref:
        if not self.shown_items[number]:
            return _HIDDEN
        return Ref("item", self.items.ids[number].as_py(), self.items.names[number].as_py())


def best(scores: Array, eligible: Array, top: int) -> list[int]:
    """The numbers of the highest scores. Pass `shown_users` or `shown_items` within `eligible`."""
    numbered = np.flatnonzero(eligible)
    picked: list[int] = numbered[np.argsort(-scores[numbered], kind="stable")[:top]].tolist()
    return picked


_HIDDEN = Ref("user", "", "")


def _shown(roster: Roster, excluded: Iterable[str]) -> Array:
    shown = numbers(pc.not_equal(roster.ids, "")).copy()
    found = roster.find(list(excluded))
    shown[found[found >= 0]] = False
    return shown


def _without_hidden(tables: list[Table]) -> list[Table]:
    def visible(row: list[Cell]) -> bool:
        return all(cell is not _HIDDEN for cell in row)

    return [msgspec.structs.replace(one, rows=list(filter(visible, one.rows))) for one in tables]
