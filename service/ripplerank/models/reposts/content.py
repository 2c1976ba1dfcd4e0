"""The content part of ASC: each reader's topics, and how well each label's words fit a new post."""

from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from typing import NamedTuple

import numpy as np

from ripplerank import times
from ripplerank.arrays import Array
from ripplerank.engine.jit import kernel
from ripplerank.models.options import Progress
from ripplerank.models.reposts import sampler
from ripplerank.models.reposts.options import ReaderOptions
from ripplerank.models.reposts.sightings import Sightings
from ripplerank.models.sampling import tally
from ripplerank.models.text import Bags, starts_of
from ripplerank.models.text_filters import incidence

_PASSES = 4  # over a new post's words, to fold it in


class Content(NamedTuple):
    """Every reader's topics and word counts, end to end."""

    topic_prior: Array  # of a new post
    topic_totals: Array  # by topic and label
    topic_recency: Array  # by topic and label: its share of that label's recent tokens
    entry_words: Array  # ascending for each reader
    entry_topics: Array
    entry_counts: Array  # by entry and label
    word_mass: Array  # by reader: the prior times the number of words that they have met
    topic_starts: Array
    entry_starts: Array
    word_prior: Array
    rarity: Array  # by word: its inverse document frequency


def learn_content(
    seen: Sightings,
    bags: Bags,
    words: int,
    kind: str,
    options: ReaderOptions,
    seed: int,
    progress: Progress,
) -> Content:
    readers = np.unique(seen.reader)
    since = seen.time.max() - (times.parse_duration(options.recent) or times.FOREVER)

    def one(reader: int, rows: slice) -> tuple[Array, ...]:
        own, random = seen.take(rows), np.random.default_rng([seed, reader])
        recent = own.time >= since
        return _reader(bags.take(own.row), own.reposted, recent, kind, options, random)

    parts = []
    pool = ThreadPoolExecutor(cpu_count())
    try:
        for part in pool.map(one, readers.tolist(), seen.each_reader(readers)):
            parts.append(part)
            progress(f"sampling each reader's {kind.upper()}", len(parts), len(readers))
    finally:
        pool.shutdown(cancel_futures=True)
    columns = list(zip(*parts, strict=True))
    starts = [starts_of(np.array(list(map(len, columns[column])))) for column in (0, 3)]
    holds = incidence(bags.take(np.unique(seen.row)), words)
    rarity = 1 + np.log((1 + holds.shape[0]) / (1 + holds.sum(axis=0)))
    return Content._make([*map(np.concatenate, columns), *starts, _prior(kind), rarity])


def _prior(kind: str) -> Array:
    return np.array([sampler.HDP_WORD_PRIOR if kind == "hdp" else sampler.LDA_WORD_PRIOR])


def _reader(
    bags: Bags,
    reposted: Array,
    recent: Array,
    kind: str,
    options: ReaderOptions,
    random: np.random.Generator,
) -> tuple[Array, ...]:
    met = np.bincount(bags.words, minlength=1) > 0
    room = sampler.MOST_TOPICS if kind == "hdp" else sampler.LDA_TOPICS
    size = max(1, int(met.sum()))
    chain = sampler.start(bags.keeping(met), reposted, size, sampler.LDA_TOPICS, room, random)
    if kind == "hdp":
        prior = sampler.run_hdp(chain, options.reader_sweeps, random)
    else:
        prior = sampler.run_lda(chain, options.reader_sweeps)
    lately = recent[bags.owners]
    recency = tally((chain.topic[lately], chain.label[bags.owners[lately]]), (room, 2))
    used = np.flatnonzero(prior)
    counts = chain.word_topics[:, :, used]
    word, topic = np.nonzero(counts.any(axis=0))
    return (
        prior[used],
        chain.topic_totals.T[used],
        recency[used] / recency.sum(axis=0).clip(1),
        np.flatnonzero(met)[word].astype(np.int32),
        topic.astype(np.uint8),
        np.ascontiguousarray(counts[:, word, topic].T),
        size * _prior(kind),
    )


@kernel
def log_odds(content: Content, readers: Array, bags: Bags, posts: Array) -> Array:
    """For each reader (a place in `content`) and post: what its words say for a repost (eq. 12),
    and what the recency of its topics adds (eq. 11)."""
    found = np.zeros((len(readers), 2))
    for pair in range(len(readers)):
        reader, post = readers[pair], posts[pair]
        words = bags.words[bags.starts[post] : bags.starts[post + 1]]
        chances, weights = _word_chances(content, reader, words)
        begin, end = content.topic_starts[reader], content.topic_starts[reader + 1]
        for label in range(2 if len(weights) else 0):
            prior, recency = content.topic_prior[begin:end], content.topic_recency[begin:end]
            fit, mix = _fold_in(chances[label], weights, prior)
            own = usual = mass = 0.0
            for topic in range(end - begin):
                own += mix[topic] * (1 + recency[topic, label]) / len(weights)
                usual += prior[topic] * (1 + recency[topic, label])
                mass += prior[topic]
            found[pair, 0] += (2 * label - 1) * fit
            found[pair, 1] += (2 * label - 1) * np.log(own * mass / usual)
    return found


@kernel
def _word_chances(content: Content, reader: int, words: Array) -> tuple[Array, Array]:
    """p(word | topic, label) and the weight of each word that the reader has met."""
    first, last = content.entry_starts[reader], content.entry_starts[reader + 1]
    totals = content.topic_totals[content.topic_starts[reader] : content.topic_starts[reader + 1]]
    chances, weights, size = np.zeros((2, len(words), len(totals))), np.empty(len(words)), 0
    for word in words:
        entry = first + np.searchsorted(content.entry_words[first:last], word)
        if entry == last or content.entry_words[entry] != word:
            continue
        while entry < last and content.entry_words[entry] == word:
            for label in range(2):
                chances[label, size, content.entry_topics[entry]] = content.entry_counts[
                    entry, label
                ]
            entry += 1
        for label in range(2):
            for topic in range(len(totals)):
                chances[label, size, topic] += content.word_prior[0]
                chances[label, size, topic] /= totals[topic, label] + content.word_mass[reader]
        weights[size] = content.rarity[word]
        size += 1
    return chances, weights[:size]


@kernel
def _fold_in(chances: Array, weights: Array, prior: Array) -> tuple[float, Array]:
    """The weighted log probability of each word given the others, and the tokens on each topic.
    It keeps expected counts where a sampler would draw, so the same draft gets the same answer."""
    shares, mix = np.zeros((len(weights), len(prior))), np.zeros(len(prior))
    fit = weight = 0.0
    for lap in range(_PASSES):
        for token in range(len(weights)):
            joint = mass = 0.0
            for topic in range(len(prior)):
                mix[topic] = max(0.0, mix[topic] - shares[token, topic])
                shares[token, topic] = (prior[topic] + mix[topic]) * chances[token, topic]
                joint += shares[token, topic]
                mass += prior[topic] + mix[topic]
            for topic in range(len(prior)):
                shares[token, topic] /= joint
                mix[topic] += shares[token, topic]
            if lap == _PASSES - 1:
                fit += weights[token] * np.log(joint / mass)
                weight += weights[token]
    return fit * len(weights) / weight, mix
