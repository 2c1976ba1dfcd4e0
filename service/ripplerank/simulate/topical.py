"""A network with planted viral topics, and viral and susceptible users in each (thesis, 5.6.1)."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from ripplerank.arrays import Array
from ripplerank.models.text import spans
from ripplerank.models.v2s.observations import DOMINANT, Observations
from ripplerank.simulate import words

START = 1_700_000_000
_EXPONENT, _LEAST_DEGREE = 2.5, 3
_LEAST_POSTS, _MOST_POSTS = 10, 100
_MAIN_SHARE = 0.9
_POST_WORDS, _TOPIC_WORDS = 10, 30


class TopicalNetwork:
    """A tenth of the topics score above 1 - `width`; in each topic, so do a fiftieth of the users
    as authors and a tenth as readers. All the rest score below `width`. Everyone reads all."""

    def __init__(self, users: int, topics: int, width: float, seed: int, hours: float = 72) -> None:
        self._random = random = np.random.default_rng(seed)
        self._follows = _network(users, random)
        author = np.repeat(np.arange(users), random.integers(_LEAST_POSTS, _MOST_POSTS + 1, users))
        author = random.permutation(author).astype(np.int32)
        self.time = START + 1 + np.sort(random.integers(int(hours * 3600), size=len(author)))
        dominant, shares = _mixes(author, users, topics, random)

        by_author = np.argsort(author, kind="stable").astype(np.int32)
        starts = np.searchsorted(author[by_author], np.arange(users + 1))
        follower, followee = self._follows
        lengths = np.diff(starts)[followee]
        post = by_author[spans(starts[followee], lengths)]
        reader = np.repeat(follower, lengths).astype(np.int32)

        wrote, received = np.zeros((2, users, topics), bool)
        wrote[author, dominant[:, 0]] = received[reader, dominant[post, 0]] = True
        self.viral_topics = _some(np.ones((topics, 1), bool), max(1, topics // 10), random)[:, 0]
        self.viral_users = _some(wrote, max(1, users // 50), random)
        self.susceptible_users = _some(received, users // 10, random)
        appeal, virality, susceptibility = (
            random.uniform(0, width, planted.shape) + (1 - width) * planted
            for planted in (self.viral_topics, self.viral_users, self.susceptible_users)
        )
        chance = (shares * (appeal[dominant] + virality[author[:, None], dominant])).sum(axis=1)
        chance = chance[post]
        for column in range(DOMINANT):
            chance += shares[post, column] * susceptibility[reader, dominant[post, column]]
        reposted = random.random(len(post)) < chance / 3
        self.observations = Observations(
            np.arange(users), topics, author, dominant, shares, post, reader, reposted
        )
        self._handles = words.handles(users).to_pylist()
        self._tags = [tag.lower() for tag in words.hashtags(topics).to_pylist()]

    def truth(self) -> dict[str, Any]:
        """Topics go by their hashtags."""

        def by_topic(planted: Array) -> dict[str, list[str]]:
            return {
                tag: [self._handles[user] for user in np.flatnonzero(column)]
                for tag, column in zip(self._tags, planted.T, strict=True)
            }

        return {
            "viral_topics": [self._tags[topic] for topic in np.flatnonzero(self.viral_topics)],
            "viral_users": by_topic(self.viral_users),
            "susceptible_users": by_topic(self.susceptible_users),
        }

    def events(self) -> Iterator[dict[str, Any]]:
        """Native events in time order. A post is reposted as soon as it appears."""
        seen, handles = self.observations, self._handles
        yield from follow_events(*self._follows, handles)
        pairs = seen.post[seen.reposted], seen.reader[seen.reposted]
        shape = len(seen.author), len(handles)
        reposters = sparse.csr_array((np.ones(len(pairs[0]), bool), pairs), shape)
        for post, time in enumerate(self.time.tolist()):
            author, tag = handles[seen.author[post]], self._tags[seen.topics[post, 0]]
            topics = self._random.choice(seen.topics[post], _POST_WORDS, p=seen.shares[post])
            text = f"{topic_words([self._tags[one] for one in topics], self._random)} {tag}"
            yield {"type": "post", "id": str(post), "time": time, "user": author, "text": text}
            for reader in reposters.indices[slice(*reposters.indptr[post : post + 2])].tolist():
                yield repost_event(post, time, handles[reader], author)


def follow_events(follower: Array, followee: Array, handles: list[str]) -> Iterator[dict[str, Any]]:
    for user, target in zip(follower.tolist(), followee.tolist(), strict=True):
        yield {"type": "follow", "time": START, "user": handles[user], "target": handles[target]}


def repost_event(post: int, time: int, user: str, author: str) -> dict[str, Any]:
    source = {"author": author, "of": str(post)}
    return {"type": "repost", "id": f"{post}-{user}", "time": time, "user": user} | source


def topic_words(tags: list[str], random: np.random.Generator) -> str:
    """One word of each of these topics."""
    picks = random.integers(_TOPIC_WORDS, size=len(tags)).tolist()
    return " ".join(f"{tag[1:]}-{pick}" for tag, pick in zip(tags, picks, strict=True))


def _network(users: int, random: np.random.Generator) -> tuple[Array, Array]:
    """Followers and followees by the expected degree model, topped up to the least degree."""
    degree = _LEAST_DEGREE * (1 + random.pareto(_EXPONENT - 1, (2, users))).clip(max=users / 3)
    weights = degree / degree.sum(axis=1, keepdims=True)
    size = int(degree.sum() / 2)
    links = np.array([random.choice(users, size, p=side) for side in weights])
    while True:
        keys = np.unique((links[0] * users + links[1])[links[0] != links[1]])
        links = np.array(np.divmod(keys, users))
        lacking = [
            np.flatnonzero(np.bincount(side, minlength=users) < _LEAST_DEGREE) for side in links
        ]
        if not any(map(len, lacking)):
            return links[0], links[1]
        followees = random.choice(users, len(lacking[0]), p=weights[1])
        followers = random.choice(users, len(lacking[1]), p=weights[0])
        links = np.hstack([links, [lacking[0], followees], [followers, lacking[1]]])


def _mixes(
    author: Array, users: int, topics: int, random: np.random.Generator
) -> tuple[Array, Array]:
    """A post's main topic is one of its author's few; two others share the rest."""
    few = max(1, topics // 10)
    interests = np.argsort(random.random((users, topics)), axis=1)[:, :few]
    reached = random.dirichlet(np.ones(few), users).cumsum(axis=1)[author, :-1]
    main = interests[author, (reached < random.random((len(author), 1))).sum(axis=1)]
    second, third = (random.integers(1, topics - gone, len(author)) for gone in (0, 1))
    steps = np.column_stack([np.zeros_like(main), second, third + (third >= second)])
    rest = (1 - _MAIN_SHARE) * random.dirichlet(np.ones(DOMINANT - 1), len(author))
    shares = np.column_stack([np.full(len(author), _MAIN_SHARE), rest])
    return ((main[:, None] + steps) % topics).astype(np.int32), shares


def _some(eligible: Array, count: int, random: np.random.Generator) -> Array:
    """Marks up to `count` of the eligible rows in each column."""
    order = np.argsort(np.where(eligible, random.random(eligible.shape), 2), axis=0)
    return np.asarray(eligible & (np.argsort(order, axis=0) < count))
