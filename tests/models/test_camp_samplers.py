"""CBS, GBT and QBLDA against posteriors that are worked out by enumeration."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
from scipy.stats import entropy

from ripplerank.models.activity import Activity, Posts
from ripplerank.models.behaviours import Behaviours
from ripplerank.models.communities import sampler as cbs
from ripplerank.models.realms import qblda
from ripplerank.models.realms import sampler as gbt
from ripplerank.models.sampling import tally
from ripplerank.models.topics import sampler as twitter_lda
from tests.models.exact import (
    assert_samples,
    bags_of,
    log_evidence,
    log_grouped_evidence,
    posterior,
)

KIND = [0, 0, 3, 3]  # two hashtags, and two accounts to repost


def activity(posts, authors, adoptions):
    user, adopted = np.array(adoptions, np.int32).T
    behaviours = Behaviours(user, adopted, None, np.array(KIND), np.zeros(4), np.zeros(0, str))
    return Activity(Posts(list("abc"), bags_of(*posts), None, np.array(authors)), behaviours)


def log_words(posts, topics, prior):
    pairs = [(topic, word) for topic, post in zip(topics, posts, strict=False) for word in post]
    return log_grouped_evidence(pairs, 3, prior)


def log_behaviours(owners, adoptions, prior):
    pairs = [((own, KIND[one]), one) for own, (_, one) in zip(owners, adoptions, strict=True)]
    return log_grouped_evidence(pairs, 2, prior)


@pytest.mark.parametrize("labels", [[-1, -1, -1], [1, -1, -1]])
def test_cbs(labels):
    posts, authors, moods = [[0, 0, 1], [1], [2, 0], [2]], [0, 1, 1, 1], [0, 2, 0, 2]
    adoptions = [(0, 0), (0, 2), (1, 0), (1, 1), (2, 1), (2, 3)]
    priors = cbs.Priors(0.7, 0.4, 1.5, 0.3, 0.5)

    def log_joint(state):
        camp, topic = state[:3], state[3:]
        felt = [((camp[user], topic[at]), moods[at]) for at, user in enumerate(authors)]
        return (
            log_evidence(camp, 2, priors.community)
            + log_grouped_evidence(zip(authors, topic, strict=True), 2, priors.topic)
            + log_words(posts, topic, priors.word)
            + log_grouped_evidence(felt, 3, priors.sentiment)
            + log_behaviours([camp[user] for user, _ in adoptions], adoptions, priors.behaviour)
        )

    random, users = np.random.default_rng(0), np.arange(3)
    given = activity(posts, authors, adoptions)
    camps = cbs.start_camps(given, users, np.array(labels), 2, random)
    talk = cbs.start_talk(given, np.array(moods), users, camps, 2, random)

    def step():
        cbs.sweep(camps, talk, priors)
        return (*camps.community.tolist(), *talk.topic.tolist())

    states = [one for one in product(range(2), repeat=7) if labels[0] in (-1, one[0])]
    assert_samples(posterior(states, log_joint), step, sweeps=100_000)


@pytest.mark.parametrize(("realms", "sparsity"), [(2, 0.0), (2, 1.0), (0, 0.0)])
def test_gbt(realms, sparsity):
    posts, adoptions = [[0, 0, 1], [1, 2]], [(0, 0), (0, 1)]
    user, order = [0, 1, 0, 0], [0, 3, 1, 2]  # of the posts and then the adoptions
    priors = gbt.Priors(0.6, 0.5, sparsity, 0.4, 1.5)

    def log_joint(state):
        source, topic = state[:4], state[4:]
        acts = list(zip(user, source, topic, strict=True))
        log = log_words(posts, topic, priors.word) + log_behaviours(topic[2:], adoptions, 0.4)
        log += log_grouped_evidence([((s, 0 if s else u), z) for u, s, z in acts], 2, priors.topic)
        if realms:
            log += log_grouped_evidence([(u, s > 0) for u, s, _ in acts], 2, priors.coin)
            log += log_grouped_evidence([(u, s) for u, s, _ in acts if s], realms, priors.realm)
        for one in range(2):
            sources = [s for _, s, z in acts if z == one]
            for drawn, spread in (
                ([s > 0 for s in sources], 0.3),
                (list(filter(None, sources)), 0.5),
            ):
                if drawn and sparsity:
                    log -= entropy(list(Counter(drawn).values())) ** 2 / (2 * spread**2)
        return log

    given = activity(posts, [0, 1], adoptions)
    _, chain = gbt.start(given, np.zeros(4), 2, realms, np.random.default_rng(0))

    def step():
        gbt.sweep(chain, priors)
        return view((*chain.source[order].tolist(), *chain.topic[order].tolist()))

    def view(state):
        """Realms and topics are interchangeable, so they are numbered as they appear."""
        realm = list(dict.fromkeys((0, *state[:4])))
        return (*map(realm.index, state[:4]), *(topic == state[4] for topic in state[4:]))

    states = product(*[range(realms + 1)] * 4, *[range(2)] * 4)
    assert_samples(posterior(states, log_joint, view), step, sweeps=150_000, within=0.025)


def test_qblda():
    posts, authors, types = [[0, 1], [1], [2], [0]], [0, 0, 1, 1], np.array([1, 0, 1, 1], np.int32)
    tokens = [(at, word) for at, post in enumerate(posts) for word in post]
    priors = twitter_lda.Priors(0.7, 0.4, 1.5)

    def log_joint(state):
        topic, coins = state[:4], state[4:]
        pairs = [(topic[at] if coins[n] else -1, word) for n, (at, word) in enumerate(tokens)]
        return (
            log_grouped_evidence(zip(authors, topic, strict=True), 2, priors.topic)
            + log_grouped_evidence(zip(topic, types, strict=True), 4, qblda.TYPE_PRIOR)
            + log_evidence(coins, 2, priors.coin)
            + log_grouped_evidence(pairs, 3, priors.word)
        )

    chain = twitter_lda.start(bags_of(*posts), np.array(authors), 3, 2, True, 0)
    counts = tally((types, chain.topic), (4, 2))
    totals = counts.sum(axis=0)

    def step():
        qblda.sweep(chain, priors, types, counts, totals)
        return tuple(chain.topic.tolist())

    assert_samples(posterior(product(range(2), repeat=9), log_joint, lambda one: one[:4]), step)
