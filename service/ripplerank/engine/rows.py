"""The ledger's records, and the kernels that decide what each event counts for."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from ripplerank.arrays import Array, Records
from ripplerank.engine.jit import inlined, kernel
from ripplerank.events.batch import Kind

ROW = np.dtype(
    [
        ("time", np.int64),
        ("id", np.int32),
        ("user", np.int32),
        ("author", np.int32),  # as the event gave it
        ("of", np.int32),
        ("sibling", np.int32),  # the previous repost of the same post
        ("post_item", np.int32),  # the spelling that stands for the post itself
        ("first_item", np.int32),  # where its spellings start
        ("item_count", np.int8),  # -1: it takes its post's
        ("kind", np.int8),
        ("language", np.int8),
        # The verdict in force, which is all that is needed to take the instances out again.
        ("status", np.int8),
        ("credited", np.int32),  # the author, given or inherited
        ("source", np.int32),  # the row whose spellings it uses
    ]
)
# What is known of each event id: its row, its newest repost's row, and its delete's row.
LINK = np.dtype([("row", np.int32), ("repost", np.int32), ("delete", np.int32)])

UNKNOWN_LANGUAGE, WANTED_LANGUAGE, OTHER_LANGUAGE = range(3)


class Status(IntEnum):
    PENDING = 0
    COUNTED = 1
    EXPIRED = 2
    WAITING = 3
    NO_ITEM = 4
    UNRESOLVED = 5
    SELF_REPOST = 6
    FILTERED = 7
    REMOVED = 8
    ERASED = 9


class Facts(NamedTuple):
    rows: Records
    links: Records
    spellings: Array


class Rules(NamedTuple):
    start: int  # of the window
    clock: int
    reach: int
    any_language: bool
    excluded: Array  # by user
    items: Array  # by spelling; 0 where it does not count


@kernel
def claim(facts: Facts, ids: Array, kind: Array, time: Array, size: int) -> Array:
    """Which events are not copies. Each of those gets the next row, from `size` on."""
    rows, links, _ = facts
    fresh = np.zeros(len(ids), np.bool_)
    for index in range(len(ids)):
        link = links[ids[index]]
        if kind[index] <= Kind.REPOST:
            if link.row:
                continue
            link.row = size
        elif kind[index] == Kind.DELETE:
            if link.delete and rows[link.delete].time >= time[index]:
                continue
            link.delete = size
        row = rows[size]
        row.id, row.kind, row.time = ids[index], kind[index], time[index]
        fresh[index] = True
        size += 1
    return fresh


@kernel
def fill(rows: Records, columns: tuple[Array, ...]) -> None:
    """Write the rest of new rows, in one pass over them."""
    user, author, of, post_item, first_item, item_count, language = columns
    for index in range(len(user)):
        row = rows[index]
        row.user, row.author, row.of = user[index], author[index], of[index]
        row.post_item, row.first_item = post_item[index], first_item[index]
        row.item_count, row.language = item_count[index], language[index]


@kernel
def thread(facts: Facts, start: int, end: int) -> None:
    """Enter each of these rows that is a repost in its post's list."""
    rows, links, _ = facts
    for index in range(start, end):
        row = rows[index]
        if row.kind == Kind.REPOST and row.of:
            row.sibling = links[row.of].repost
            links[row.of].repost = index


@kernel
def affected(facts: Facts, causes: Array, judged: int) -> Array:
    """The rows below `judged` whose verdict may depend on these posts and deletes."""
    rows, links, _ = facts
    found = []
    for cause in causes:
        if rows[cause].kind == Kind.REPOST:
            continue
        link = links[rows[cause].id]
        if 0 < link.row < judged:
            found.append(link.row)
        repost = link.repost
        while repost:
            if repost < judged:
                found.append(repost)
            repost = rows[repost].sibling
    return np.array(found, np.int32)


@inlined
def _deleted(rows: Records, links: Records, event: int, time: int, reach: int) -> Any:
    delete = links[event].delete
    return delete != 0 and time <= rows[delete].time + reach


