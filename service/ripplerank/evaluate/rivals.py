"""Scorers that other tools use. Each reads only the instances up to the clock.

An entity's accounts are those on the other side: reposters or, for a reposter, authors.
"""

from typing import NamedTuple

import numpy as np

from ripplerank.arrays import Array
from ripplerank.engine.jit import kernel
from ripplerank.evaluate.timeline import Scored, Timeline
from ripplerank.parameters import Parameters
from ripplerank.times import DAY, HOUR

RIVALS = ("distinct", "mastodon", "h-index")

_TREND_THRESHOLD, _TREND_HALF_LIFE = 5, 4 * HOUR


class _Role(NamedTuple):
    entity: Array
    # Where the same account next meets the entity. It serves only to find the last meeting of a
    # range, so what lies beyond the range plays no part.
    again: Array
    work: Array  # what the h-index counts reposts of; -1 for a repost's further instances
    first_work: Array  # by entity


class _Tally(NamedTuple):
    """The h-index is the highest h such that h posts have h reposts; for a reposter, h authors."""

    reposts: Array  # by work
    reaching: Array  # from each entity's `first_work`: how many works have 1, 2, ... reposts
    h_index: Array

    @classmethod
    def empty(cls, role: _Role) -> _Tally:
        works, entities = role.first_work[-1], len(role.first_work) - 1
        return cls(np.zeros(works, np.int32), np.zeros(works, np.int32), np.zeros(entities))


class Rivals:
    def __init__(self, timeline: Timeline, parameters: Parameters) -> None:
        self._parameters, sizes, spread = parameters, timeline.sizes, timeline.spread
        self._time, self._step = spread.time, parameters.step_of(spread.time)
        post, once = timeline.message[spread.act], np.diff(spread.act, prepend=-1) > 0
        self._roles = [
            _role(spread.author, spread.reposter, post, once, timeline.users),
            _role(spread.item, spread.reposter, post, np.ones_like(once), timeline.items),
            _role(spread.reposter, spread.author, spread.author, once, timeline.users),
        ]
        self._numbers = np.arange(max(sizes), dtype=np.int32)
        self._peaks, self._clock = [np.zeros(size) for size in sizes], -1
        self._tallies = [_Tally.empty(role) for role in self._roles]
        self._start = self._end = 0  # the live instances

    def advance(self, clock: int) -> None:
        """The clock may only go forward."""
        window = self._parameters.window_start(clock), clock + 1
        start, end = np.searchsorted(self._time, window).tolist()
        # Mastodon keeps each trend's peak, so it looks at the hours in between too.
        hours = np.unique(np.append(self._time[self._end : end], self._clock) // HOUR)
        ends = np.union1d((hours + 1) * HOUR, (hours // 24 + 1) * DAY) - 1
        for instant in [*ends[(ends > self._clock) & (ends < clock)].tolist(), clock]:
            self._look_for_trends(instant)
        for role, tally in zip(self._roles, self._tallies, strict=True):
            _count(role, self._start, min(start, self._end), -1, tally)
            _count(role, max(start, self._end), end, 1, tally)
        self._start, self._end = start, end

    def _look_for_trends(self, clock: int) -> None:
        midnight = clock // DAY * DAY
        days = np.searchsorted(self._time, [midnight - DAY, midnight, clock + 1])
        kept = 0.5 ** ((clock - self._clock) / _TREND_HALF_LIFE)
        for role, peaks in zip(self._roles, self._peaks, strict=True):
            _trend(role, days, kept, peaks)
        self._clock = clock

    def scores(self, rival: str) -> list[Scored]:
        """They hold until the next `advance`."""
        if rival == "mastodon":
            found = self._peaks
        elif rival == "h-index":
            found = [tally.h_index for tally in self._tallies]
        else:
            parameters = self._parameters
            ages = parameters.step_of(self._clock) - self._step[self._start : self._end]
            weight = np.exp2(ages * -parameters.half_lives_per_step)
            found = [_distinct(role, self._start, weight) for role in self._roles]
        return [Scored(values, values, self._numbers) for values in found]


def _role(entity: Array, account: Array, work: Array, counts: Array, size: int) -> _Role:
    high = entity.astype(np.int64) << 32
    order = np.argsort(pair := high | account, kind="stable")
    again = np.full(len(entity), len(entity), np.int32)
    repeats = np.diff(pair[order]) == 0
    again[order[:-1][repeats]] = order[1:][repeats]
    works, number = np.unique(high | work, return_inverse=True)
    first_work = np.searchsorted(works >> 32, np.arange(size + 1)).astype(np.int32)
    return _Role(entity.copy(), again, np.where(counts, number, -1).astype(np.int32), first_work)


@kernel
def _distinct(role: _Role, start: int, weight: Array) -> Array:
    """Each account counts once, with the weight of its latest instance."""
    scores, end = np.zeros(len(role.first_work) - 1), start + len(weight)
    for at in range(start, end):
        scores[role.entity[at]] += weight[at - start] * (role.again[at] >= end)
    return scores


@kernel
def _trend(role: _Role, days: Array, kept: float, peaks: Array) -> None:
    """(today's accounts - yesterday's)^2 / yesterday's, or the faded peak if that is higher."""
    for entity in range(len(peaks)):
        peaks[entity] = peaks[entity] * kept if peaks[entity] > 1e-30 else 0.0
    accounts = np.zeros((2, len(peaks)), np.int32)
    for day in range(2):
        for at in range(days[day], days[day + 1]):
            accounts[day, role.entity[at]] += role.again[at] >= days[day + 1]
    for entity in role.entity[days[1] : days[2]]:
        yesterday, today = max(accounts[0, entity], 1), accounts[1, entity]
        if today >= max(yesterday, _TREND_THRESHOLD):
            peaks[entity] = max(peaks[entity], (today - yesterday) ** 2 / yesterday)


@kernel
def _count(role: _Role, start: int, end: int, sign: int, tally: _Tally) -> None:
    """Put instances in or take them out. One moves an h-index by one at most."""
    for at in range(start, end):
        entity, work = role.entity[at], role.work[at]
        if work < 0:
            continue
        level = tally.reposts[work] + (sign > 0)
        tally.reposts[work] += sign
        place = role.first_work[entity] + level - 1
        if place < role.first_work[entity + 1]:
            tally.reaching[place] += sign
            if tally.reaching[place] >= level > tally.h_index[entity]:
                tally.h_index[entity] = level
            elif tally.reaching[place] < level == tally.h_index[entity]:
                tally.h_index[entity] = level - 1
