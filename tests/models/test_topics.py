from itertools import product

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import ripplerank
from ripplerank.models.topics import sampler
from ripplerank.simulate.topical import TopicalNetwork
from tests.models.exact import (
    assert_samples,
    bags_of,
    log_evidence,
    log_grouped_evidence,
    posterior,
)


@pytest.mark.parametrize("background", [True, False])
def test_the_sampler_draws_from_the_exact_posterior(background):
    bags, author = bags_of([0, 0, 1], [0, 2], [1]), np.array([0, 0, 1])
    priors = sampler.Priors(topic=0.4, word=0.2, coin=0.7)

    def log_joint(state):
        topics, coins = state
        sources = [
            topics[post] if coin else -1 for post, coin in zip(bags.owners, coins, strict=True)
        ]
        return (
            log_grouped_evidence(zip(author, topics, strict=True), 2, priors.topic)
            + log_evidence(coins, 2, priors.coin)
            + log_grouped_evidence(zip(sources, bags.words, strict=True), 3, priors.word)
        )

    def view(state):
        topics, coins = state
        return topics[0] == topics[1], topics[0] == topics[2], *coins[1:4]

    def step():
        sampler.sweep(chain, priors, background)
        return view((chain.topic.tolist(), chain.topical.tolist()))

    coins = product([True, False] if background else [True], repeat=6)
    chain = sampler.start(bags, author, 3, 2, background, seed=0)
    assert_samples(posterior(product(product(range(2), repeat=3), coins), log_joint, view), step)


@pytest.fixture(scope="module")
def planted():
    network = TopicalNetwork(60, 5, 0.1, seed=0)
    posts = [event for event in network.events() if event["type"] == "post"]
    return network, posts, ripplerank.fit("topics", posts, topics=5, seed=1)


def test_planted_topics_are_found_and_named(planted):
    network, posts, fitted = planted
    bags = fitted.topics.encode([post["text"] for post in posts])
    found = fitted.topics.infer(bags, np.full(len(posts), -1)).argmax(axis=1)
    assert adjusted_rand_score(network.observations.topics[:, 0], found) > 0.95
    for name in fitted.topics.names:
        assert len({word.partition("-")[0] for word in name.split()}) == 1
    own, without_topics = fitted.arrays["perplexities"]
    assert own < without_topics / 2
    busiest = np.bincount(author := network.observations.author).argmax()
    own = np.flatnonzero(author == busiest)
    [table] = fitted.about_user(posts[own[0]]["user"])
    assert table.rows[0][0] == np.bincount(found[own]).argmax() + 1


def test_inference_and_perplexity_follow_their_formulas(planted):
    _, posts, fitted = planted
    topics, texts = fitted.topics, [posts[0]["text"], f"unheard {posts[1]['text']}"]
    authors = np.array([topics.writers[3], -1])
    mixes, vocabulary = [topics.writer_topics[3], np.full(5, 1 / 5)], topics.vocabulary.tolist()
    joint, tokens = np.array(mixes, float), 0
    for row, text in enumerate(texts):
        for word in text.replace("#", "").split():
            if word in vocabulary:
                at, tokens = vocabulary.index(word), tokens + 1
                plain = (1 - topics.topical) * topics.background[at]
                joint[row] *= topics.topical * topics.word_topics[at] + plain
    bags = topics.encode(texts)
    assert topics.infer(bags, authors) == pytest.approx(joint / joint.sum(axis=1)[:, None], 1e-4)
    expected = joint.sum(axis=1).prod() ** (-1 / tokens)
    assert topics.perplexities(bags, authors)[0] == pytest.approx(expected, 1e-4)
