"""From V2S's scores to rankings: who has been seen enough to be ranked, and the topics' order."""

import numpy as np

from ripplerank.arrays import Array
from ripplerank.models.v2s.observations import Factors, Observations, ratio


def rankable(seen: Observations, min_posts: int) -> tuple[Array, Array]:
    """V_k and S_k of 5.5.1, by person and topic: authors with enough posts on the topic that such
    readers read, and readers who repost and have read enough of them."""
    people, size = len(seen.people), len(seen.people) * seen.topic_count
    main = seen.topics[:, 0].astype(np.int64)
    writing = seen.author.astype(np.int64) * seen.topic_count + main
    reading = seen.reader.astype(np.int64) * seen.topic_count + main[seen.post]
    reposts = np.bincount(seen.reader[seen.reposted], minlength=people) > 0
    readers = np.repeat(reposts, seen.topic_count)
    while True:
        read = np.zeros(len(main), bool)
        read[seen.post[readers[reading]]] = True
        authors = np.bincount(writing[read], minlength=size) >= min_posts
        counts = np.bincount(reading[authors[writing][seen.post]], minlength=size)
        if (counts[readers] >= min_posts).all():
            return authors.reshape(people, -1), readers.reshape(people, -1)
        readers &= counts >= min_posts


def means(factors: Factors, exposure: Factors) -> tuple[Array, Array]:
    """Each topic's mean virality and susceptibility, over its observations."""
    return (
        ratio((factors.author * exposure.author).sum(axis=0), exposure.topic),
        ratio((factors.reader * exposure.reader).sum(axis=0), exposure.topic),
    )


def topic_virality(factors: Factors, exposure: Factors) -> Array:
    """The loss cannot tell a topic's own score from its users', so topics rank by the product."""
    virality, susceptibility = means(factors, exposure)
    return np.asarray(factors.topic * virality * susceptibility)
