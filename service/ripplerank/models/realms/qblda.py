"""QBLDA (Qiu, Zhu and Jiang, 2013): TwitterLDA in which a topic also chooses the type of a post."""

import numpy as np
import pyarrow.compute as pc

from ripplerank.arrays import Array, numbers
from ripplerank.engine.jit import inlined, kernel
from ripplerank.models.activity import ActivityOptions, posts_of
from ripplerank.models.estimates import averaged, smoothed, top_words
from ripplerank.models.options import Progress
from ripplerank.models.realms.learning import SAMPLES
from ripplerank.models.sampling import count_block, draw, tally, weigh_block
from ripplerank.models.stream import Stream
from ripplerank.models.topics.sampler import Chain, Priors, resample_coins, start, topical_words

POST_TYPES = ("post", "repost", "reply", "mention")
TYPE_PRIOR = 1.0


def learn_qblda(
    stream: Stream, options: ActivityOptions, seed: int, progress: Progress
) -> dict[str, Array]:
    posts = posts_of(stream, np.arange(len(stream)), options)
    types = post_types(stream)[posts.rows]
    writers, author = np.unique(posts.author, return_inverse=True)
    chain = start(posts.bags, author, len(posts.vocabulary), options.topics, True, seed)
    priors = Priors(50 / options.topics)
    type_topics = tally((types, chain.topic), (len(POST_TYPES), options.topics))

    def step(number: int) -> None:
        sweep(chain, priors, types, type_topics, type_topics.sum(axis=0))
        progress("sampling QBLDA", number, options.sweeps)

    def estimates() -> dict[str, Array]:
        mixes = smoothed(chain.author_topics, priors.topic, axis=1)
        return {"interests": mixes, "type_topics": type_topics, "words": chain.word_topics}

    means = averaged(step, estimates, options.sweeps, SAMPLES)
    words = top_words(means.pop("words"), posts.vocabulary)
    return means | {"writers": writers, "topic_words": words}


def post_types(stream: Stream) -> Array:
    """A reply is a post that opens with a mention."""
    reply, mention = (
        numbers(pc.match_substring_regex(stream.text, pattern).fill_null(False))
        for pattern in (r"^\s*[@＠]\w", r"\W[@＠]\w")
    )
    return np.select([stream.is_repost, reply, mention], [1, 2, 3]).astype(np.int32)


@kernel
def sweep(chain: Chain, priors: Priors, types: Array, type_topics: Array, totals: Array) -> None:
    weights, room = np.empty(len(totals)), np.empty(len(chain.words), np.int32)
    for post in range(len(types)):
        block, own = room[: topical_words(chain, post, room)], types[post : post + 1]
        _count(chain, post, block, -1)
        count_block(type_topics, totals, own, chain.topic[post], -1)
        for topic in range(len(weights)):
            weights[topic] = chain.author_topics[chain.author[post], topic] + priors.topic
        weigh_block(weights, type_topics, totals, own, TYPE_PRIOR)
        weigh_block(weights, chain.word_topics, chain.topic_totals, block, priors.word)
        chain.topic[post] = draw(weights, chain.state)
        _count(chain, post, block, 1)
        count_block(type_topics, totals, own, chain.topic[post], 1)
        resample_coins(chain, priors, post)


@inlined
def _count(chain: Chain, post: int, block: Array, change: int) -> None:
    chain.author_topics[chain.author[post], chain.topic[post]] += change
    count_block(chain.word_topics, chain.topic_totals, block, chain.topic[post], change)
