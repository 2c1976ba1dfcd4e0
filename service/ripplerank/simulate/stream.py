"""A stream of power-law cascades, with bursting hashtags, fan bases and a planted ring."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ripplerank.arrays import Array, Column, string_buffers
from ripplerank.simulate import words

START = 1_714_521_600  # 2024-05-01, so that a seed always gives the same bytes

_RING = 4  # accounts, which repost only each other
_RING_TAGS = ("#FreeCoins", "#FollowBack", "#ActNow")
_SLICE = 1 << 16


@dataclass(frozen=True)
class Shape:
    events: int
    hours: float
    authors: int
    reposters: int
    items: int

    @classmethod
    def of(cls, events: int, hours: float = 72) -> Shape:
        return cls(events, hours, events // 25 + 3, events // 8 + 3, events // 40 + 3)

    def resized(self, events: int) -> Shape:
        """The same proportions and the same hours, for another number of events."""
        sizes = {
            name: max(3, getattr(self, name) * events // self.events)
            for name in ("authors", "reposters", "items")
        }
        return replace(self, events=events, **sizes)


# Fig. 4.3 of the thesis. This many events give its 2.8 million instances.
PRESETS = {"thesis-month": Shape(2_570_000, 743, 143_169, 419_428, 123_542)}


class Simulation:
    """The whole stream as arrays in time order; `lines` writes any part of it."""

    def __init__(self, shape: Shape, seed: int = 0, start: int = START) -> None:
        self._random = random = np.random.default_rng(seed)
        self._span = span = shape.hours * 3600
        self._first_id = 10**17 + start * 10**8
        # The most active reposters and the best-known authors are different people.
        self._people = people = shape.reposters + shape.authors * 3 // 4
        self._shape = shape
        staged = shape.events // 20
        posts = max(1, (shape.events - staged) // 5)

        author = self._everyone(shape.authors, posts, 0.85)
        tags, time = self._topics(posts)
        post = self._cascades(author, tags, shape.events - staged - posts)
        user = np.concatenate([people - 1 - author, self._reposters(author[post])])
        delay = random.lognormal(np.log(min(1200, span / 30)), 1.5, len(post))
        time = np.concatenate([time, time[post] + delay % (span - time[post])])
        post = np.concatenate([np.arange(posts), post])

        # Each of the ring's posts is reposted by all its other members within a minute.
        turn, member = np.divmod(np.arange(staged), _RING)
        ring_time = (turn + random.random()) * (span - 60) / (staged // _RING + 1) + member * 15
        ring_tags = np.full((staged, tags.shape[1]), -1)
        ring_tags[:, 0] = shape.items + turn % len(_RING_TAGS)

        time = np.concatenate([time, ring_time])
        order = np.argsort(time, kind="stable")
        place = np.empty_like(order)
        place[order] = np.arange(len(order))
        self.time: Array = start + time[order].astype(np.int64)
        self._tags = np.concatenate([tags[post], ring_tags], dtype=np.int32)[order]
        self._user = np.concatenate([user, people + (turn + member) % _RING])[order]
        self._post = place[np.concatenate([post, len(post) + turn * _RING])[order]]
        self._handles = words.handles(people + _RING)
        self._hashtags = pa.concat_arrays([words.hashtags(shape.items), pa.array(_RING_TAGS)])

    def __len__(self) -> int:
        return len(self.time)

    def _power_law(self, count: int, draws: int, exponent: float) -> Array:
        """Ranks below `count`, rank r with probability about (r + 1) ** -exponent."""
        power = 1 - exponent
        drawn = (1 + self._random.random(draws) * ((count + 1) ** power - 1)) ** (1 / power) - 1
        return np.array(np.minimum(drawn, count - 1), np.int64)

    def _everyone(self, count: int, draws: int, exponent: float) -> Array:
        """Power-law draws in which, if there are enough, every rank occurs."""
        once = np.arange(min(count, draws))
        more = self._power_law(count, draws - len(once), exponent)
        return self._random.permutation(np.concatenate([once, more]))

    def _topics(self, posts: int) -> tuple[Array, Array]:
        """Each post's hashtags (-1 for none) and time. Two hashtags in three come as a burst."""
        random, items = self._random, self._shape.items
        tags = np.full((posts, 3), -1)
        tags[:, 0] = main = self._everyone(items, posts, 0.95)
        for column, share in ((1, 0.3), (2, 0.1)):
            steady = 3 * self._power_law(-(-items // 3), posts, 0.9)
            fresh = (random.random(posts) < share) & (tags != steady[:, None]).all(axis=1)
            tags[fresh, column] = steady[fresh]
        onset, length = random.random(items), random.uniform(0.005, 0.06, items)
        in_burst = (onset[main] + random.gamma(2, length[main] / 2)) % 1
        days = np.where(main % 3 > 0, in_burst, random.random(posts)) * self._span / 86_400
        # Busier by day than by night; the warp keeps each day's start in place.
        days += 0.08 * np.sin(2 * np.pi * days) * (self._span >= 86_400)
        return tags, (days * 86_400) % (self._span - 1)

    def _cascades(self, author: Array, tags: Array, reposts: int) -> Array:
        """The post of each repost. Every author is reposted, and a few posts very widely."""
        luck = np.minimum(self._random.pareto(1.4, len(author)), 500) + 0.05
        appeal = luck * (author + 1.0) ** -0.3 * (tags[:, 0] + 1.0) ** -0.1
        firsts = [np.unique(values, return_index=True)[1] for values in (author, tags[:, 0])]
        sure = np.union1d(*firsts)[:reposts]
        sizes = self._random.multinomial(reposts - len(sure), appeal / appeal.sum())
        return np.concatenate([sure, np.repeat(np.arange(len(author)), sizes)])

    def _reposters(self, author: Array) -> Array:
        """A third of reposts come from the author's own fans, who come back."""
        count = self._shape.reposters
        fans: Array = (author * 7919 + self._power_law(2000, len(author), 0.7) * 104_729) % count
        others = self._random.random(len(author)) > 1 / 3
        fans[others] = self._everyone(count, int(others.sum()), 0.75)
        return fans

    def truth(self, k: int = 10) -> dict[str, list[str]]:
        """The planted ring, and the organic authors and items that reached the most accounts."""
        organic = (self._post != np.arange(len(self))) & (self._user < self._people)

        def widest(of: Array, names: Column) -> Any:
            pairs = np.unique(of[organic].astype(np.int64) * self._people + self._user[organic])
            reach = np.bincount(pairs // self._people)
            return names.take(np.argsort(-reach, kind="stable")[:k]).to_pylist()

        return {
            "viral_users": widest(self._user[self._post], self._handles),
            "viral_items": [tag.lower() for tag in widest(self._tags[:, 0], self._hashtags)],
            "ring": self._handles[self._people :].to_pylist(),
            "ring_items": [tag.lower() for tag in _RING_TAGS],
        }

    def lines(self, first: int = 0, end: int | None = None) -> Iterator[bytes]:
        """Events `first` to `end` as blocks of native JSON Lines. No word needs escaping."""
        end = len(self) if end is None else end
        for at in range(first, end, _SLICE):
            index = np.arange(at, min(at + _SLICE, end))
            post, tags = self._post[index], self._tags[index]
            used = tags >= 0
            offsets = np.concatenate([[0], used.sum(axis=1).cumsum()])
            spelt = pa.ListArray.from_arrays(offsets, self._hashtags.take(tags[used]))
            is_post = post == index
            text = _join('"text":"', words.sentences(post), " ", pc.binary_join(spelt, " "))
            author = self._handles.take(self._user[post])
            source = _join('"author":"', author, '","of":"', _text(self._first_id + post))
            lines = _join(
                *('{"type":"', pc.if_else(is_post, "post", "repost")),
                *('","id":"', _text(self._first_id + index), '","time":', _text(self.time[index])),
                *(',"user":"', self._handles.take(self._user[index]), '",'),
                *(pc.if_else(is_post, text, source), '","items":["', pc.binary_join(spelt, '","')),
                '"]}\n',
            )
            bounds, data = string_buffers(lines)
            yield data[: bounds[-1]].tobytes()


def _join(*parts: Column | str) -> Column:
    return pc.binary_join_element_wise(*parts, "")


def _text(values: Array) -> Column:
    return pa.array(values).cast(pa.string())
