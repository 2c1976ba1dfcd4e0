"""Learnt topics: their names, and finding them in new posts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import logsumexp, softmax

from ripplerank.arrays import Array
from ripplerank.models.text import Bags, encode
from ripplerank.models.text_filters import word_counts

_NAME_WORDS = 5


@dataclass(frozen=True)
class Topics:
    vocabulary: Array
    word_topics: Array  # p(word | topic), a row for each word
    background: Array  # p(word | background)
    topical: Array  # the share of words that come from a topic
    topic_shares: Array  # of the posts
    writers: Array  # the users who were learnt from, in ascending order
    writer_topics: Array  # their mixes

    @classmethod
    def restore(cls, arrays: Mapping[str, Array]) -> Self:
        return cls(**{field.name: arrays[field.name] for field in fields(cls)})

    def arrays(self) -> dict[str, Array]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __len__(self) -> int:
        return len(self.topic_shares)

    def top_words(self, topic: int, count: int) -> list[str]:
        likeliest = np.argsort(-self.word_topics[:, topic], kind="stable")[:count]
        return list(map(str, self.vocabulary[likeliest]))

    @cached_property
    def names(self) -> list[str]:
        return [" ".join(self.top_words(topic, _NAME_WORDS)) for topic in range(len(self))]

    def encode(self, texts: Sequence[str | None]) -> Bags:
        return encode(texts, self._numbers)

    def mixes(self, authors: Array) -> Array:
        """Each author's mix of topics, which is uniform for one who was not learnt from."""
        place = places(self.writers, authors)
        return np.where(place[:, None] >= 0, self.writer_topics[place], 1 / len(self))

    def infer(self, bags: Bags, authors: Array) -> Array:
        """Each post's probability of being about each topic (eq. 5.1)."""
        return np.asarray(softmax(self._joint_logs(bags, authors), axis=1))

    def perplexities(self, bags: Bags, authors: Array) -> Array:
        """On these posts: the model's, and that of its word frequencies with no topics."""
        frequencies = np.exp(self._word_logs) @ self.topic_shares
        own = logsumexp(self._joint_logs(bags, authors), axis=1).sum()
        logs = np.array([own, np.log(frequencies)[bags.words].sum()])
        return np.asarray(np.exp(-logs / len(bags.words)))

    def _joint_logs(self, bags: Bags, authors: Array) -> Array:
        words = word_counts(bags, len(self.vocabulary)) @ self._word_logs
        return np.asarray(words + np.log(self.mixes(authors)))

    @cached_property
    def _word_logs(self) -> Array:
        plain = (1 - self.topical) * self.background[:, None]
        return np.asarray(np.log(self.topical * self.word_topics + plain))

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.vocabulary.tolist())}


def places(ordered: Array, wanted: Array) -> Array:
    """Where each wanted value is in an ascending array, or -1."""
    place = np.searchsorted(ordered, wanted).clip(max=len(ordered) - 1)
    return np.where(ordered[place] == wanted, place, -1)
