"""GBT by collapsed Gibbs sampling.

An act is a post or a behaviour. Its source is the user's own interests (0) or a realm (1 and up);
its topic is drawn from that source, and its words or its behaviour from the topic. Source and topic
are drawn together, which has the posterior of eqs. 7.1 to 7.16 and reaches it sooner. With no realm
this is plain LDA.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from ripplerank.arrays import Array
from ripplerank.engine.jit import inlined, kernel
from ripplerank.models.activity import Activity
from ripplerank.models.sampling import count_block, draw, generator, tally, weigh_block
from ripplerank.models.text import Bags, starts_of

# How far from zero the regulariser expects a topic's entropies to be (7.3.5).
COIN_SPREAD, REALM_SPREAD = 0.3, 0.5


class Priors(NamedTuple):
    topic: float  # alpha and eta
    realm: float  # tau
    sparsity: float  # the regulariser's weight: 1 in the thesis, and 0 for none
    word: float = 0.01  # beta and gamma
    coin: float = 2.0  # rho


class Chain(NamedTuple):
    first_act: Array  # by user
    starts: Array
    words: Array  # words or behaviours, numbered within their kind
    kind: Array  # by act: 0 for a post, and then the kinds of behaviour
    source: Array  # by act
    topic: Array  # by act
    bounds: Array  # the rows of `counts` that each kind has
    counts: Array  # by word or behaviour, and topic
    totals: Array  # by kind and topic
    source_topics: Array
    source_totals: Array
    n_log_n: Array
    state: Array


def start(
    activity: Activity, topic: Array, topics: int, realms: int, random: np.random.Generator
) -> tuple[Array, Chain]:
    """The users who have acts, and a chain with random sources. `topic` has the first topic of
    each post, and then of each adoption."""
    posts, behaviours = activity
    users, user = np.unique(np.append(posts.author, behaviours.user), return_inverse=True)
    bounds = np.append(0, len(posts.vocabulary) + behaviours.bounds)
    kind = behaviours.kind[behaviours.adopted]
    bags = Bags(
        starts_of(np.append(posts.bags.lengths, np.ones(len(kind), int))),
        np.append(posts.bags.words, behaviours.adopted - behaviours.bounds[kind]).astype(np.int32),
    ).take(order := np.argsort(user, kind="stable"))
    kind = np.append(np.zeros(posts.bags.size, int), kind + 1)[order]
    topic = topic[order].astype(np.int32)
    source = random.integers(realms + 1, size=bags.size, dtype=np.int32)
    token_kind, token_topic = kind[bags.owners], topic[bags.owners]
    sizes = np.arange(bags.size + 2)
    return users, Chain(
        *(starts_of(np.bincount(user)), bags.starts, bags.words, kind, source, topic, bounds),
        counts=tally((bounds[token_kind] + bags.words, token_topic), (bounds[-1], topics)),
        totals=tally((token_kind, token_topic), (len(bounds) - 1, topics)),
        source_topics=tally((source, topic), (realms + 1, topics)),
        source_totals=np.bincount(source, minlength=realms + 1),
        n_log_n=xlogy(sizes, sizes),
        state=generator(random),
    )


class _Work(NamedTuple):
    own: Array  # by topic: the current user's acts from their own interests
    used: Array  # by source: the current user's acts
    pull: Array  # by source and topic: the regulariser's factor for one more act
    scale: Array  # by source: the factor of its weight that is the same for every topic
    topics: Array
    sources: Array


@kernel
def sweep(chain: Chain, priors: Priors) -> None:
    sources, topics = chain.source_topics.shape
    work = _Work(
        np.empty(topics, np.int32),
        np.empty(sources, np.int32),
        np.ones((sources, topics)),
        np.empty(sources),
        np.empty(topics),
        np.empty(sources),
    )
    for topic in range(topics):
        _regularise(chain, priors, work.pull, topic)
    for user in range(len(chain.first_act) - 1):
        work.own.fill(0)
        work.used.fill(0)
        for act in range(chain.first_act[user], chain.first_act[user + 1]):
            _count_own(chain, work, act, 1)
        for act in range(chain.first_act[user], chain.first_act[user + 1]):
            _resample(chain, priors, work, act, chain.first_act[user + 1] - chain.first_act[user])


@inlined
def _resample(chain: Chain, priors: Priors, work: _Work, act: int, acts: int) -> None:
    kind, weights = chain.kind[act], work.topics
    counts = chain.counts[chain.bounds[kind] : chain.bounds[kind + 1]]
    block = chain.words[chain.starts[act] : chain.starts[act + 1]]
    _count(chain, priors, work, act, -1)
    count_block(counts, chain.totals[kind], block, chain.topic[act], -1)
    _scale_sources(chain, priors, work, acts - 1)
    for topic in range(len(weights)):
        weights[topic] = 0
    for source in range(len(work.scale)):
        held = chain.source_topics[source] if source else work.own
        scale, pull = work.scale[source], work.pull[source]
        for topic in range(len(weights)):
            weights[topic] += scale * (held[topic] + priors.topic) * pull[topic]
    weigh_block(weights, counts, chain.totals[kind], block, priors.word)
    chain.topic[act] = topic = draw(weights, chain.state)
    for source in range(len(work.scale)):
        count = chain.source_topics[source, topic] if source else work.own[topic]
        work.sources[source] = (
            work.scale[source] * (count + priors.topic) * work.pull[source, topic]
        )
    chain.source[act] = draw(work.sources, chain.state)
    _count(chain, priors, work, act, 1)
    count_block(counts, chain.totals[kind], block, topic, 1)


@inlined
def _scale_sources(chain: Chain, priors: Priors, work: _Work, others: int) -> None:
    """Eqs. 7.1 and 7.2, but for the count of the topic."""
    own, mass = work.used[0], len(work.own) * priors.topic
    work.scale[0] = (own + priors.coin) / (own + mass)
    shared = others - own
    coin = (shared + priors.coin) / (shared + (len(work.scale) - 1) * priors.realm)
    for realm in range(1, len(work.scale)):
        chosen = coin * (work.used[realm] + priors.realm)
        work.scale[realm] = chosen / (chain.source_totals[realm] + mass)


@inlined
def _count(chain: Chain, priors: Priors, work: _Work, act: int, change: int) -> None:
    _count_own(chain, work, act, change)
    chain.source_topics[chain.source[act], chain.topic[act]] += change
    chain.source_totals[chain.source[act]] += change
    _regularise(chain, priors, work.pull, chain.topic[act])


@inlined
def _count_own(chain: Chain, work: _Work, act: int, change: int) -> None:
    work.used[chain.source[act]] += change
    work.own[chain.topic[act]] += change * (chain.source[act] == 0)


@inlined
def _regularise(chain: Chain, priors: Priors, pull: Array, topic: int) -> None:
    """Eqs. 7.9 to 7.16: by how much one more act from each source would change the penalty on
    a topic's two entropies. Each entropy is `(N log N - sum of n log n) / N`."""
    if not priors.sparsity:
        return
    table, own, shared, terms = chain.n_log_n, chain.source_topics[0, topic], 0, 0.0
    for realm in range(1, len(pull)):
        shared += chain.source_topics[realm, topic]
        terms += table[chain.source_topics[realm, topic]]
    coin = _penalty(table, own + shared, table[own] + table[shared], COIN_SPREAD)
    if_own = _penalty(table, own + shared + 1, table[own + 1] + table[shared], COIN_SPREAD)
    if_shared = _penalty(table, own + shared + 1, table[own] + table[shared + 1], COIN_SPREAD)
    pull[0, topic] = np.exp(priors.sparsity * (coin - if_own))
    gain = coin - if_shared + _penalty(table, shared, terms, REALM_SPREAD)
    for realm in range(1, len(pull)):
        count = chain.source_topics[realm, topic]
        after = _penalty(table, shared + 1, terms - table[count] + table[count + 1], REALM_SPREAD)
        pull[realm, topic] = np.exp(priors.sparsity * (gain - after))


@inlined
def _penalty(n_log_n: Array, total: int, terms: float, spread: float) -> float:
    entropy: float = (n_log_n[total] - terms) / max(total, 1)
    return entropy * entropy * (0.5 / (spread * spread))
