"""Which accounts have been erased, and up to when. They are known by fingerprint, not by name."""

from collections.abc import Mapping

import numpy as np

from ripplerank.arrays import Array, Column, numbers, present
from ripplerank.engine.names import fingerprints
from ripplerank.events.batch import Events, Kind, select

_NEVER = -1


def erasures_in(events: Events) -> dict[int, int]:
    """The time of the latest erase event of each account, by fingerprint."""
    is_erase = numbers(events["kind"]) == Kind.ERASE
    if not is_erase.any():
        return {}
    erases = select(events, is_erase).sort_by("time")
    return dict(zip(fingerprints(erases["user"]).tolist(), erases["time"].to_pylist(), strict=True))


class Erasures:
    def __init__(self) -> None:
        self._accounts = np.zeros(0, np.uint64)  # sorted
        self._until = np.zeros(0, np.int64)
        self._news: set[int] = set()

    def __len__(self) -> int:
        return len(self._accounts)

    def add(self, erasures: Mapping[int, int]) -> bool:
        """Whether any of these was news."""
        accounts = np.fromiter(erasures, np.uint64, len(erasures))
        until = np.fromiter(erasures.values(), np.int64, len(erasures))
        before = self._look_up(accounts)
        if not (until > before).any():
            return False
        self._news.update(accounts[until > before].tolist())
        new = np.sort(accounts[before == _NEVER])
        places = np.searchsorted(self._accounts, new)
        self._accounts = np.insert(self._accounts, places, new)
        self._until = np.insert(self._until, places, _NEVER)
        self._until[np.searchsorted(self._accounts, accounts)] = np.maximum(until, before)
        return True

    def take_news(self) -> Array:
        """The accounts that have been erased, or erased further, since the last call."""
        news, self._news = self._news, set()
        return np.fromiter(news, np.uint64, len(news))

    def _look_up(self, accounts: Array) -> Array:
        if not self:
            return np.full(len(accounts), _NEVER)
        places = np.searchsorted(self._accounts, accounts).clip(max=len(self) - 1)
        return np.where(self._accounts[places] == accounts, self._until[places], _NEVER)

    def until(self, users: Column) -> Array:
        """The time up to which each user is erased, or -1."""
        return np.where(present(users), self._look_up(fingerprints(users)), _NEVER)

    def cover(self, events: Events) -> Array:
        """Which events are by, or of, an account that was erased after them."""
        if not self:
            return np.zeros(len(events), bool)
        until = np.maximum(self.until(events["user"]), self.until(events["author"]))
        covered: Array = numbers(events["time"]) <= until
        return covered & np.not_equal(numbers(events["kind"]), Kind.DELETE)
