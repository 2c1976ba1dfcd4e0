from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta

from ripplerank.arrays import Array
from ripplerank.models.base import best
from ripplerank.models.follows import follows_of
from ripplerank.models.options import Progress
from ripplerank.models.prediction import Topical, audiences
from ripplerank.models.reposts import sightings
from ripplerank.models.reposts.content import Content, learn_content
from ripplerank.models.reposts.habits import Habits
from ripplerank.models.reposts.options import ReaderOptions
from ripplerank.models.reposts.sightings import Sightings
from ripplerank.models.reposts.terms import TERMS, Calibration, chosen, terms_of
from ripplerank.models.stream import Stream
from ripplerank.models.tables import Cell, Table
from ripplerank.models.text import Bags
from ripplerank.models.timelines import cut_off
from ripplerank.models.topics.learning import corpus_of, learn_topics
from ripplerank.models.topics.topics import places


class Reposts(Topical):
    """Will this user repost this? One model for each reader (ASC-HDP or ASC-LDA)."""

    name, format = "reposts", 1

    class Options(ReaderOptions, frozen=True):
        kind: Annotated[
            Literal["hdp", "lda"],
            Meta(description="Infer each reader's number of topics, or use 20."),
        ] = "hdp"
        author: Annotated[bool, Meta(description="Use who shows the post.")] = True
        structure: Annotated[bool, Meta(description="Use how many followees have shown it.")] = True
        recency: Annotated[bool, Meta(description="Favour each reader's recent topics.")] = True

    @classmethod
    def learn(
        cls, stream: Stream, options: Any, seed: int, progress: Progress
    ) -> Mapping[str, Array]:
        corpus = corpus_of(stream, options)
        follows = follows_of(stream, contacts=options.contacts)
        seen = sightings.known(stream, follows, options)
        cut = cut_off(stream, sightings.DEVELOPMENT_SHARE)
        early, late = sightings.split(stream, follows, cut, options)
        topics = learn_topics(*corpus, options, seed, progress)
        bags = sightings.bags_by_row(stream, topics, seen, early, late)

        def parts(known: Sightings) -> tuple[Habits, Content]:
            words = len(topics.vocabulary)
            content = learn_content(known, bags, words, options.kind, options, seed, progress)
            return Habits.learn(known), content

        terms = terms_of(*parts(early), late, bags)
        terms *= chosen(options.author, options.structure, options.recency)
        calibration, (habits, content) = Calibration.learn(terms, late.reposted), parts(seen)
        return {
            **topics.arrays(),
            **audiences(follows, habits.readers),
            **(habits._asdict() | content._asdict() | calibration._asdict()),
        }

    @cached_property
    def _parts(self) -> tuple[Habits, Content, Calibration]:
        def restored(form: Any) -> Any:
            return form._make(np.ascontiguousarray(self.arrays[name]) for name in form._fields)

        return restored(Habits), restored(Content), restored(Calibration)

    def _summary(self, top: int) -> list[Table]:
        habits, content, calibration = self._parts
        shown, reposted = habits.reader_labels.sum(axis=1), habits.reader_labels[:, 1]
        topics = np.add.reduceat(content.topic_totals.any(axis=1), content.topic_starts[:-1])
        readers: list[list[Cell]] = [
            [self.user(habits.readers[one]), int(shown[one]), int(reposted[one]), int(topics[one])]
            for one in best(reposted, self.shown_users[habits.readers], top)
        ]
        weights = [list(row) for row in zip(TERMS, calibration.weights.tolist(), strict=True)]
        note = (
            f"{len(shown):,} readers were shown {shown.sum():,} posts, and reposted "
            f"{reposted.sum():,}. The weights come from the newest eighth of the events."
        )
        columns = ["user", "shown", "reposted", "topics"]
        return [
            Table("Readers who repost the most", columns, readers, susceptible=True),
            Table("What foretells a repost", ["term", "weight"], weights, note),
        ]

    def _about_user(self, user: int) -> list[Table]:
        habits = self._parts[0]
        [place] = places(habits.readers, np.array([user]))
        if place < 0:
            return []
        own = slice(*np.searchsorted(habits.pairs, [place << 32, (place + 1) << 32]))
        authors, (passed, reposted) = habits.pairs[own].astype(np.int32), habits.pair_labels[own].T
        rows: list[list[Cell]] = [
            [self.user(authors[one]), int(passed[one] + reposted[one]), int(reposted[one])]
            for one in best(reposted, self.shown_users[authors] & (reposted > 0), 10)
        ]
        return [Table("Reposts from", ["followee", "shown", "reposted"], rows, susceptible=True)]

    def _chances(self, bag: Bags, shares: Array, author: int, readers: Array) -> Array:
        habits, content, calibration = self._parts
        zeros = np.zeros(len(readers), int)
        draft = Sightings(readers, zeros, zeros + author, zeros, copies=zeros + 1, reposted=zeros)
        return calibration.chances(terms_of(habits, content, draft, bag))


MODEL = Reposts
