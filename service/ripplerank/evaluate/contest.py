"""Every scorer, taken through a stream step by step, and what is tallied of them (thesis, 4.6)."""

from concurrent.futures import ThreadPoolExecutor

import msgspec
import numpy as np

from ripplerank.arrays import Array
from ripplerank.evaluate.measures import (
    DEPTH,
    Mean,
    jaccard,
    leaders,
    places,
    rank_correlations,
    within,
)
from ripplerank.evaluate.rivals import RIVALS, Rivals
from ripplerank.evaluate.timeline import Replay, Scored, Timeline
from ripplerank.parameters import STATIC_MODELS, TEMPORAL_MODELS, Parameters

# Static mdu has to solve over the whole history, which is too slow to do at every step.
RANKERS = (*TEMPORAL_MODELS, "count", "ratio", *RIVALS)
COVERERS = (*RANKERS, "hindsight")
CORRELATED = (*TEMPORAL_MODELS, *STATIC_MODELS, "distinct")
LAGS = (1, 24)  # steps

_CORRELATED_AMONG = 20_000


class Contest:
    def __init__(self, timeline: Timeline, parameters: Parameters) -> None:
        self._timeline, self._parameters = timeline, parameters
        self._temporal = Replay(timeline, parameters)
        timeless = msgspec.structs.replace(parameters, half_life=None, retention=None)
        self._static = Replay(timeline, timeless)
        self._rivals = Rivals(timeline, parameters)
        self._random = np.random.default_rng(parameters.seed)
        self._lot = self._random.permutation(max(timeline.sizes))
        self._recent: dict[int, list[list[Array]]] = {}

        self.steps = self.instances = 0
        # By scorer, by the three lists and their union, and by depth.
        self.coverage = Mean(len(COVERERS), 4, DEPTH)
        self.covered = np.zeros((len(COVERERS), 4, DEPTH), int)
        self.overlap = Mean(3, DEPTH)  # of inc and t-mdu
        self.staying = {lag: Mean(len(RANKERS), 3, DEPTH) for lag in LAGS}
        self.correlation = Mean(3, len(CORRELATED), len(CORRELATED))

    def play(self, step: int, correlate: bool, pool: ThreadPoolExecutor) -> None:
        """Rank at the end of `step`, and judge by the step that follows."""
        clock = self._parameters.end_of(step)
        others = pool.submit(self._others, clock, correlate)
        self._temporal.advance(clock)
        scores = self._temporal.scores(["inc"])
        # The graph and the walks are now up to date, so the two threads only read what they share.
        forecast = pool.submit(self._temporal.scores, ["forecast"])
        scores |= self._temporal.scores(set(TEMPORAL_MODELS) - {"inc", "forecast"})
        scores |= others.result() | forecast.result()
        tops = [[leaders(one, self._lot) for one in scores[name]] for name in RANKERS]
        self._cover(tops, clock, self._parameters.end_of(step + 1))
        self.overlap.add(_overlaps(tops[RANKERS.index("inc")], tops[RANKERS.index("t-mdu")]))
        for lag, staying in self.staying.items():
            if earlier := self._recent.get(step - lag):
                staying.add([_overlaps(*both) for both in zip(earlier, tops, strict=True)])
        self._recent = {at: one for at, one in self._recent.items() if at > step - LAGS[-1]}
        self._recent[step] = tops
        if correlate:
            self.correlation.add([self._correlate(scores, role) for role in range(3)])

    def _others(self, clock: int, correlate: bool) -> dict[str, list[Scored]]:
        self._static.advance(clock)
        self._rivals.advance(clock)
        static = [model for model in STATIC_MODELS if correlate or model in RANKERS]
        return self._static.scores(static) | {rival: self._rivals.scores(rival) for rival in RIVALS}

    def _cover(self, tops: list[list[Array]], clock: int, until: int) -> None:
        spread = self._timeline.spread
        start, end = np.searchsorted(spread.time, [clock, until], "right")
        coming = [column[start:end] for column in spread[:3]]
        hindsight = []
        for entities in coming:
            entity, count = np.unique(entities, return_counts=True)
            hindsight.append(leaders(Scored(count.astype(float), count > 0, entity), self._lot))
        covered = []
        for lists in (*tops, hindsight):
            found = [places(*one) for one in zip(lists, coming, strict=True)]
            covered.append([within(one) for one in (*found, np.minimum.reduce(found))])
        self.covered += covered
        self.coverage.add(np.array(covered) / (end - start))
        self.steps += 1
        self.instances += int(end - start)

    def _correlate(self, scores: dict[str, list[Scored]], role: int) -> Array:
        window = scores["t-count"][role]
        among = np.sort(window.entity[np.flatnonzero(window.live)])
        among = self._random.permutation(among)[:_CORRELATED_AMONG]
        columns = {name: scores[name][role] for name in CORRELATED}
        return rank_correlations(columns, among, self._timeline.sizes[role])


def _overlaps(one: list[Array], other: list[Array]) -> list[Array]:
    return [jaccard(*both) for both in zip(one, other, strict=True)]
