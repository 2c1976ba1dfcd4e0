"""One reader's topics by collapsed Gibbs sampling: an HDP's Chinese restaurant franchise, or LDA.

The two labels (passed over, reposted) share the topics' weights, and each has its own words for
each topic. A post has at most a table for each token, so tables are stored at their post's tokens.
"""

from typing import NamedTuple

import numpy as np

from ripplerank.arrays import Array
from ripplerank.engine.jit import inlined, kernel
from ripplerank.models.sampling import count_block, draw, generator, tally, weigh_block
from ripplerank.models.text import Bags

HDP_WORD_PRIOR, LDA_WORD_PRIOR = 0.5, 0.1
LDA_TOPICS = 20  # and the number that an HDP starts with
MOST_TOPICS = 64


class Chain(NamedTuple):
    starts: Array
    words: Array
    label: Array  # by post
    topic: Array  # by token
    table: Array  # by token, counted from the start of its post
    table_sizes: Array
    table_topics: Array
    topic_tables: Array  # 0 for a topic that is not in use
    word_topics: Array  # by label
    topic_totals: Array  # by label
    state: Array


def start(
    bags: Bags, label: Array, words: int, topics: int, room: int, random: np.random.Generator
) -> Chain:
    """Each post at one table, with one of `topics` topics. There is `room` for more."""
    filled = bags.lengths > 0
    first, post_topic = bags.starts[:-1][filled], random.integers(topics, size=bags.size)
    topic = post_topic[bags.owners].astype(np.int32)
    table_sizes = np.zeros(len(topic), np.int32)
    table_sizes[first] = bags.lengths[filled]
    word_topics = tally((label[bags.owners], bags.words, topic), (2, words, room))
    return Chain(
        *(bags.starts, bags.words, label.astype(np.int8), topic, np.zeros_like(topic)),
        table_sizes=table_sizes,
        table_topics=topic.copy(),
        topic_tables=np.bincount(post_topic[filled], minlength=room),
        word_topics=word_topics,
        topic_totals=word_topics.sum(axis=1, dtype=np.int32),
        state=generator(random),
    )


def run_hdp(chain: Chain, sweeps: int, random: np.random.Generator) -> Array:
    """Returns a new post's prior on each topic. One that is not in use stands for a new topic."""
    lengths, alpha, gamma = np.diff(chain.starts), 1.0, 1.0
    for _ in range(sweeps):
        sweep_hdp(chain, alpha, gamma, HDP_WORD_PRIOR)
        tables, topics = chain.topic_tables.sum(keepdims=True), np.count_nonzero(chain.topic_tables)
        alpha = concentration(alpha, lengths, tables[0], random)
        gamma = concentration(gamma, tables, int(topics), random)
    weights = chain.topic_tables.astype(float)
    weights[np.flatnonzero(weights == 0)[:1]] = gamma
    return np.asarray(alpha * weights / weights.sum())


def run_lda(chain: Chain, sweeps: int) -> Array:
    topics = len(chain.topic_tables)
    for _ in range(sweeps):
        sweep_lda(chain, 50 / topics, LDA_WORD_PRIOR)
    return np.full(topics, 50 / topics)


def concentration(old: float, sizes: Array, clusters: int, random: np.random.Generator) -> float:
    """A Gibbs step under a Gamma(1, 1) prior, for groups of these sizes that have formed so many
    clusters in all (Teh and others, 2006, appendix A)."""
    sizes = sizes[sizes > 0]
    shape = 1 + clusters - np.count_nonzero(random.random(len(sizes)) * (sizes + old) < sizes)
    return float(random.gamma(shape) / (1 - np.log(random.beta(old + 1, sizes)).sum()))


@kernel
def sweep_lda(chain: Chain, alpha: float, prior: float) -> None:
    weights, mix = np.empty(len(chain.topic_tables)), np.empty(len(chain.topic_tables))
    for post in range(len(chain.label)):
        counts, totals = chain.word_topics[chain.label[post]], chain.topic_totals[chain.label[post]]
        for topic in range(len(mix)):
            mix[topic] = alpha
        for token in range(chain.starts[post], chain.starts[post + 1]):
            mix[chain.topic[token]] += 1
        for token in range(chain.starts[post], chain.starts[post + 1]):
            _resample_token(chain, counts, totals, token, mix, weights, prior)


@inlined
def _resample_token(
    chain: Chain, counts: Array, totals: Array, token: int, mix: Array, weights: Array, prior: float
) -> None:
    word = chain.words[token : token + 1]
    mix[chain.topic[token]] -= 1
    count_block(counts, totals, word, chain.topic[token], -1)
    for topic in range(len(mix)):
        weights[topic] = mix[topic]
    weigh_block(weights, counts, totals, word, prior)
    chain.topic[token] = draw(weights, chain.state)
    mix[chain.topic[token]] += 1
    count_block(counts, totals, word, chain.topic[token], 1)


class _Work(NamedTuple):
    alpha: float
    gamma: float
    prior: float
    weights: Array  # by topic
    seats: Array  # by table
    block: Array
    tables: Array  # how many there are, and a bound on the topics in use


