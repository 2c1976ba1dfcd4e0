from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from ripplerank.arrays import Array
from ripplerank.models.base import best
from ripplerank.models.options import Progress
from ripplerank.models.prediction import Topical
from ripplerank.models.stream import Stream
from ripplerank.models.tables import Cell, Table
from ripplerank.models.topics.learning import corpus_of, learn_topics
from ripplerank.models.topics.options import TopicOptions
from ripplerank.models.topics.topics import places


class TwitterLDA(Topical):
    """What the posts are about, and what each user writes about (TwitterLDA)."""

    name, format = "topics", 1

    class Options(TopicOptions, frozen=True):
        held_out: Annotated[
            float, Meta(ge=0, le=0.5, description="The share of posts kept back for perplexity.")
        ] = 0.05

    @classmethod
    def learn(
        cls, stream: Stream, options: Any, seed: int, progress: Progress
    ) -> Mapping[str, Array]:
        corpus, authors = corpus_of(stream, options)
        shuffled = np.random.default_rng(seed).permutation(corpus.kept)
        held, kept = np.split(shuffled, [int(options.held_out * len(shuffled))])
        topics = learn_topics(corpus._replace(kept=np.sort(kept)), authors, options, seed, progress)
        scores = np.zeros(0)
        if len(held):
            scores = topics.perplexities(corpus.bags.take(held), authors[held])
        posts = np.array([len(authors), len(kept), len(held)])
        return topics.arrays() | {"perplexities": scores, "posts": posts}

    def _summary(self, top: int) -> list[Table]:
        topics, (posts, learnt, held) = self.topics, self.arrays["posts"].tolist()
        rows: list[list[Cell]] = [
            [topic + 1, " ".join(topics.top_words(topic, top)), share]
            for topic, share in enumerate(topics.topic_shares.tolist())
        ]
        note = (
            f"Learnt from {learnt:,} of {posts:,} posts, by {len(topics.writers):,} users, "
            f"in {len(topics.vocabulary):,} words."
        )
        if held:
            own, plain = self.arrays["perplexities"]
            note += (
                f" Perplexity on {held:,} held-out posts: {own:,.0f}; without topics, {plain:,.0f}."
            )
        return [Table("Topics", ["topic", "top words", "share of posts"], rows, note)]

    def _about_user(self, user: int) -> list[Table]:
        [place] = places(self.topics.writers, np.array([user]))
        if place < 0:
            return []
        mix = self.topics.writer_topics[place]
        rows = [[*self._topic_cells(one), float(mix[one])] for one in best(mix, mix > 0, 10)]
        return [Table("Writes about", ["topic", "top words", "share"], rows)]


MODEL = TwitterLDA
