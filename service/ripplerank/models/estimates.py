"""From a chain's counts to estimates: smoothing, and means over samples."""

from collections.abc import Callable, Mapping

import numpy as np

from ripplerank.arrays import Array

_NAME_WORDS = 5


def smoothed(counts: Array, prior: float, axis: int = 0) -> Array:
    return np.asarray((counts + prior) / (counts + prior).sum(axis, keepdims=True))


def averaged(
    sweep: Callable[[int], object],
    estimates: Callable[[], Mapping[str, Array]],
    sweeps: int,
    samples: int,
) -> dict[str, Array]:
    """Run a chain, and average its estimates over a few samples from the last third of it.
    `sweep` is told its number, from 1."""
    tail = range(sweeps, sweeps - max(1, sweeps // 3), -max(1, sweeps // 3 // samples))[:samples]
    means: dict[str, Array] = {}
    for number in range(1, sweeps + 1):
        sweep(number)
        if number in tail:
            for name, estimate in estimates().items():
                means[name] = means.get(name, 0) + estimate / len(tail)
    return means


def top_words(word_topics: Array, vocabulary: list[str], count: int = _NAME_WORDS) -> Array:
    """The likeliest words of each topic, as one text; or its number, if it has no word."""
    likeliest = np.argsort(-word_topics, axis=0, kind="stable")[:count].T
    return np.array(
        [
            " ".join(vocabulary[word] for word in words if word_topics[word, topic])
            or f"topic {topic + 1}"
            for topic, words in enumerate(likeliest)
        ]
    )
