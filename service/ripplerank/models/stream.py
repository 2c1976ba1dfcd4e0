"""A whole stream in columns, as fitted models read it. `loading.load_stream` builds one.

Users and items are numbered from 0 in the order of their ids, and acts are in order of time and
id, so nothing depends on how the events arrived. -1 means "none".
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ripplerank.arrays import Array, Column, numbers
from ripplerank.times import FOREVER


@dataclass(frozen=True)
class Roster:
    """The users or the items, by number. An erased user's id and name are empty."""

    ids: Column
    names: Column  # handles, or commonest spellings

    def __len__(self) -> int:
        return len(self.ids)

    def find(self, ids: Column | list[str]) -> Array:
        """The number of each id, or -1."""
        wanted = pa.array(ids, pa.string())
        found = np.full(len(wanted), -1)
        # Hashing the few that are asked for is quicker than hashing everyone.
        distinct = pc.unique(wanted.filter(pc.not_equal(wanted, "")))
        hits = numbers(pc.index_in(self.ids, distinct).fill_null(-1))
        number = np.full(len(distinct) + 1, -1)
        number[hits[hits >= 0]] = np.flatnonzero(hits >= 0)
        found[:] = number[numbers(pc.index_in(wanted, distinct).fill_null(-1))]
        return found

    @cached_property
    def by_handle(self) -> Roster:
        """The same users, to be found by their handles in lower case and without `@`."""
        return Roster(pc.utf8_ltrim(pc.utf8_lower(self.names), "@"), self.names)


class Follows(NamedTuple):
    """`follower` follows `followee` from `since` until just before `until`.
    Sorted by follower, followee and time; a pair has one row for each spell."""

    follower: Array
    followee: Array
    since: Array
    until: Array  # FOREVER if it has not ended


@dataclass(frozen=True)
class Stream:
    """One row for each post and repost that stands. Self-reposts are left out."""

    users: Roster
    items: Roster
    first_seen: Array  # by user: the time of the earliest event that names them

    id: Column
    time: Array
    user: Array
    author: Array  # of the reposted post; -1 for an original post
    message: Array  # a number that a post shares with its reposts, even if it was never seen
    text: Column  # a repost has its post's text if that was seen, or else its own; may be null
    lang: Column
    item_lists: Column  # lists of distinct item numbers

    follows: Follows  # only those that the data states: see `follows.follows_of`

    def __len__(self) -> int:
        return len(self.time)

    @cached_property
    def is_repost(self) -> Array:
        return self.author >= 0

    @cached_property
    def original(self) -> Array:
        """The row of each act's post, which for a post is its own; -1 if that is not here."""
        rows = np.full(self.message.max(initial=0) + 1, -1)
        rows[self.message[~self.is_repost]] = np.flatnonzero(~self.is_repost)
        found: Array = rows[self.message]
        return found

    def item_uses(self) -> tuple[Array, Array]:
        """The row and the item of each use of an item, in order of row."""
        counts = numbers(pc.list_value_length(self.item_lists))
        return np.repeat(np.arange(len(self)), counts), numbers(self.item_lists.flatten())

    def take(self, rows: Array) -> Self:
        """Only these rows, in ascending order. Users, items and messages keep their numbers."""
        return replace(
            self,
            **{name: getattr(self, name)[rows] for name in ("time", "user", "author", "message")},
            **{name: getattr(self, name).take(rows) for name in ("id", "text", "lang")},
            item_lists=self.item_lists.take(rows),
        )

    def between(self, since: int = -FOREVER, until: int = FOREVER) -> Self:
        """The acts from `since` to just before `until`, with the follows as known by then."""
        follower, followee, began, ended = (one[self.follows.since < until] for one in self.follows)
        follows = Follows(follower, followee, began, np.where(ended < until, ended, FOREVER))
        rows = np.arange(*np.searchsorted(self.time, [since, until]))
        return replace(self.take(rows), follows=follows)
