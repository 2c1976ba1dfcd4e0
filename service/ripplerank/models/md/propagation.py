"""Who passed which item to whom, derived from follows and a time threshold (thesis, 3.3.1).

A user adopts an item by first using it. A followee's use exposes them to it if it came before
that, and no more than the threshold before they began to follow. It propagated the item if it
also came within the threshold of their adoption. Exposures are counted and never stored.
"""

from typing import NamedTuple

import numpy as np

from ripplerank.arrays import Array
from ripplerank.engine.jit import kernel
from ripplerank.models.stream import Follows, Stream
from ripplerank.times import FOREVER


class Propagations(NamedTuple):
    # One entry for each propagation, in order of item and source:
    source: Array
    item: Array
    target: Array
    infectors: Array  # followees who propagated this item to this target
    exposers: Array  # followees who exposed this target to it
    # By item:
    adopters: Array
    # By user, in items:
    adopted: Array
    introduced: Array  # to a follower
    exposed: Array


class _Uses(NamedTuple):
    """Sorted by item, user and time."""

    bounds: Array  # by item
    user: Array
    time: Array


def derive(stream: Stream, follows: Follows, wanted: Array, threshold: int) -> Propagations:
    """The propagations of the items that the mask `wanted` picks."""
    rows, item = stream.item_uses()
    rows, item = rows[wanted[item]], item[wanted[item]]
    order = np.argsort(item.astype(np.int64) << 32 | stream.user[rows], kind="stable")
    rows, bounds = rows[order], np.searchsorted(item[order], np.arange(len(wanted) + 1))
    order = np.argsort(follows.followee, kind="stable")
    follows = Follows(*(column[order] for column in follows))
    audiences = np.searchsorted(follows.followee, np.arange(len(stream.users) + 1))
    uses = _Uses(bounds, stream.user[rows], stream.time[rows])
    found, adopters, by_user = _trace(uses, follows, audiences, threshold)
    return Propagations._make([*np.ascontiguousarray(found.T), adopters, *by_user])


@kernel
def _trace(
    uses: _Uses, follows: Follows, audiences: Array, threshold: int
) -> tuple[Array, Array, Array]:
    users = len(audiences) - 1
    adopters, by_user = np.zeros(len(uses.bounds) - 1, np.int32), np.zeros((3, users), np.int32)
    adopted, introduced, exposed = by_user[0], by_user[1], by_user[2]
    adoption = np.full(users, FOREVER)
    infectors, exposers = np.zeros(users, np.int32), np.zeros(users, np.int32)
    reached = np.empty(users, np.int32)
    found, size = np.empty((1024, 5), np.int32), 0
    for item in range(len(adopters)):
        begin, end = uses.bounds[item], uses.bounds[item + 1]
        for use in range(end - 1, begin - 1, -1):
            adoption[uses.user[use]] = uses.time[use]
        first_found, reach, last = size, 0, begin
        while last < end:
            first, source = last, uses.user[last]
            while last < end and uses.user[last] == source:
                last += 1
            room = size + audiences[source + 1] - audiences[source]
            if room > len(found):
                found = np.concatenate((found, np.empty((room, 5), np.int32)))
            times = uses.time[first:last]
            shown = infected = -1  # the last follower of each kind: one may have several spells
            for spell in range(audiences[source], audiences[source + 1]):
                target, since = follows.follower[spell], follows.since[spell]
                before = np.searchsorted(times, min(adoption[target], follows.until[spell]))
                if not before or since >= adoption[target] or times[before - 1] < since - threshold:
                    continue
                if target != shown:
                    if not exposers[target]:
                        reached[reach] = target
                        reach += 1
                    exposers[target] += 1
                    shown = target
                if target != infected and adoption[target] - times[before - 1] <= threshold:
                    found[size, 0], found[size, 1], found[size, 2] = source, item, target
                    infectors[target] += 1
                    infected = target
                    size += 1
            adopters[item] += 1
            adopted[source] += 1
            introduced[source] += shown >= 0
        for line in found[first_found:size]:
            line[3], line[4] = infectors[line[2]], exposers[line[2]]
        for target in reached[:reach]:
            exposed[target] += 1
            infectors[target] = exposers[target] = 0
        adoption[uses.user[begin:end]] = FOREVER
    return found[:size], adopters, by_user
