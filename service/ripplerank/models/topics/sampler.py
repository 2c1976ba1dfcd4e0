"""TwitterLDA (Zhao and others, 2011) by collapsed Gibbs sampling.

A post draws one topic from its author's mix. Each word flips one global coin, and comes from that
topic or from a background that all posts share.
"""

from typing import NamedTuple

import numpy as np

from ripplerank.arrays import Array
from ripplerank.engine.jit import inlined, kernel, uniform
from ripplerank.models.sampling import count_block, draw, generator, tally, weigh_block
from ripplerank.models.text import Bags


class Priors(NamedTuple):
    topic: float  # alpha
    word: float = 0.01  # beta
    coin: float = 2.0  # gamma


class Chain(NamedTuple):
    starts: Array
    words: Array
    author: Array  # by post
    topic: Array  # by post
    topical: Array  # by token: its coin
    author_topics: Array
    word_topics: Array
    topic_totals: Array
    background: Array  # by word
    coins: Array  # the numbers of background and of topical tokens
    state: Array


def start(bags: Bags, author: Array, words: int, topics: int, background: bool, seed: int) -> Chain:
    """A chain in a random state."""
    random = np.random.default_rng(seed)
    topic = random.integers(topics, size=bags.size, dtype=np.int32)
    topical = random.random(len(bags.words)) >= (0.5 if background else 0)
    word_topics = tally((bags.words[topical], topic[bags.owners][topical]), (words, topics))
    return Chain(
        *(bags.starts, bags.words, author.astype(np.int32), topic, topical),
        author_topics=tally((author, topic), (author.max() + 1, topics)),
        word_topics=word_topics,
        topic_totals=word_topics.sum(axis=0, dtype=np.int32),
        background=np.bincount(bags.words[~topical], minlength=words),
        coins=np.bincount(topical, minlength=2),
        state=generator(random),
    )


@kernel
def sweep(chain: Chain, priors: Priors, background: bool) -> None:
    """Resample each post's topic, and then its coins if there is a background."""
    weights = np.empty(len(chain.topic_totals))
    room = np.empty(len(chain.words), np.int32)
    for post in range(len(chain.topic)):
        _resample_topic(chain, priors, post, room[: topical_words(chain, post, room)], weights)
        if background:
            resample_coins(chain, priors, post)


@inlined
def topical_words(chain: Chain, post: int, room: Array) -> int:
    """Write out those of a post's words that are not background, and give their number."""
    size = 0
    for token in range(chain.starts[post], chain.starts[post + 1]):
        room[size] = chain.words[token]
        size += chain.topical[token]
    return size


@inlined
def _resample_topic(chain: Chain, priors: Priors, post: int, block: Array, weights: Array) -> None:
    mix, topic = chain.author_topics[chain.author[post]], chain.topic[post]
    mix[topic] -= 1
    count_block(chain.word_topics, chain.topic_totals, block, topic, -1)
    for choice in range(len(weights)):
        weights[choice] = mix[choice] + priors.topic
    weigh_block(weights, chain.word_topics, chain.topic_totals, block, priors.word)
    chain.topic[post] = topic = draw(weights, chain.state)
    mix[topic] += 1
    count_block(chain.word_topics, chain.topic_totals, block, topic, 1)


@inlined
def resample_coins(chain: Chain, priors: Priors, post: int) -> None:
    topic, mass = chain.topic[post], len(chain.background) * priors.word
    for token in range(chain.starts[post], chain.starts[post + 1]):
        word = chain.words[token]
        _count_token(chain, word, topic, chain.topical[token], -1)
        # Each side is multiplied by the other's denominator, which saves two divisions.
        plain = (chain.coins[0] + priors.coin) * (chain.background[word] + priors.word)
        plain *= chain.topic_totals[topic] + mass
        topical = (chain.coins[1] + priors.coin) * (chain.word_topics[word, topic] + priors.word)
        topical *= chain.coins[0] + mass
        chain.topical[token] = uniform(chain.state) * (plain + topical) < topical
        _count_token(chain, word, topic, chain.topical[token], 1)


@inlined
def _count_token(chain: Chain, word: int, topic: int, topical: bool, change: int) -> None:
    """Without a branch, which the processor could not predict."""
    inside = change * topical
    chain.word_topics[word, topic] += inside
    chain.topic_totals[topic] += inside
    chain.coins[1] += inside
    chain.background[word] += change - inside
    chain.coins[0] += change - inside
