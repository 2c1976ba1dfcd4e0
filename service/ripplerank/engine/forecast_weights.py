"""Learning the forecast's weights from the steps that have just ended."""

import numpy as np

from ripplerank.arrays import Array, Column
from ripplerank.engine.forecast_features import FEATURES, Curves, history
from ripplerank.engine.jit import kernel
from ripplerank.engine.names import fingerprints

_WORTH = np.exp2(-np.arange(96) / 48)  # of each recent step, as a lesson
_PRIOR = 10.0  # the starting weights count for this many instances each
_ITERATIONS = 25
_SAMPLE = 1000  # about how many entities are learnt from


def learn(
    entity: Array, adoption: Array, age: Array, ids: Column, curves: Curves, start: Array
) -> Array:
    """The weights of one role. Events of the present step, whose age is negative, play no part."""
    sample, stands_for = _sample(_instances_by(entity, adoption, age, len(ids)), ids)
    bounds, adoption, age = _grouped(entity, adoption, age, sample, len(ids))
    return _most_likely(*history(bounds, adoption, age, stands_for, curves, _WORTH), start)


@kernel
def _instances_by(entity: Array, adoption: Array, age: Array, size: int) -> Array:
    counts = np.zeros(size, np.int32)
    for event in range(len(entity)):
        counts[entity[event]] += age[event] >= 0 and not adoption[event]
    return counts


def _sample(counts: Array, ids: Column) -> tuple[Array, Array]:
    """The entities to learn from, and how many each stands for. The chance of one goes with its
    count, and is drawn from its id, so that it is the same in every process."""
    active = np.flatnonzero(counts > 0)
    if len(active) <= _SAMPLE:
        return active, np.ones(len(active))
    chance = np.minimum(counts[active] * (_SAMPLE / counts.sum()), 1)
    drawn = fingerprints(ids.take(active)) < chance * 2.0**64
    return active[drawn], 1 / chance[drawn]


@kernel
def _grouped(
    entity: Array, adoption: Array, age: Array, sample: Array, size: int
) -> tuple[Array, Array, Array]:
    """The past events of one sampled entity after another, and where each one's begin."""
    group = np.zeros(size, np.int32)
    group[sample] = np.arange(1, len(sample) + 1)
    events, found = np.empty(len(entity), np.int32), 0
    for event in range(len(entity)):
        events[found] = event
        found += (group[entity[event]] > 0) & (age[event] >= 0)
    bounds = np.zeros(len(sample) + 2, np.int64)
    for event in events[:found]:
        bounds[group[entity[event]] + 1] += 1
    for one in range(1, len(bounds)):
        bounds[one] += bounds[one - 1]
    adoptions, ages = np.empty(found, np.bool_), np.empty(found, np.int32)
    for event in events[:found]:
        one = group[entity[event]]
        adoptions[bounds[one]], ages[bounds[one]] = adoption[event], age[event]
        bounds[one] += 1
    return bounds[:-1], adoptions, ages


@kernel
def _most_likely(features: Array, counts: Array, totals: Array, start: Array) -> Array:
    """Expectation-maximisation: share each count among the features as they explain it."""
    weights = start.copy()
    for _ in range(_ITERATIONS):
        explained = np.zeros(FEATURES)
        for case in range(len(counts)):
            rate = 1e-12
            for feature in range(FEATURES):
                rate += weights[feature] * features[case, feature]
            surprise = counts[case] / rate
            for feature in range(FEATURES):
                explained[feature] += surprise * features[case, feature]
        weights = (weights * explained + _PRIOR * start) / (totals + _PRIOR)
    return weights
