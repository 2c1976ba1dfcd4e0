import numpy as np
import pytest
from sklearn.metrics import average_precision_score

import ripplerank
from ripplerank.evaluate import task_named
from ripplerank.evaluate.readings import mean_average_precision
from ripplerank.evaluate.task import Trial
from ripplerank.library import batches_of
from ripplerank.models.v2s import baselines, loss, rankings
from ripplerank.models.v2s.options import V2SOptions
from ripplerank.simulate.topical import TopicalNetwork

WEIGHTS = V2SOptions(user_shape=0.7, topic_shape=1.3, user_size=0.2, topic_size=0.5)


@pytest.fixture(scope="module")
def seen():
    everything = TopicalNetwork(12, 5, 0.2, seed=0).observations
    return everything.take(everything.post < 60)


def shares(seen, chosen, weights=None):
    total = np.average(seen.mixes.toarray()[chosen], axis=0, weights=weights) if len(chosen) else 0
    return total + np.zeros(seen.topic_count)


@pytest.mark.parametrize("form", ["bernoulli", "squared"])
def test_the_loss_and_its_gradient(seen, form, monkeypatch):
    monkeypatch.setattr(loss, "_PART", 50)
    function = loss.Loss(seen, WEIGHTS, form)
    scores = np.random.default_rng(0).uniform(0.2, 0.9, len(function))
    value, gradient = function(scores)
    nudges = 1e-6 * np.eye(len(scores))
    slopes = [(function(scores + one)[0] - function(scores - one)[0]) / 2e-6 for one in nudges]
    assert gradient == pytest.approx(slopes, rel=1e-5, abs=1e-6)

    def penalty(own, reposts, shape, size):
        distance = ((own - shares(seen, reposts) * own.sum()) ** 2).sum() if len(reposts) else 0
        return shape * distance + size * (own**2).sum()

    virality, topic, susceptibility = factors = function.factors(scores)
    author, hit = seen.author[seen.post], seen.reposted
    mu = (seen.mixes.toarray()[seen.post] * virality[author] * susceptibility[seen.reader]) @ topic
    assert factors.rate(seen) == pytest.approx(mu)
    naive = (-np.log(np.where(hit, mu, 1 - mu)) if form == "bernoulli" else (hit - mu) ** 2).sum()
    naive += penalty(topic, seen.post[hit], 1.3, 0.5)
    for user in seen.people:
        naive += penalty(virality[user], seen.post[hit & (author == user)], 0.7, 0.2)
        naive += penalty(susceptibility[user], seen.post[hit & (seen.reader == user)], 0.7, 0.2)
    assert value == pytest.approx(naive, rel=1e-5)


def test_fan_out_and_fan_in(seen):
    fan_out, _, fan_in = baselines.counted(seen)["FanOut, FanIn, viral coefficient"]
    for user in seen.people:
        wrote, read = seen.author == user, seen.reader == user
        for found, reposts, posts in (
            (fan_out, seen.post[seen.reposted & wrote[seen.post]], np.flatnonzero(wrote)),
            (fan_in, seen.post[seen.reposted & read], seen.post[read]),
        ):
            assert found[user] * shares(seen, posts) == pytest.approx(shares(seen, reposts))


def test_only_those_seen_enough_are_ranked(seen):
    authors, readers = rankings.rankable(seen, 4)
    assert 0 < authors.sum() < rankings.rankable(seen, 1)[0].sum()
    author, topic = seen.author[seen.post], seen.topics[seen.post, 0]
    counted = authors[author, topic] & readers[seen.reader, topic]
    for user, one in np.argwhere(authors):
        assert len(set(seen.post[counted & (author == user) & (topic == one)])) >= 4
    for user, one in np.argwhere(readers):
        assert (counted & (seen.reader == user) & (topic == one)).sum() >= 4


def test_average_precision_by_group():
    random = np.random.default_rng(0)
    group, rated = random.integers(6, size=200), random.random(200)
    hit = (random.random(200) < 0.3) & (group != 2)
    each = [average_precision_score(hit[group == n], rated[group == n]) for n in (0, 1, 3, 4, 5)]
    assert mean_average_precision(group, hit, rated, rated) == pytest.approx(np.mean(each))


def test_it_finds_what_the_generator_plants():
    task = task_named("v2s-planted")
    precisions, areas = task.run(Trial(), task.options(seeds=1)).tables
    precision = {(row[0], row[1]): row[2] for row in precisions.rows}
    area = {row[0]: row[1] for row in areas.rows}
    rivals = max(one for name, one in area.items() if not name.startswith("V2S"))
    for form in ("V2S_B", "V2S_F"):
        assert precision["viral users", form] >= 0.80
        assert precision["susceptible users", form] >= 0.72
        assert precision["viral topics", form] >= 0.9
        assert area[form] >= rivals + 0.03


def test_it_finds_the_same_from_events_and_text():
    network = TopicalNetwork(150, 5, 0.1, seed=0)
    events, truth = list(network.events()), network.truth()
    fitted = ripplerank.fit("v2s", events, topics=5, seed=1)
    tags = [f"#{name.split()[0].partition('-')[0]}" for name in fitted.topics.names]
    assert [tags[fitted.summary()[0].rows[0][0] - 1]] == truth["viral_topics"]
    for number, tag in enumerate(tags, 1):
        _, viral, susceptible = fitted.about_topic(number, 3)
        assert viral.rows[0][2].id in truth["viral_users"][tag]
        assert {row[2].id for row in susceptible.rows} <= set(truth["susceptible_users"][tag])
        ordered = [row[3:] for row in fitted.about_topic(number, 150)[2].rows]
        assert ordered == sorted(ordered, reverse=True)

    fitted.arrays["susceptibility"][:] = 1
    rates = [row[4] for row in fitted.about_topic(1, 150)[2].rows]
    assert rates == sorted(rates, reverse=True) and 1 >= rates[0] > rates[-1]

    task = task_named("v2s")
    [table] = task.run(Trial(list(batches_of(events))), task.options(topics=5)).tables
    area = {row[0]: row[1] for row in table.rows}
    assert area["V2S_B"] > area["CTR"] > area["chance"]
