"""The `forecast` model: how many instances each author, item and reposter will have in the
step's length of time that begins at the clock.

It is an additive Poisson model with non-negative weights, learnt from the window's own recent
steps. Nothing is carried from one step to the next, so like every other model it is a function of
the live instances and the clock. The one exception is for speed: in a window of over 200,000
events, late events and removals reach the weights at the next step, unless they come to a
thousandth of it. They reach the features at once.

It learns once a step and adds up the window once a tick. In between it adds only what changed.
"""

import math

import numpy as np

from ripplerank.arrays import Array, Records, grown, records
from ripplerank.engine.forecast_features import (
    HORIZON,
    STARTING_WEIGHTS,
    SUMS,
    TICKS,
    Curves,
    add_up,
    expected,
)
from ripplerank.engine.forecast_weights import learn
from ripplerank.engine.jit import kernel
from ripplerank.engine.ledger import Instances, Ledger
from ripplerank.engine.names import Names
from ripplerank.engine.scores import Roles
from ripplerank.parameters import Parameters

_EXACT_BELOW, _DRIFT = 200_000, 1e-3
_VERDICT = np.dtype([("credited", np.int32), ("source", np.int32)])

# Whom each event bears on in each role, whether it is an adoption, and its age at the eve in ticks.
_Events = tuple[tuple[Array, Array, Array], Array, Array]


class Forecaster:
    """For one numbering of one ledger."""

    def __init__(self, parameters: Parameters) -> None:
        self.weights = STARTING_WEIGHTS
        self._parameters = parameters
        self._tick = float(parameters.step_length) / TICKS
        self._curves = Curves.of(float(parameters.step_length))
        self._table = self._curves.weighted(self.weights)
        self._seen = records(_VERDICT, 0)  # by row: the verdict that is in the sums
        self._sums = [records(SUMS, 0)] * 3
        self._eve: int | None = None  # the last instant before the present step
        self._ticks = 0  # from then to the clock
        self._learnt_from = self._changed = 0  # rows

    def scores(self, ledger: Ledger, clock: int, unit: float) -> Roles:
        """Amplified by `unit`. The ledger must be settled at `clock`."""
        parameters, rows = self._parameters, ledger.rows
        eve = parameters.end_of(parameters.step_of(clock) - 1)
        ticks = min(math.ceil((clock - eve) / self._tick), TICKS)
        names = ledger.accounts.ids, ledger.vocabulary.keys, ledger.accounts.ids
        since = parameters.start_of(parameters.step_of(eve) - HORIZON)
        self._seen = grown(self._seen, len(rows))
        withdrawn, counted, in_the_past = _changes(rows, self._seen, eve, since)
        self._changed += in_the_past
        tolerated = _DRIFT * self._learnt_from if self._learnt_from > _EXACT_BELOW else 0
        outdated = eve != self._eve or self._changed > tolerated

        if outdated or ticks != self._ticks:
            _, counted, in_the_past = _changes(rows, records(_VERDICT, len(rows)), eve, since)
            self._sums, withdrawn = [records(SUMS, 0)] * 3, withdrawn[:0]
        gone, come = (self._events(ledger, lines, eve) for lines in (withdrawn, counted))
        if outdated:
            self._learn(come, names)
            self._learnt_from, self._changed = in_the_past, 0
        self._eve, self._ticks = eve, ticks

        forecasts = []
        for role, table in enumerate(self._table):
            sums = self._sums[role] = grown(self._sums[role], len(names[role]))
            for sign, (entities, adoption, age) in ((-1, gone), (1, come)):
                add_up(entities[role], adoption, age, ticks, table, sign, sums)
            forecasts.append(expected(sums[: len(names[role])], unit))
        return Roles(*forecasts)

    def _events(self, ledger: Ledger, verdicts: Array, eve: int) -> _Events:
        return _aged(ledger.instances_of(verdicts), eve, self._tick)

    def _learn(self, events: _Events, names: tuple[Names, ...]) -> None:
        entities, adoption, age = events
        self.weights = np.array(
            [
                learn(entity, adoption, age, ids.column(), self._curves, start)
                for entity, ids, start in zip(entities, names, STARTING_WEIGHTS, strict=True)
            ]
        )
        self._table = self._curves.weighted(self.weights)


@kernel
def _changes(rows: Records, seen: Records, eve: int, since: int) -> tuple[Array, Array, int]:
    """Bring `seen` up to date. Gives the verdicts after `since` that were withdrawn and those now
    counted, as `rows.judge` does, and how many changed rows are from before the present step."""
    withdrawn, counted = np.empty((len(rows), 3), np.int32), np.empty((len(rows), 3), np.int32)
    out = into = in_the_past = 0
    for index in range(len(rows)):
        row, was = rows[index], seen[index]
        if row.credited != was.credited or row.source != was.source:
            withdrawn[out, 0], withdrawn[out, 1], withdrawn[out, 2] = (
                index,
                was.credited,
                was.source,
            )
            counted[into, 0], counted[into, 1], counted[into, 2] = index, row.credited, row.source
            out += (was.credited != 0) & (row.time >= since)
            into += (row.credited != 0) & (row.time >= since)
            in_the_past += row.time <= eve
            was.credited, was.source = row.credited, row.source
    return withdrawn[:out], counted[:into], in_the_past


@kernel
def _aged(instances: Instances, eve: int, tick: float) -> _Events:
    """Those within the horizon, written over the arrays that it is given."""
    author, item, reposter, time = instances
    adoption, age, size = np.empty(len(time), np.bool_), np.empty(len(time), np.int32), 0
    for event in range(len(time)):
        ticks = np.floor((eve - time[event]) / tick)
        if ticks < (HORIZON - 1) * TICKS:
            adoption[size], age[size] = reposter[event] == 0, max(ticks, -TICKS)
            author[size], item[size] = author[event], item[event]
            reposter[size] = reposter[event] or author[event]
            size += 1
    return (author[:size], item[:size], reposter[:size]), adoption[:size], age[:size]
