from itertools import product
from math import lgamma, log

import numpy as np
import pytest
from scipy import special, stats

from ripplerank.evaluate import task_named
from ripplerank.evaluate.task import Trial
from ripplerank.library import batches_of
from ripplerank.models.options import silent
from ripplerank.models.reposts import content, sampler
from ripplerank.models.reposts.habits import Habits
from ripplerank.models.reposts.options import ReaderOptions
from ripplerank.models.reposts.sightings import Sightings
from ripplerank.simulate.readers import Readers
from ripplerank.times import DAY
from tests.models.exact import assert_samples, bags_of, log_grouped_evidence, posterior

BAGS, LABELS = bags_of([0, 0, 1], [], [0], [1]), np.array([0, 1, 0, 1])


def partitions(size):
    """Each as the block of every element, with blocks numbered as they appear."""
    return [one for one in product(range(size), repeat=size) if one == canonical(one)]


def canonical(blocks):
    order = list(dict.fromkeys(blocks))
    return tuple(map(order.index, blocks))


def log_restaurant(blocks, concentration):
    tables = sum(log(concentration) + lgamma(size) for size in np.bincount(blocks))
    return tables + lgamma(concentration) - lgamma(concentration + len(blocks))


def log_words(topics):
    sources = zip(topics, LABELS[BAGS.owners], strict=True)
    return log_grouped_evidence(zip(sources, BAGS.words, strict=True), 3, 0.3)


def test_the_hdp_draws_from_the_exact_posterior():
    def topics_of(state):
        tables, dishes = state
        return canonical([*(dishes[table] for table in tables), *dishes[-2:]])

    def log_joint(state):
        seating = log_restaurant(state[0], 0.8) + log_restaurant(state[1], 1.7)
        return seating + log_words(topics_of(state))

    def step():
        sampler.sweep_hdp(chain, 0.8, 1.7, 0.3)
        return canonical(chain.topic.tolist())

    states = [(one, dishes) for one in partitions(3) for dishes in partitions(max(one) + 3)]
    chain = sampler.start(BAGS, LABELS, 3, 2, 8, np.random.default_rng(0))
    assert_samples(posterior(states, log_joint, topics_of), step, sweeps=100_000, within=0.015)


def test_lda_draws_from_the_exact_posterior():
    def log_joint(topics):
        mixes = log_grouped_evidence(zip(BAGS.owners, topics, strict=True), 2, 0.6)
        return mixes + log_words(topics)

    def step():
        sampler.sweep_lda(chain, 0.6, 0.3)
        return canonical(chain.topic.tolist())

    chain = sampler.start(BAGS, LABELS, 3, 2, 2, np.random.default_rng(0))
    assert_samples(posterior(product(range(2), repeat=5), log_joint, canonical), step)


def test_a_concentration_is_drawn_from_its_posterior():
    sizes, random, drawn = np.array([5, 0, 9, 2]), np.random.default_rng(0), [1.0]
    for _ in range(10_000):
        drawn.append(sampler.concentration(drawn[-1], sizes, 8, random))
    grid = np.linspace(0.001, 20, 20_000)
    seating = (special.gammaln(grid) - special.gammaln(grid + sizes[:, None])).sum(axis=0)
    exact = special.softmax(8 * np.log(grid) - grid + seating).cumsum()
    assert stats.kstest(drawn, lambda x: np.interp(x, grid, exact)).statistic < 0.025


def shown(reposted, author=0, copies=1, time=0):
    rows = np.arange(len(reposted))
    return Sightings(*np.broadcast_arrays(7, rows, author, time, copies), np.array(reposted, bool))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # from the search that SciPy makes
def test_the_author_and_structure_terms():
    copies = np.array([1, 1, 1, 2, 3] * 8 + [2, 3, 4, 4] * 5)
    habits = Habits.learn(shown([0] * 40 + [1] * 20, [1] * 45 + [2] * 15, copies))
    found = habits.log_odds(np.zeros(3, int), np.array([1, 5, -1]), np.array([1, 4, 9]))
    assert found[:, :2].sum(axis=1) == pytest.approx(np.log([5.1 / 40.1, *[20.1 / 40.1] * 2]))
    densities = [
        stats.beta.logpdf([1 / 8, 7 / 8, 7 / 8], *stats.beta.fit(x, method="MM", floc=0, fscale=1))
        for x in np.split((copies - 0.5) / 4, [40])
    ]
    assert found[:, 2] == pytest.approx(densities[1] - densities[0], rel=1e-2)
    few = Habits.learn(shown([0] * 41 + [1] * 19, copies=copies))
    assert few.log_odds(np.zeros(1, int), np.zeros(1, int), np.array([4]))[0, 2] == 0


def test_a_lone_word_has_its_exact_odds_and_an_unmet_one_has_none():
    bags = bags_of(*[[0, 1, 1]] * 30, *[[2, 4]] * 30, [4], [3], [3, 4, 5])
    seen = shown([0] * 35 + [1] * 25, time=np.arange(60) * DAY)
    learnt = content.learn_content(seen, bags, 6, "hdp", ReaderOptions(), 0, silent)
    found = content.log_odds(learnt, np.zeros(3, int), bags, np.arange(60, 63))
    counts, entries = np.zeros(learnt.topic_totals.shape), learnt.entry_words == 4
    counts[learnt.entry_topics[entries]] = learnt.entry_counts[entries]
    assert counts.sum(axis=0).tolist() == [5, 25]
    joint = learnt.topic_prior[:, None] * (counts + 0.5) / (learnt.topic_totals + 0.5 * 4)
    recent = 1 + learnt.topic_recency
    plain, timed = joint.sum(axis=0), (joint * recent).sum(axis=0) / (learnt.topic_prior @ recent)
    expected = [log(plain[1] / plain[0]), log(timed[1] / timed[0]) - log(plain[1] / plain[0])]
    assert found == pytest.approx(np.array([expected, [0, 0], expected]))


def test_it_beats_its_ablations_and_naive_bayes_on_planted_effects():
    task, batches = task_named("reposts"), list(batches_of(list(Readers(8, 12, seed=5).events())))
    [table] = task.run(Trial(batches), task.options(topics=12)).tables
    f1 = {row[0]: row[3] for row in table.rows}
    for rival in ("ASC-HDP w/o t", "AC-HDP", "SC-HDP", "C-HDP", "naive Bayes"):
        assert f1["ASC-HDP"] > f1[rival]
