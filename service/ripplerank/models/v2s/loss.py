"""V2S's regularised loss (eq. 5.11) with its gradient, and its minimum."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import count, pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize
from threadpoolctl import threadpool_limits

from ripplerank.arrays import Array
from ripplerank.engine.jit import kernel
from ripplerank.models.options import Progress, silent
from ripplerank.models.v2s.observations import Factors, Observations, proportions
from ripplerank.models.v2s.options import V2SOptions

_MARGIN = 1e-6  # between a probability and 0 or 1
# The work is split by its size, not by the number of cores, so that every machine sums alike.
_PART, _MOST_PARTS = 200_000, 8


class _Readings(NamedTuple):
    post: Array
    reader: Array
    reposted: Array
    appeal_slopes: Array  # the part's own, by post


class Loss:
    """The scores are one table: a row for each author, one for the topics, one for each reader.
    This is a function of the cells that have observations; the others stay 0."""

    def __init__(self, seen: Observations, options: V2SOptions, form: str) -> None:
        self._seen, self._bernoulli = seen, form == "bernoulli"
        self._people = people = len(seen.people)
        by_author = seen.by_author(np.bincount(seen.post, minlength=len(seen.author)))
        self.exposure = np.vstack([by_author, by_author.sum(axis=0), seen.by_reader()])
        self._free = np.flatnonzero(self.exposure)
        self._row = self._free // seen.topic_count

        by_author = seen.by_author(seen.reposts)
        self.reposts = np.vstack([by_author, by_author.sum(axis=0), seen.by_reader(seen.reposted)])
        self._target = proportions(self.reposts).ravel()[self._free]  # eqs. 5.5, 5.3 and 5.7
        is_topic = self._row == people
        self._size = np.where(is_topic, options.topic_size, options.user_size)
        self._shape = np.where(is_topic, options.topic_shape, options.user_shape)
        self._shape *= self.reposts.sum(axis=1)[self._row] > 0

        # With each author's posts together, a reader's observations walk memory in order.
        order = np.argsort(seen.author, kind="stable")
        self._posts = seen.author[order], seen.topics[order], seen.shares[order]
        keys = seen.reader.astype(np.int64) << 32 | np.argsort(order)[seen.post] << 1
        keys = np.sort(keys | seen.reposted)
        columns = keys.astype(np.uint32) >> 1, seen.reader, (keys & 1).astype(bool)

        # Parts end between readers, so no two threads write the same reader's gradient.
        parts = min(len(seen) // _PART + 1, _MOST_PARTS)
        cuts = np.searchsorted(seen.reader, seen.reader[np.arange(parts) * len(seen) // parts])
        self._parts = [
            _Readings._make([*(one[begin:end] for one in columns), np.empty(seen.shares.shape)])
            for begin, end in pairwise([*cuts, len(seen)])
        ]

    def __len__(self) -> int:
        return len(self._free)

    def split(self, table: Array) -> Factors:
        return Factors(table[: self._people], table[self._people], table[self._people + 1 :])

    def factors(self, scores: Array) -> Factors:
        table = np.zeros(self.exposure.shape)
        table.ravel()[self._free] = scores
        return self.split(table)

    def __call__(self, scores: Array, each: Callable[..., Any] = map) -> tuple[float, Array]:
        seen, factors = self._seen, self.factors(scores)
        table = np.zeros(self.exposure.shape)
        slopes, posts = self.split(table), self._posts
        appeal = np.empty(seen.shares.shape)
        _appeal(*posts, factors, appeal)

        def part(readings: _Readings) -> float:
            return _misfit(
                readings, posts[1], appeal, factors.reader, slopes.reader, self._bernoulli
            )

        loss, penalty_slopes = self._penalty(scores)
        loss += sum(each(part, self._parts))
        appeal_slopes = np.zeros(appeal.shape)
        for readings in self._parts:
            appeal_slopes += readings.appeal_slopes
        _pass_back(*posts, factors, appeal_slopes, slopes)
        return loss, table.ravel()[self._free] + penalty_slopes

    def _penalty(self, scores: Array) -> tuple[float, Array]:
        """Eqs. 5.12 and 5.13, with each user counted once."""
        residual = scores - self._target * np.bincount(self._row, scores)[self._row]
        along = np.bincount(self._row, residual * self._target)[self._row]
        loss = (self._shape * residual) @ residual + (self._size * scores) @ scores
        return float(loss), 2 * (self._shape * (residual - along) + self._size * scores)

    def minimum(self, iterations: int, progress: Progress = silent) -> Factors:
        rate = float(self._seen.reposted.mean())
        start = rate ** (1 / 3)
        # In units of its rough curvature, a topic's score is no stiffer than a quiet user's.
        stiffness = start**4 * (1 / rate if self._bernoulli else 2)
        unit = np.sqrt(stiffness * self.exposure.ravel()[self._free] + 2 * self._size + 1e-3)
        steps = count(1)
        # BLAS's own threads spin between its short calls, and take the cores from the parts.
        with threadpool_limits(1, "blas"), ThreadPoolExecutor(len(self._parts)) as pool:

            def scaled(point: Array) -> tuple[float, Array]:
                loss, slopes = self(point / unit, pool.map)
                return loss, slopes / unit

            found = optimize.minimize(
                scaled,
                start * unit,
                jac=True,
                method="L-BFGS-B",
                bounds=optimize.Bounds(0, unit),
                callback=lambda _: progress("fitting V2S", next(steps), iterations),
                options={"maxiter": iterations, "maxcor": 5, "ftol": 1e-6},
            )
        return self.factors((found.x / unit).clip(0, 1))


@kernel
def _appeal(author: Array, topics: Array, shares: Array, factors: Factors, appeal: Array) -> None:
    """The part of eq. 5.8 that all the readers of a post share."""
    by_author, by_topic, _ = factors  # a field read in the loop would count references
    for post in range(len(author)):
        for at in range(topics.shape[1]):
            topic = topics[post, at]
            virality = by_author[author[post], topic] * by_topic[topic]
            appeal[post, at] = shares[post, at] * virality


@kernel
def _pass_back(
    author: Array, topics: Array, shares: Array, factors: Factors, given: Array, slopes: Factors
) -> None:
    """The chain rule through `_appeal`."""
    (by_author, by_topic, _), (author_slopes, topic_slopes, _) = factors, slopes
    for post in range(len(author)):
        for at in range(topics.shape[1]):
            topic, slope = topics[post, at], given[post, at] * shares[post, at]
            author_slopes[author[post], topic] += slope * by_topic[topic]
            topic_slopes[topic] += slope * by_author[author[post], topic]


@kernel
def _misfit(
    readings: _Readings,
    topics: Array,
    appeal: Array,
    susceptibility: Array,
    reader_slopes: Array,
    bernoulli: bool,
) -> float:
    """Eq. 5.17 or 5.15. It writes its slopes by appeal, and adds those by reader in place."""
    loss, (posts, readers, labels, appeal_slopes) = 0.0, readings
    appeal_slopes.fill(0)
    for one in range(len(posts)):
        post, reader, reposted = posts[one], readers[one], labels[one]
        chance = 0.0
        for at in range(topics.shape[1]):
            chance += appeal[post, at] * susceptibility[reader, topics[post, at]]
        if bernoulli:
            # Squeezed, not clipped: a repost that is given no chance must still pull.
            squeeze = 1 - 2 * _MARGIN
            likelihood = _MARGIN + squeeze * (chance if reposted else 1 - chance)
            loss -= np.log(likelihood)
            slope = (-squeeze if reposted else squeeze) / likelihood
        else:
            loss += (chance - reposted) ** 2
            slope = 2 * (chance - reposted)
        for at in range(topics.shape[1]):
            appeal_slopes[post, at] += slope * susceptibility[reader, topics[post, at]]
            reader_slopes[reader, topics[post, at]] += slope * appeal[post, at]
    return loss