@inlined
def _verdict(facts: Facts, rules: Rules, index: int) -> tuple[Status, int, int]:
    """A row's status, the author whom it credits and the row that supplies its items."""
    rows, links, spellings = facts
    row = rows[index]
    if row.status == Status.ERASED:
        return Status.ERASED, 0, 0
    if row.time < rules.start or row.kind > Kind.REPOST:
        return Status.EXPIRED, 0, 0
    if row.time > rules.clock:
        return Status.WAITING, 0, 0
    author, language = row.author if row.kind == Kind.REPOST else row.user, row.language
    source = index if row.item_count >= 0 else 0
    removed = _deleted(rows, links, row.id, row.time, rules.reach)
    if row.kind == Kind.REPOST and row.of:
        removed |= _deleted(rows, links, row.of, row.time, rules.reach)
        parent = links[row.of].row
        if parent and not (author and source and (language or rules.any_language)):
            post = rows[parent]
            usable = post.kind == Kind.POST and post.status != Status.ERASED
            if usable and abs(row.time - post.time) <= rules.reach:
                author, source = author or post.user, source or parent
                language = language or post.language
    if removed or rules.excluded[row.user] or rules.excluded[author]:
        return Status.REMOVED, 0, 0
    if not author or not (source or rules.items[row.post_item]):
        return Status.UNRESOLVED, 0, 0
    if not rules.any_language and language != WANTED_LANGUAGE:
        return Status.FILTERED, 0, 0
    if row.kind == Kind.REPOST and author == row.user:
        return Status.SELF_REPOST, 0, 0
    has_item = rules.items[row.post_item] != 0
    for at in range(rows[source].first_item, rows[source].first_item + rows[source].item_count):
        has_item |= rules.items[spellings[at]] != 0
    return (Status.COUNTED, author, source) if has_item else (Status.NO_ITEM, 0, 0)


@kernel
def judge(facts: Facts, rules: Rules, picked: Array, census: Array) -> tuple[Array, Array]:
    """Renew the verdicts of these rows. Gives those that were withdrawn and those now counted,
    each as lines of row, credited author and source."""
    withdrawn, counted = np.empty((len(picked), 3), np.int32), np.empty((len(picked), 3), np.int32)
    out = into = 0
    for index in picked:
        row = facts.rows[index]
        status, credited, source = _verdict(facts, rules, index)
        if credited != row.credited or source != row.source:
            if row.credited:
                withdrawn[out, 0], withdrawn[out, 1], withdrawn[out, 2] = (
                    index,
                    row.credited,
                    row.source,
                )
                out += 1
            if credited:
                counted[into, 0], counted[into, 1], counted[into, 2] = index, credited, source
                into += 1
        census[row.kind, row.status] -= 1
        row.status, row.credited, row.source = status.value, credited, source
        census[row.kind, row.status] += 1
    return withdrawn[:out], counted[:into]


@kernel
def expand(
    facts: Facts, items: Array, verdicts: Array, uses: Array, sign: int
) -> tuple[Array, Array, Array, Array]:
    """The author, item, reposter and time of each instance of these verdicts: one for each
    distinct item. An adoption has no reposter. Adds `sign` to the `uses` of each spelling."""
    rows, _, spellings = facts
    room = 0
    for line in range(len(verdicts)):
        room += int(rows[verdicts[line, 2]].item_count) + 1
    author, item = np.empty(room, np.int32), np.empty(room, np.int32)
    reposter, time = np.empty(room, np.int32), np.empty(room, np.int64)
    size = 0
    for line in range(len(verdicts)):
        row, source, first = rows[verdicts[line, 0]], rows[verdicts[line, 2]], size
        for at in range(-1, source.item_count):
            spelling = row.post_item if at < 0 else spellings[source.first_item + at]
            distinct = items[spelling] != 0
            for earlier in range(first, size):
                distinct &= item[earlier] != items[spelling]
            if distinct:
                author[size], item[size], time[size] = verdicts[line, 1], items[spelling], row.time
                reposter[size] = row.user if row.kind == Kind.REPOST else 0
                uses[spelling] += sign
                size += 1
    return author[:size], item[:size], reposter[:size], time[:size]
