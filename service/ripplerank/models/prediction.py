"""What the models with topics answer about a draft post: its topics, and who would repost it."""

from functools import cached_property

import msgspec
import numpy as np

from ripplerank.arrays import Array
from ripplerank.catalog import Catalog
from ripplerank.errors import InputError, TooLargeError
from ripplerank.models.base import Fitted, best
from ripplerank.models.published import Published
from ripplerank.models.stream import Follows
from ripplerank.models.tables import Cell, Table
from ripplerank.models.text import Bags
from ripplerank.models.topics.topics import Topics
from ripplerank.times import FOREVER

MAX_DRAFT_CHARACTERS = 10_000

_PREFERRED = ("reposts", "v2s", "topics")
_TOPICS_SHOWN, _LEAST_SHOWN = 5, 0.01


class LikelyTopic(msgspec.Struct, frozen=True):
    topic: int  # from 1, commonest first
    name: str
    probability: float


class LikelyReposter(msgspec.Struct, frozen=True):
    id: str
    name: str
    probability: float


class Prediction(msgspec.Struct, frozen=True):
    model: str
    fitted_at: str
    topics: list[LikelyTopic]
    reposters: list[LikelyReposter]
    rated: int  # how many users the reposters were chosen from
    fallbacks: list[str]  # what was not known, and what stood in for it


class Topical(Fitted):
    """A fit whose arrays hold `Topics`. One that also holds `audiences` writes `_chances`."""

    @cached_property
    def topics(self) -> Topics:
        return Topics.restore(self.arrays)

    def predict(self, text: str, author: str = "", top: int = 10) -> Prediction:
        """`author` is an id or a handle. One who is erased or excluded counts as unknown."""
        if len(text) > MAX_DRAFT_CHARACTERS:
            raise TooLargeError(f"a draft may hold at most {MAX_DRAFT_CHARACTERS:,} characters")
        if top < 1:
            raise InputError(f"top must be at least 1, not {top}")
        bag, user, fallbacks = self.topics.encode([text]), self._find(author), []
        if user < 0:
            fallbacks.append("The author is not known, so a typical author stands in.")
        if not len(bag.words):
            fallbacks.append("No word is known, so the answer rests on the author alone.")
        [shares] = self.topics.infer(bag, np.array([user]))
        topics = [
            LikelyTopic(topic + 1, self.topics.names[topic], float(shares[topic]))
            for topic in best(shares, shares >= min(_LEAST_SHOWN, shares.max()), _TOPICS_SHOWN)
        ]
        readers, reposters = self._audience(user, fallbacks), []
        if len(readers):
            chances = self._chances(bag, shares, user, readers)
            for place in best(chances, chances > 0, top):
                reader = self.user(readers[place])
                reposters.append(LikelyReposter(reader.id, reader.name, float(chances[place])))
        return Prediction(
            self.name, self.info.fitted_at, topics, reposters, len(readers), fallbacks
        )

    def about_topic(self, topic: int, top: int = 10) -> list[Table]:
        """Topics are numbered from 1."""
        if not 1 <= topic <= len(self.topics):
            raise InputError(f"there is no topic {topic}: this fit has 1 to {len(self.topics)}")
        return self._about_topic(topic - 1, top)

    def _about_topic(self, topic: int, top: int) -> list[Table]:
        chances = np.sort(self.topics.word_topics[:, topic])[::-1][:top].tolist()
        words = self.topics.top_words(topic, top)
        rows: list[list[Cell]] = [list(row) for row in zip(words, chances, strict=True)]
        return [Table(f"Words of topic {topic + 1}", ["word", "probability"], rows)]

    def _topic_cells(self, topic: int) -> list[Cell]:
        return [topic + 1, self.topics.names[topic]]

    def _chances(self, bag: Bags, shares: Array, author: int, readers: Array) -> Array:
        """The probability that each reader reposts the draft. An unknown author is -1."""
        raise NotImplementedError

    def _find(self, author: str) -> int:
        author = author.encode(errors="replace").decode()
        [user] = self.users.find([author]).tolist()
        if user < 0:
            [user] = self.users.by_handle.find([author.lower().removeprefix("@")]).tolist()
        return int(user) if user >= 0 and self.shown_users[user] else -1

    def _audience(self, author: int, fallbacks: list[str]) -> Array:
        if "readers" not in self.arrays:
            return np.zeros(0, int)
        bounds = np.searchsorted(self.arrays["followee"], [author, author + 1])
        readers: Array = self.arrays["follower"][slice(*bounds)]
        if not self.shown_users[readers].any():
            fallbacks.append(
                "No follower of the author has been learnt, so every reader is rated as if "
                "they followed."
            )
            readers = self.arrays["readers"]
        return np.asarray(readers[self.shown_users[readers] & (readers != author)])


def topical(fitted: Fitted) -> Topical:
    if not isinstance(fitted, Topical):
        raise InputError(f"{fitted.name} cannot predict: choose from {', '.join(_PREFERRED)}")
    return fitted


def first_published(published: Published, catalog: Catalog, name: str | None) -> Topical | None:
    """The fit of this name or, with none, the one that predicts best."""
    fits = (published.get(one, catalog) for one in ([name] if name else _PREFERRED))
    return next((topical(one) for one in fits if one), None)


def audiences(follows: Follows, readers: Array) -> dict[str, Array]:
    """The readers whom a model can rate, and which of them follow each author at the end."""
    kept = np.flatnonzero((follows.until == FOREVER) & np.isin(follows.follower, readers))
    kept = kept[np.argsort(follows.followee[kept], kind="stable")]
    pairs = {"followee": follows.followee[kept], "follower": follows.follower[kept]}
    return {"readers": readers} | pairs
