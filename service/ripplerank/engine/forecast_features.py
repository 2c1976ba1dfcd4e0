"""What the forecast knows of an author, an item or a reposter, as functions of age.

Each feature is a rate in instances per step, so the weights mean the same on any stream:

    7  its instances, faded at six half-lives, and once more by the time of day
    4  its adoptions, faded at four half-lives
    3  its recent adoptions, times the instances that an adoption of its has brought before
"""

import math
from typing import NamedTuple

import numpy as np

from ripplerank.arrays import Array, Records
from ripplerank.engine.jit import AHEAD, kernel, prefetch
from ripplerank.times import DAY

HORIZON = 240  # steps after which an event is forgotten
TICKS = 32  # to a step; ages are whole numbers of these

# In steps: six for instances, then four for adoptions. Each group ends in its longest.
_HALF_LIVES = np.array([1 / 8, 1 / 2, 2, 8, 32, 96, 1 / 2, 2, 8, 96])
_PER_STEP = math.log(2) / np.maximum(_HALF_LIVES, 1)
_FADES, _POSTED = len(_HALF_LIVES), 6
_SPREAD_LONG, _POSTED_LONG, _DAILY = _POSTED - 1, _FADES - 1, _FADES
_FRESH = _POSTED_LONG - _POSTED
FEATURES = _FADES + 1 + _FRESH

# Of one entity: the linear terms, its fresh adoptions, and the long counts of both kinds of event.
SUMS = np.dtype([(name, np.float64) for name in ("linear", "fresh", "spread", "posted")])

# By role, in the order: instances, adoptions, time of day, adoptions times their yield.
_SPREADING = [0.15, 0.1, 0.08, 0.1, 0.1, 0.1, 0.1, 0.03, 0.02, 0.02, 0.25, 0.3, 0.1, 0.05]
_REPOSTING = [0.1, 0.08, 0.04, 0.05, 0.1, 0.1, 0.02, 0.01, 0.02, 0.04, 0.5, 0.05, 0.03, 0.02]
STARTING_WEIGHTS = np.array([_SPREADING, _SPREADING, _REPOSTING])


class Curves(NamedTuple):
    """What one event is worth at each age in ticks."""

    fades: Array  # by age and half-life
    daily: Array  # the longest fade, turned by the angle of a day from the coming step's middle
    turn: complex  # what a step does to `daily`

    @classmethod
    def of(cls, step: float) -> Curves:
        age = (np.arange(HORIZON * TICKS) + 0.5) / TICKS
        fades = np.exp2(-age[:, None] / _HALF_LIVES)
        daily = fades[:, _SPREAD_LONG] * np.exp(2j * np.pi * (age + 0.5) * step / DAY)
        return cls(fades, daily, complex(daily[TICKS] / daily[0]))

    def weighted(self, weights: Array) -> Array:
        """For each role's weights, by age: the sums that `add_up` keeps of an instance and of an
        adoption. Summing the curves first leaves one look-up for each event."""
        table = np.zeros((len(weights), 2, len(self.fades), 2))
        longest = self.fades[:, _SPREAD_LONG]
        for (spread, posted), weight in zip(table, weights, strict=True):
            rates = weight[:_FADES] * _PER_STEP
            daily = weight[_DAILY] * _PER_STEP[_SPREAD_LONG] * (longest + self.daily.real)
            spread[:, 0] = self.fades[:, :_POSTED] @ rates[:_POSTED] + daily
            spread[:, 1] = longest
            posted[:, 0] = self.fades[:, _POSTED:] @ rates[_POSTED:]
            fresh = slice(_POSTED, _POSTED_LONG)
            posted[:, 1] = self.fades[:, fresh] @ (weight[_DAILY + 1 :] * _PER_STEP[fresh])
        return table


@kernel
def add_up(
    entity: Array, adoption: Array, age: Array, later: int, table: Array, sign: int, sums: Records
) -> None:
    """Put events in or take them out, as they stand `later` ticks after their `age`.
    `table` is one role's from `Curves.weighted`."""
    for event in range(len(entity)):
        if event + AHEAD < len(entity):
            prefetch(sums, entity[event + AHEAD])
        own, at = sums[np.uint32(entity[event])], np.uint32(age[event] + later)
        if adoption[event]:
            own.linear += sign * table[1, at, 0]
            own.fresh += sign * table[1, at, 1]
            own.posted += sign * table[0, at, 1]
        else:
            own.linear += sign * table[0, at, 0]
            own.spread += sign * table[0, at, 1]


@kernel
def expected(sums: Records, unit: float) -> Array:
    forecasts = np.empty(len(sums))
    for node, own in enumerate(sums):
        rate = own.linear + own.fresh * own.spread / (own.posted + 1)
        # What subtraction leaves of events that were all taken out is not a forecast.
        forecasts[node] = unit * rate if rate > 1e-10 else 0.0
    return forecasts


@kernel
def history(
    bounds: Array, adoption: Array, age: Array, stands_for: Array, curves: Curves, worth: Array
) -> tuple[Array, Array, Array]:
    """Replay each entity's events, which lie between its `bounds`, step by step.

    A case is an entity that has had an instance, at the start of one of the last `len(worth)`
    steps. Gives the features of each case that then had instances, their count, and the summed
    features of all cases: a Poisson likelihood needs no more. Both are weighted, by the step's
    `worth` and by how many entities this one `stands_for`."""
    room = min(len(age), len(stands_for) * len(worth))
    features, counts, totals = np.empty((room, FEATURES)), np.empty(room), np.zeros(FEATURES)
    gains, turns = np.zeros((HORIZON, _FADES)), np.zeros(HORIZON, np.complex128)
    instances, now = np.zeros(HORIZON), np.empty(FEATURES)
    kept, size = 0.5 ** (1 / _HALF_LIVES), 0
    for entity in range(len(stands_for)):
        oldest = 0
        for event in range(bounds[entity], bounds[entity + 1]):
            step, tick = age[event] // TICKS, age[event] % TICKS
            oldest = max(oldest, step)
            for fade in range(_POSTED, _FADES) if adoption[event] else range(0, _POSTED):
                gains[step, fade] += curves.fades[tick, fade]
            if not adoption[event]:
                turns[step] += curves.daily[tick]
                instances[step] += 1
        faded, daily = np.zeros(_FADES), 0j
        for step in range(oldest, -1, -1):
            if step < len(worth) and faded[_SPREAD_LONG]:
                for fade in range(_FADES):
                    now[fade] = faded[fade] * _PER_STEP[fade]
                now[_DAILY] = (faded[_SPREAD_LONG] + daily.real) * _PER_STEP[_SPREAD_LONG]
                brings = faded[_SPREAD_LONG] / (faded[_POSTED_LONG] + 1)
                for fresh in range(_FRESH):
                    now[_DAILY + 1 + fresh] = now[_POSTED + fresh] * brings
                weight = worth[step] * stands_for[entity]
                for feature in range(FEATURES):
                    totals[feature] += weight * now[feature]
                    if instances[step]:
                        features[size, feature] = now[feature]
                if instances[step]:
                    counts[size] = weight * instances[step]
                    size += 1
            for fade in range(_FADES):
                # Flushed, because arithmetic on a denormal is far slower.
                faded[fade] = faded[fade] * kept[fade] if faded[fade] > 1e-200 else 0.0
                faded[fade] += gains[step, fade]
                gains[step, fade] = 0.0
            daily = daily * curves.turn + turns[step]
            turns[step] = instances[step] = 0.0
    return features[:size], counts[:size], totals
