"""Finding counted events in the ledger, for what the pair tables cannot say: when, and which post.

Each search is one pass over the rows, and keeps no index.
"""

import numpy as np

from ripplerank.arrays import Array, Records
from ripplerank.engine.engine import Engine
from ripplerank.engine.jit import inlined, kernel
from ripplerank.engine.rows import Status


def uses_of(engine: Engine, wanted: Array, since: int) -> tuple[Array, Array]:
    """The row and the item of each use of a wanted item after `since`, in a post or a repost.
    An event that spells one item twice is there twice, side by side."""
    ledger = engine.ledger
    items = ledger.vocabulary.counted_items()
    return _uses(ledger.rows, ledger.spellings, np.where(wanted[items], items, 0), since)


def acts_with(engine: Engine, item: int) -> Array:
    """The rows of all the posts and reposts that use one item."""
    ledger = engine.ledger
    return _acts_with(ledger.rows, ledger.spellings, ledger.vocabulary.counted_items() == item)


def acts_of(engine: Engine, authors: Array, actor: int = 0) -> Array:
    """The rows that credit one of the marked authors, or that are acts of `actor`."""
    return _acts(engine.ledger.rows, authors, actor)


def weights(engine: Engine, time: Array) -> Array:
    """What events of these times weigh at the clock."""
    parameters = engine.parameters
    steps = parameters.step_of(time) - parameters.step_of(engine.clock.read().time or 0)
    found: Array = np.exp2(steps * parameters.half_lives_per_step)
    return found


def summed_by_pair(left: Array, right: Array, weight: Array) -> tuple[Array, Array, Array]:
    """Each distinct pair, in order, with its total weight."""
    pairs, which = np.unique(left.astype(np.int64) << 32 | right, return_inverse=True)
    return pairs >> 32, pairs & 0xFFFFFFFF, np.bincount(which, weight, len(pairs))


@kernel
def _uses(rows: Records, spellings: Array, items: Array, since: int) -> tuple[Array, Array]:
    found = []
    for index in range(len(rows)):
        row = rows[index]
        if row.time > since and row.status == Status.COUNTED:
            source = rows[row.source]
            for at in range(-1, max(source.item_count, 0)):
                item = items[row.post_item if at < 0 else spellings[source.first_item + at]]
                if item:
                    found.append(index << 32 | int(item))
    both = np.array(found, np.int64)
    return both >> 32, both & 0xFFFFFFFF


@kernel
def _acts_with(rows: Records, spellings: Array, wanted: Array) -> Array:
    # A byte for each row saves going back to a repost's post, which is seldom in the cache.
    spells, found, size = np.empty(len(rows), np.bool_), np.empty(len(rows), np.int32), 0
    for index in range(len(rows)):
        row = rows[index]
        spells[index] = _spells(row, spellings, wanted)
        if row.status == Status.COUNTED:
            at = row.source
            spelt = spells[at] if at <= index else _spells(rows[at], spellings, wanted)
            if spelt or wanted[row.post_item]:
                found[size] = index
                size += 1
    return found[:size]


@inlined
def _spells(row: Records, spellings: Array, wanted: Array) -> bool:
    found = False
    for at in range(row.item_count):
        found |= wanted[spellings[row.first_item + at]]
    return found


@kernel
def _acts(rows: Records, authors: Array, actor: int) -> Array:
    found = []
    for index in range(len(rows)):
        row = rows[index]
        if row.status == Status.COUNTED and (authors[row.credited] or row.user == actor):
            found.append(index)
    return np.array(found, np.int64)
