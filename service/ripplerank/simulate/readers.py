"""Readers with the four effects of the ASC-HDP paper planted: author, structure, content, time."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import expit

from ripplerank.simulate import words
from ripplerank.simulate.topical import START, follow_events, repost_event, topic_words

_AUTHORS, _FOLLOWED, _POST_WORDS = 30, 15, 8
_MORE_COPIES = 0.6  # the chance that yet another author reposts a post
_TURN = 0.45  # of the way through, each reader's passing interests change
# In log odds: the base, the spread of liking for authors, each doubling of copies, an interest.
_BASE, _AUTHOR, _STRUCTURE, _INTEREST = -4.0, 1.5, 1.5, 3.5


class Readers:
    """Thirty authors post, and repost one another. Each reader follows half of them, and has one
    lasting interest and passing ones, in a sixth of the topics."""

    def __init__(
        self, users: int, topics: int, seed: int, hours: float = 120 * 24, posts: int = 2000
    ) -> None:
        self._random = random = np.random.default_rng(seed)
        self._seconds, self._posts = int(hours * 3600), posts
        self._handles = words.handles(_AUTHORS + users).to_pylist()
        self._tags = [tag.lower() for tag in words.hashtags(topics).to_pylist()]
        self._follows = np.argsort(random.random((users, _AUTHORS)), axis=1) < _FOLLOWED
        self._liking = random.normal(0, _AUTHOR, (users, _AUTHORS))
        order, few = np.argsort(random.random((users, topics)), axis=1), max(1, topics // 6)
        earlier, later = order <= few, (order == 0) | (order > few) & (order <= 2 * few)
        self._interests = {"earlier_interests": earlier, "later_interests": later}

    def truth(self) -> dict[str, Any]:
        return {
            period: {
                reader: [self._tags[topic] for topic in np.flatnonzero(row)]
                for reader, row in zip(self._handles[_AUTHORS:], interests, strict=True)
            }
            for period, interests in self._interests.items()
        }

    def events(self) -> Iterator[dict[str, Any]]:
        """Native events in time order."""
        reader, followee = np.nonzero(self._follows)
        yield from follow_events(reader + _AUTHORS, followee, self._handles)
        starts = np.sort(self._random.integers(self._seconds, size=self._posts)).tolist()
        cascades = (self._cascade(post, start) for post, start in enumerate(starts))
        yield from sorted((one for each in cascades for one in each), key=lambda one: one["time"])

    def _cascade(self, post: int, start: int) -> Iterator[dict[str, Any]]:
        random, handles = self._random, self._handles
        topic = random.integers(len(self._tags))
        period = "earlier_interests" if start < _TURN * self._seconds else "later_interests"
        interest = _INTEREST * self._interests[period][:, topic]
        showers = random.permutation(_AUTHORS)[: random.geometric(1 - _MORE_COPIES)]
        author, text = handles[showers[0]], topic_words([self._tags[topic]] * _POST_WORDS, random)
        copies, waiting = np.zeros(len(interest)), np.ones(len(interest), bool)
        for step, shower in enumerate(showers.tolist()):
            time = START + 1 + start + 60 * step
            if step:
                yield repost_event(post, time, handles[shower], author)
            else:
                yield {"type": "post", "id": str(post), "time": time, "user": author, "text": text}
            shown = self._follows[:, shower]
            copies += shown
            odds = _BASE + self._liking[:, shower] + _STRUCTURE * np.log2(copies.clip(1)) + interest
            reposts = shown & waiting & (random.random(len(odds)) < expit(odds))
            waiting &= ~reposts
            for reader in np.flatnonzero(reposts):
                yield repost_event(post, time + 30, handles[_AUTHORS + reader], author)
