from collections.abc import Mapping
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta

from ripplerank.arrays import Array
from ripplerank.models.base import best
from ripplerank.models.follows import follows_of
from ripplerank.models.options import Progress
from ripplerank.models.prediction import Topical, audiences
from ripplerank.models.stream import Follows, Stream
from ripplerank.models.tables import Cell, Table
from ripplerank.models.text import Bags
from ripplerank.models.topics.learning import corpus_of, learn_topics
from ripplerank.models.topics.topics import Topics, places
from ripplerank.models.v2s import rankings
from ripplerank.models.v2s.loss import Loss
from ripplerank.models.v2s.observations import Observations, observe, ratio
from ripplerank.models.v2s.options import V2SOptions

_USERS_IN_SUMMARY = 3  # for each topic; `about_topic` gives any number
_SCORES = {"virality": "Viral", "susceptibility": "Susceptible"}


def prepare(
    stream: Stream, options: V2SOptions, seed: int, progress: Progress
) -> tuple[Topics, Follows, Observations]:
    corpus, authors = corpus_of(stream, options)
    topics = learn_topics(corpus, authors, options, seed, progress)
    follows = follows_of(stream, contacts=options.contacts)
    posts = np.flatnonzero(~stream.is_repost), corpus.bags, options.min_post_words
    return topics, follows, observe(stream, follows, topics, *posts, options.timeline)


class V2S(Topical):
    """Viral topics, and who is viral or susceptible about what (V2S)."""

    name, format = "v2s", 1

    class Options(V2SOptions, frozen=True):
        loss: Annotated[
            Literal["bernoulli", "squared"], Meta(description="V2S_B or V2S_F of the thesis.")
        ] = "bernoulli"

    @classmethod
    def learn(
        cls, stream: Stream, options: Any, seed: int, progress: Progress
    ) -> Mapping[str, Array]:
        topics, follows, seen = prepare(stream, options, seed, progress)
        loss = Loss(seen, options, options.loss)
        factors, exposure = loss.minimum(options.iterations, progress), loss.split(loss.exposure)
        authors, readers = rankings.rankable(seen, options.min_topic_posts)
        (typical, _), reposts = rankings.means(factors, exposure), loss.split(loss.reposts)
        counts = [len(seen), np.count_nonzero(seen.reposted), np.count_nonzero(stream.is_repost)]
        return {
            **topics.arrays(),
            **audiences(follows, seen.people[exposure.reader.any(axis=1)]),
            "people": seen.people,
            "virality": np.where(exposure.author > 0, factors.author, np.nan).astype(np.float32),
            "susceptibility": factors.reader.astype(np.float32),
            "ranked_virality": authors,
            "ranked_susceptibility": readers,
            "rate_virality": ratio(reposts.author, exposure.author).astype(np.float32),
            "rate_susceptibility": ratio(reposts.reader, exposure.reader).astype(np.float32),
            "typical_virality": typical,
            "topic_scores": factors.topic,
            "topic_virality": rankings.topic_virality(factors, exposure),
            "topic_readings": exposure.topic,
            "counts": np.array(counts),
        }

    def _summary(self, top: int) -> list[Table]:
        virality, readings = self.arrays["topic_virality"], self.arrays["topic_readings"]
        topics = best(virality, readings > 0, top)
        rows = [
            [*self._topic_cells(one), float(virality[one]), round(float(readings[one]))]
            for one in topics
        ]
        observed, reposted, reposts = self.arrays["counts"].tolist()
        note = (
            f"From {observed:,} readings, which hold {reposted:,} of the {reposts:,} reposts. "
            "The rest are of posts that were unseen, had no clear topic, or were not in the "
            "reposter's timeline."
        )
        return [
            Table("Viral topics", ["topic", "top words", "virality", "readings"], rows, note),
            *(self._users(score, topics, min(top, _USERS_IN_SUMMARY)) for score in _SCORES),
        ]

    def _about_topic(self, topic: int, top: int) -> list[Table]:
        users = (self._users(score, [topic], top) for score in _SCORES)
        return [*super()._about_topic(topic, top), *users]

    def _users(self, score: str, topics: list[int], top: int) -> Table:
        people, rows = self.arrays["people"], []
        for topic in topics:
            scores = self.arrays[score][:, topic]
            ranked = self.arrays[f"ranked_{score}"][:, topic] & self.shown_users[people]
            rates = self.arrays[f"rate_{score}"][:, topic]
            rows += [
                [*self._topic_cells(topic), self.user(people[one]), *_floats(one, scores, rates)]
                for one in _best(scores, rates, ranked & (scores > 0), top)
            ]
        note = (
            f"Nobody has {self.options.min_topic_posts} posts on these topics, written or read, "
            "and a repost: lower --min-topic-posts or --topics."
        )
        title = f"{_SCORES[score]} users by topic"
        columns = ["topic", "top words", "user", score, "repost rate"]
        return Table(title, columns, rows, "" if rows else note, score == "susceptibility")

    def _about_user(self, user: int) -> list[Table]:
        [place], tables = places(self.arrays["people"], np.array([user])), []
        for score, title in _SCORES.items() if place >= 0 else ():
            scores, ranked = self.arrays[score][place], self.arrays[f"ranked_{score}"][place]
            rates = self.arrays[f"rate_{score}"][place]
            rows: list[list[Cell]] = [
                [*self._topic_cells(one), *_floats(one, scores, rates)]
                for one in _best(scores, rates, ranked, 10)
            ]
            columns = ["topic", "top words", score, "repost rate"]
            tables.append(Table(f"{title} about", columns, rows, "", score == "susceptibility"))
        return [table for table in tables if table.rows]

    def _chances(self, bag: Bags, shares: Array, author: int, readers: Array) -> Array:
        people, virality = self.arrays["people"], self.arrays["typical_virality"]
        [place] = places(people, np.array([author]))
        if place >= 0:
            own = self.arrays["virality"][place]
            virality = np.where(np.isnan(own), virality, own)
        appeal = shares * virality * self.arrays["topic_scores"]
        return np.asarray(self.arrays["susceptibility"][places(people, readers)] @ appeal)


def _best(scores: Array, rates: Array, eligible: Array, top: int) -> list[int]:
    """Many scores stop at their bound of 1, so the observed rate of reposts breaks ties."""
    return best(np.argsort(np.lexsort((rates, scores))), eligible, top)


def _floats(place: int, *columns: Array) -> list[float]:
    return [float(column[place]) for column in columns]


MODEL = V2S