@kernel
def sweep_hdp(chain: Chain, alpha: float, gamma: float, prior: float) -> None:
    """Reseat every token (eqs. 2 to 6), and give every table a topic anew (eqs. 7 and 8)."""
    tables, longest = np.zeros(2, np.int64), 0
    for topic in range(len(chain.topic_tables)):
        tables[0] += chain.topic_tables[topic]
        tables[1] = topic + 1 if chain.topic_tables[topic] else tables[1]
    for post in range(len(chain.label)):
        longest = max(longest, chain.starts[post + 1] - chain.starts[post])
    weights, block = np.empty(len(chain.topic_tables)), np.empty(longest, np.int32)
    work = _Work(alpha, gamma, prior, weights, np.empty(longest + 1), block, tables)
    for post in range(len(chain.label)):
        _resample_post(chain, work, post)


@inlined
def _resample_post(chain: Chain, work: _Work, post: int) -> None:
    begin, end, label = chain.starts[post], chain.starts[post + 1], chain.label[post]
    used = 0  # no table of the post is beyond this
    for token in range(begin, end):
        used = max(used, chain.table[token] + 1)
    for token in range(begin, end):
        used = max(used, _reseat(chain, work, label, begin, used, token) + 1)
    # Each table is visited at its first token, an order that the step itself cannot change.
    for table in range(used):
        work.seats[table] = 0
    for token in range(begin, end):
        table = chain.table[token]
        if not work.seats[table]:
            work.seats[table] = 1
            _retopic(chain, work, label, begin + table, token, end)
        chain.topic[token] = chain.table_topics[begin + table]


@inlined
def _reseat(chain: Chain, work: _Work, label: int, begin: int, used: int, token: int) -> int:
    counts, totals = chain.word_topics[label], chain.topic_totals[label]
    word, old = chain.words[token : token + 1], begin + chain.table[token]
    count_block(counts, totals, word, chain.table_topics[old], -1)
    chain.table_sizes[old] -= 1
    if not chain.table_sizes[old]:
        _count_table(chain, work, chain.table_topics[old], -1)

    mass, vacant = len(counts) * work.prior, used
    for table in range(used):
        size, topic = chain.table_sizes[begin + table], chain.table_topics[begin + table]
        work.seats[table] = size * (counts[word[0], topic] + work.prior) / (totals[topic] + mass)
        vacant = vacant if size else table
    work.seats[used] = work.alpha * _at_new_table(chain, work, counts, totals, word[0])

    table = draw(work.seats[: used + 1], chain.state)
    if table == used:
        table = vacant
        chain.table_topics[begin + table] = _draw_topic(chain, work, counts, totals, word)
        _count_table(chain, work, chain.table_topics[begin + table], 1)
    chain.table[token] = table
    chain.table_sizes[begin + table] += 1
    count_block(counts, totals, word, chain.table_topics[begin + table], 1)
    return table


@inlined
def _retopic(chain: Chain, work: _Work, label: int, table: int, first: int, end: int) -> None:
    counts, totals, size = chain.word_topics[label], chain.topic_totals[label], 0
    for token in range(first, end):
        work.block[size] = chain.words[token]
        size += chain.table[token] == chain.table[first]
    block = work.block[:size]
    count_block(counts, totals, block, chain.table_topics[table], -1)
    _count_table(chain, work, chain.table_topics[table], -1)
    chain.table_topics[table] = _draw_topic(chain, work, counts, totals, block)
    _count_table(chain, work, chain.table_topics[table], 1)
    count_block(counts, totals, block, chain.table_topics[table], 1)


@inlined
def _at_new_table(chain: Chain, work: _Work, counts: Array, totals: Array, word: int) -> float:
    """Eq. 4, in one pass: most tokens join a table, and never need each topic's own weight."""
    mass, chance, room = len(counts) * work.prior, 0.0, False
    for topic in range(min(work.tables[1] + 1, len(totals))):
        tables = chain.topic_tables[topic]
        chance += tables * (counts[word, topic] + work.prior) / (totals[topic] + mass)
        room |= tables == 0
    return float((chance + room * work.gamma / len(counts)) / (work.tables[0] + work.gamma))


@inlined
def _draw_topic(chain: Chain, work: _Work, counts: Array, totals: Array, block: Array) -> int:
    """A topic in use weighs its tables. The others have no words, so are alike and share gamma."""
    weights, unused = work.weights[: work.tables[1] + 1], 0
    for topic in range(len(weights)):
        unused += chain.topic_tables[topic] == 0
    fresh = work.gamma / max(unused, 1)
    for topic in range(len(weights)):
        weights[topic] = chain.topic_tables[topic] if chain.topic_tables[topic] else fresh
    weigh_block(weights, counts, totals, block, work.prior)
    return draw(weights, chain.state)


@inlined
def _count_table(chain: Chain, work: _Work, topic: int, change: int) -> None:
    chain.topic_tables[topic] += change
    work.tables[0] += change
    work.tables[1] = max(work.tables[1], topic + 1)
