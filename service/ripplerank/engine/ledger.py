"""The ledger: every event that still matters, once, and what it counts for.

Adding events only records them. `settle` then works out what has changed, as instances to take out
and to put in, so expiry, deletion, erasure and a late post all reach the graph in one way.
An event takes 48 bytes for its row, 12 for its id's links, 4 for each item, and its id's name.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from ripplerank.arrays import Array, Column, Records, grown, numbers, present, records, zeros
from ripplerank.engine import rows as kernels
from ripplerank.engine.accounts import Accounts
from ripplerank.engine.erasures import Erasures
from ripplerank.engine.names import Names
from ripplerank.engine.rows import LINK, ROW, Facts, Rules, Status
from ripplerank.engine.vocabulary import Vocabulary
from ripplerank.events.batch import Events, Kind, in_languages, select
from ripplerank.events.items import post_items
from ripplerank.parameters import Parameters
from ripplerank.times import FOREVER

_SLICE = 1 << 17  # rows judged at a time, which bounds the memory that settling needs


class Instances(NamedTuple):
    author: Array
    item: Array
    reposter: Array  # 0 for an adoption
    time: Array


def outlived(kind: Array, time: Array, start: int, parameters: Parameters) -> Array:
    """Which events can no longer bear on a window that begins at `start`."""
    return time < np.where(kind == Kind.REPOST, start, start - parameters.reach)


class Ledger:
    def __init__(self, parameters: Parameters) -> None:
        self.accounts = Accounts()
        self.vocabulary = Vocabulary(parameters.items)
        self.census = np.zeros((len(Kind), len(Status)), np.int64)  # rows, by kind and status
        self._parameters = parameters
        self._ids = Names()
        self._facts = Facts(records(ROW), records(LINK), np.zeros(1, np.int32))
        self._size = 1  # row 0 stands for "none"
        self._spelt = 0
        self._judged = 1  # rows from here on have no verdict yet
        self._unsure: list[Array] = []  # earlier rows whose verdict may have changed
        self._start = -FOREVER

    def __len__(self) -> int:
        return self._size - 1

    @property
    def rows(self) -> Records:
        return self._facts.rows[: self._size]

    @property
    def spellings(self) -> Array:
        """What a row's `first_item` and `item_count` point into."""
        return self._facts.spellings

    @property
    def event_ids(self) -> Column:
        """What a row's `id` and `of` point into."""
        return self._ids.column()

    def add(self, events: Events) -> Array:
        """Record posts, reposts, deletes and names. Gives which were not copies of earlier ones."""
        first = self._size
        ids = self._ids.number(events["id"])
        self._make_room(first + len(events), 0)
        kind, time = np.array(events["kind"]), np.array(events["time"])
        fresh = kernels.claim(self._facts, ids, kind, time, first)
        events, kind, time = select(events, fresh), kind[fresh], time[fresh]

        items = events["items"]
        spellings = self.vocabulary.number(items.flatten())
        counts = numbers(pc.list_value_length(items).fill_null(0))
        columns = (
            self.accounts.number(events["user"], events["user_name"], time),
            self.accounts.number(events["author"], events["author_name"], time),
            self._ids.number(events["of"]),
            self._post_items(events),
            self._spelt + np.cumsum(counts, dtype=np.int32) - counts,
            np.where(present(items), counts, -1),
            self._languages(events["lang"]),
        )
        self._size += len(events)
        self._make_room(self._size, self._spelt + len(spellings))
        self._facts.spellings[self._spelt : self._spelt + len(spellings)] = spellings
        self._spelt += len(spellings)
        kernels.fill(self._facts.rows[first:], columns)
        kernels.thread(self._facts, first, self._size)
        return fresh

    def _make_room(self, rows: int, spellings: int) -> None:
        facts = self._facts
        self._facts = Facts(
            grown(facts.rows, rows),
            grown(facts.links, len(self._ids)),
            grown(facts.spellings, spellings),
        )

    def _post_items(self, events: Events) -> Array:
        if "post" not in self._parameters.items:
            return np.zeros(len(events), np.int32)
        return self.vocabulary.number(post_items(events))

    def _languages(self, tags: Column) -> Array:
        language = np.full(len(tags), kernels.UNKNOWN_LANGUAGE, np.int32)
        if self._parameters.languages:
            language[present(tags)] = kernels.OTHER_LANGUAGE
            language[in_languages(tags, self._parameters.languages)] = kernels.WANTED_LANGUAGE
        return language

    def erase(self, erasures: Erasures) -> int:
        """Strike out the events that these erasures cover. Gives how many were acts."""
        until = erasures.until(self.accounts.ids.column())
        self.accounts.forget_handles(until)
        if not (erased := until >= 0).any():
            return 0
        suspects = np.flatnonzero(erased[self.rows.user] | erased[self.rows.author])
        rows = self.rows[suspects]
        covered = rows.time <= np.maximum(until[rows.user], until[rows.author])
        covered &= (rows.kind != Kind.DELETE) & (rows.status != Status.ERASED)
        struck, rows = suspects[covered].astype(np.int32), rows[covered]
        np.subtract.at(self.census, (rows.kind, rows.status), 1)
        self.rows.status[struck] = Status.ERASED
        self._unsure += [struck[struck < self._judged], self._affected_by(struck)]
        return int(np.count_nonzero(rows.kind <= Kind.REPOST))

    def _affected_by(self, causes: Array) -> Array:
        return kernels.affected(self._facts, causes, self._judged)

    def settle(self, start: int, clock: int) -> Iterator[tuple[Instances, Instances]]:
        """Bring every verdict up to date, giving the instances to take out and to put in."""
        new = np.arange(self._judged, self._size, dtype=np.int32)
        unsure = [*self._unsure, self._affected_by(new if self._judged > 1 else new[:0])]
        if start != self._start:
            old = self.rows[: self._judged]
            expired = (old.time < start) & (old.time >= self._start)
            expired[0] = False
            unsure.append(np.flatnonzero(expired).astype(np.int32))
        picked = np.concatenate([np.unique(np.concatenate(unsure)), new])
        self._judged, self._start, self._unsure = self._size, start, []
        if not len(picked):
            return
        items = self.vocabulary.counted_items()
        any_language = not self._parameters.languages
        excluded = self.accounts.excluded()
        rules = Rules(start, clock, self._parameters.reach, any_language, excluded, items)
        for at in range(0, len(picked), _SLICE):
            some = picked[at : at + _SLICE]
            withdrawn, counted = kernels.judge(self._facts, rules, some, self.census)
            self._unsure.append(some[self.rows.status[some] == Status.WAITING])
            yield self.instances_of(withdrawn, -1), self.instances_of(counted, 1)

    def instances_of(self, verdicts: Array, sign: int = 0) -> Instances:
        """`sign` is added to the uses of their spellings."""
        items, uses = self.vocabulary.counted_items(), self.vocabulary.uses
        return Instances(*kernels.expand(self._facts, items, verdicts, uses, sign))

    def reopen(self) -> None:
        """Forget every verdict, so that the next `settle` fills an empty graph."""
        rows = self.rows[: self._judged]
        rows.status[rows.status != Status.ERASED] = Status.PENDING
        rows.credited = rows.source = 0
        self.census[:] = 0
        self.vocabulary.uses = zeros(len(self.vocabulary.uses), np.int64)
        self._judged, self._unsure = 1, []

    def compact(self, start: int) -> bool:
        """Free what has outlived the window, if that is a third of all. This renumbers
        everything and reopens the ledger, so it tells whether it happened."""
        rows = self.rows
        kept = ~outlived(rows.kind, rows.time, start, self._parameters)
        kept &= rows.status != Status.ERASED
        kept[0] = True
        if 3 * np.count_nonzero(kept) > 2 * len(rows):
            return False
        rows = rows.view(f"V{ROW.itemsize}")[kept].view(ROW).view(np.recarray)
        counts = rows.item_count.clip(min=0).astype(np.int32)
        first_item = np.cumsum(counts, dtype=np.int32) - counts
        places = np.repeat(rows.first_item - first_item, counts) + np.arange(counts.sum())
        spellings = self._facts.spellings[places]
        rows.first_item = first_item

        spelling = self.vocabulary.keep(spellings, rows.post_item)
        user = self.accounts.keep(rows.user, rows.author)
        event = self._ids.keep(rows.id, rows.of)
        rows.post_item = spelling[rows.post_item]
        rows.user, rows.author = user[rows.user], user[rows.author]
        rows.id, rows.of = event[rows.id], event[rows.of]

        links = records(LINK, len(self._ids))
        is_delete = rows.kind == Kind.DELETE
        is_act = rows.kind <= Kind.REPOST
        links.row[rows.id[is_act]] = np.flatnonzero(is_act)
        # An id's later deletes have later times, and the last one written stands.
        links.delete[rows.id[is_delete]] = np.flatnonzero(is_delete)
        self._facts = Facts(rows, links, spelling[spellings])
        self._size = self._judged = len(rows)
        self._spelt = len(spellings)
        kernels.thread(self._facts, 1, self._size)
        self.reopen()
        return True
