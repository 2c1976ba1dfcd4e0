"""Who read which post, and whether they reposted it: what V2S and its baselines learn from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from ripplerank.arrays import Array
from ripplerank.errors import InputError
from ripplerank.models.stream import Follows, Stream
from ripplerank.models.text import Bags
from ripplerank.models.timelines import timelines
from ripplerank.models.topics.topics import Topics, places

DOMINANT = 3  # topics kept for a post, which must hold this much of it (5.3.2):
_DOMINANCE = 0.95
_NEGLIGIBLE = 0.01
_AT_ONCE = 50_000  # posts whose full distributions are in memory


@dataclass(frozen=True)
class Observations:
    """Authors and readers are places in `people`. Observations are in order of reader."""

    people: Array
    topic_count: int

    author: Array  # by post
    topics: Array  # by post: its dominant topics, the main one first
    shares: Array  # by post: their probabilities

    post: Array
    reader: Array
    reposted: Array

    def __len__(self) -> int:
        return len(self.post)

    def take(self, chosen: Array) -> Self:
        """Only the chosen observations, and the posts that they are of."""
        used, post = _renumbered(self.post[chosen], len(self.author))
        posts = {name: getattr(self, name)[used] for name in ("author", "topics", "shares")}
        reader, reposted = self.reader[chosen], self.reposted[chosen]
        return replace(self, **posts, post=post, reader=reader, reposted=reposted)

    @cached_property
    def mixes(self) -> sparse.csr_array:
        """D of the thesis: a row for each post, a column for each topic."""
        starts = np.arange(len(self.author) + 1) * self.topics.shape[1]
        shape = len(self.author), self.topic_count
        return sparse.csr_array((self.shares.flatten(), self.topics.flatten(), starts), shape)

    @cached_property
    def reposts(self) -> Array:
        return np.bincount(self.post[self.reposted], minlength=len(self.author))

    def by_author(self, weights: Array) -> Array:
        """The sum of each author's posts' mixes, with a weight for each post."""
        return self._sums(weights, self.author, np.arange(len(self.author)))

    def by_reader(self, chosen: Array | slice = slice(None)) -> Array:
        """The sum of the mixes of each reader's chosen observations."""
        reader = self.reader[chosen]
        return self._sums(np.ones(len(reader)), reader, self.post[chosen])

    def _sums(self, weights: Array, person: Array, post: Array) -> Array:
        links = sparse.csr_array((weights, (person, post)), (len(self.people), len(self.author)))
        return np.asarray((links @ self.mixes).toarray())


class Factors(NamedTuple):
    """Scores whose product, summed over a post's topics, rates an observation (eq. 5.8)."""

    author: Array  # by person and topic
    topic: Array
    reader: Array

    def rate(self, seen: Observations) -> Array:
        posts = seen.shares * self.author[seen.author[:, None], seen.topics]
        posts *= self.topic[seen.topics]
        readers = self.reader[seen.reader[:, None], seen.topics[seen.post]]
        return np.asarray((posts[seen.post] * readers).sum(axis=1))


def ratio(above: Array, below: Array) -> Array:
    """Anything over zero is zero."""
    return np.asarray(np.divide(above, below, out=np.zeros(above.shape), where=below > 0))


def proportions(sums: Array) -> Array:
    return ratio(sums, sums.sum(axis=-1, keepdims=True))


def observe(
    stream: Stream,
    follows: Follows,
    topics: Topics,
    rows: Array,
    bags: Bags,
    min_words: int,
    depth: int,
    people: Array | None = None,
) -> Observations:
    """The readings of the posts in these rows, which say `bags`; only among `people`, if given."""
    dominant, shares = _dominant(topics, bags, stream.user[rows])
    modelled = (shares.sum(axis=1) >= _DOMINANCE) & (bags.lengths >= min_words)
    if not modelled.any():
        raise InputError(
            f"none of the {len(rows):,} posts is mostly about {DOMINANT} topics or fewer: "
            "lower --topics, or give more posts"
        )
    post_of = np.full(len(stream), -1, np.int32)
    post_of[rows[modelled]] = np.flatnonzero(modelled)
    parts = [np.zeros((3, 0), np.int32)]
    for timeline in timelines(stream, follows):
        read = timeline.read(stream, depth) & (post_of[timeline.rows] >= 0)
        columns = post_of[timeline.rows[read]], timeline.reader, timeline.reposted_at[read] >= 0
        parts.append(np.array(np.broadcast_arrays(*columns), np.int32))
    post, reader, reposted = np.concatenate(parts, axis=1)
    author = stream.user[rows]
    if people is None:
        people, _ = _renumbered(np.append(author[post], reader), len(stream.users))
    if not len(people) or not reposted.any():
        raise InputError(
            f"users read {len(post):,} posts of those whom they follow, and reposted none of them: "
            "raise --timeline, lower --contacts, or give more events"
        )
    place = places(people, np.arange(len(stream.users))).astype(np.int32)
    shares = proportions(np.where(shares >= _NEGLIGIBLE, shares, 0))
    found = Observations(
        people, len(topics), place[author], dominant, shares, post, place[reader], reposted > 0
    )
    return found.take((found.author[post] >= 0) & (found.reader >= 0))


def _dominant(topics: Topics, bags: Bags, authors: Array) -> tuple[Array, Array]:
    dominant, shares = [], []
    for rows in np.array_split(np.arange(bags.size), bags.size // _AT_ONCE + 1):
        mixes = topics.infer(bags.take(rows), authors[rows])
        dominant.append(np.argsort(-mixes, axis=1)[:, :DOMINANT].astype(np.int32))
        shares.append(np.take_along_axis(mixes, dominant[-1], axis=1))
    return np.concatenate(dominant), np.concatenate(shares)


def _renumbered(values: Array, size: int) -> tuple[Array, Array]:
    """`np.unique` with its inverse, for values below `size`, without sorting."""
    used = np.bincount(values, minlength=size) > 0
    return np.flatnonzero(used), (np.cumsum(used) - 1).astype(np.int32)[values]
