"""The rivals and the measures against naive twins, and that no scorer sees the future."""

from collections import Counter, defaultdict
from random import Random

import numpy as np
import pytest
from scipy.stats import spearmanr

from ripplerank import score
from ripplerank.evaluate.measures import DEPTH, jaccard, leaders, rank_correlations
from ripplerank.evaluate.rivals import RIVALS, Rivals
from ripplerank.evaluate.timeline import Replay, Scored, Timeline
from ripplerank.library import batches_of
from ripplerank.models.loading import load_stream
from ripplerank.parameters import LISTS, TEMPORAL_MODELS, Parameters
from tests.streams import START, assert_same, by_id, post, repost

HOUR, DAY = 3600, 86_400
SHORT = {"half_life": "24h", "retention": "30h"}


def events_of(seed, size=900, days=4):
    """Quiet for the last third of each day, so that whole steps are empty."""
    random, events = Random(seed), []
    for number in range(size):
        time = START // DAY * DAY + random.randrange(days) * DAY + random.randrange(16 * HOUR)
        work = int(25 * random.random() ** 2)
        author, items = f"u{work % 5}", [f"#t{tag}" for tag in {work % 3, work % 4}]
        user = f"u{random.randrange(5, 8 + 9 * ((time - START) // DAY % 3))}"
        events.append(
            post(number, author, items, time)
            if random.random() < 0.2
            else repost(number, user, author, items, time, of=f"w{work}")
        )
    return events


def named(stream, roles):
    """Every user of `events_of` has an item, so a timeline numbers them as the stream does."""
    found = {}
    for name, roster, scored in zip(
        LISTS, (stream.users, stream.items, stream.users), roles, strict=True
    ):
        ids, ranked = (
            roster.ids.to_pylist(),
            np.flatnonzero((scored.live > 0) & (scored.values >= 0)),
        )
        found[name] = {ids[scored.entity[at]]: scored.values[at] for at in ranked}
    return found


def naive_rival(rival, instances, hour):
    """At the end of an hour. An instance is (entity, account, work, hour, event)."""
    own = defaultdict(list)
    for one in instances:
        if one[3] <= hour and (rival == "mastodon" or one[3] > hour - 30):
            own[one[0]].append(one)

    def distinct(rows):
        latest = {row[1]: row[3] for row in sorted(rows, key=lambda row: row[3])}
        return sum(2 ** ((at - hour) / 24) for at in latest.values())

    def h_index(rows):
        counts = Counter(work for work, _ in {(row[2], row[4]) for row in rows})
        return sum(count > at for at, count in enumerate(sorted(counts.values(), reverse=True)))

    def mastodon(rows):
        peak = 0
        for now in range(min(row[3] for row in rows), hour + 1):
            yesterday, today = (
                len({row[1] for row in rows if row[3] // 24 == day and row[3] <= now})
                for day in (now // 24 - 1, now // 24)
            )
            yesterday = max(yesterday, 1)
            trend = (today - yesterday) ** 2 / yesterday if today >= max(5, yesterday) else 0
            peak = max(trend, peak * 2 ** (-1 / 4))
        return peak

    twin = {"distinct": distinct, "h-index": h_index, "mastodon": mastodon}[rival]
    return {entity: value for entity, rows in own.items() if (value := twin(rows))}


def test_the_rivals_equal_their_twins_however_many_steps_are_skipped():
    events, parameters = events_of(0), Parameters.parse(**SHORT)
    stream, instances = load_stream(batches_of(events)), defaultdict(list)
    for one in events:
        for item in one["items"] if one["type"] == "repost" else ():
            author, user, when = one["author"], one["user"], (one["time"] // HOUR, one["id"])
            instances["viral_users"].append((author, user, one["of"], *when))
            instances["viral_items"].append((item, user, one["of"], *when))
            instances["susceptible_users"].append((user, author, author, *when))
    rivals, first = Rivals(Timeline.of(stream), parameters), START // DAY * 24
    for hour in (first + later for later in (2, 3, 14, 26, 33, 34, 47, 49, 85, 100, 130)):
        rivals.advance(parameters.end_of(hour))
        for rival in RIVALS:
            expected = {name: naive_rival(rival, instances[name], hour) for name in LISTS}
            assert_same(named(stream, rivals.scores(rival)), expected)


def test_each_model_scores_as_if_the_stream_had_ended_at_the_clock():
    events, parameters = events_of(1), Parameters.parse(**SHORT)
    stream = load_stream(batches_of(events))
    replay = Replay(Timeline.of(stream), parameters)
    for hour in range(START // DAY * 24 + 5, START // DAY * 24 + 90, 13):
        replay.advance(parameters.end_of(hour))
        past = [one for one in events if one["time"] // HOUR <= hour]
        for model, roles in replay.scores(TEMPORAL_MODELS).items():
            unit = replay.engine.settle().unit
            found = named(stream, [one._replace(values=one.values / unit) for one in roles])
            at = (hour + 1) * HOUR - 0.001
            assert_same(found, by_id(score(past, model=model, top=1000, at=at, **SHORT)))


@pytest.mark.parametrize("size", [0, 7, 1000])
def test_leaders_and_their_overlap(size):
    random = np.random.default_rng(size)
    lot, entity = random.permutation(size), random.permutation(size).astype(np.int32)
    tops = []
    for _ in range(2):
        values, live = random.integers(0, 40, size).astype(float), random.integers(0, 4, size) / 2
        values[random.random(size) < 0.1] = np.nan
        ranked = [at for at in range(size) if live[at] and values[at] >= 0]
        ranked.sort(key=lambda at: (-values[at], -lot[entity[at]]))
        tops.append(leaders(Scored(values, live, entity), lot))
        assert tops[-1].tolist() == entity[ranked[:DEPTH]].tolist()
    pairs = [(set(tops[0][:depth]), set(tops[1][:depth])) for depth in range(1, DEPTH + 1)]
    expected = [len(one & other) / len(one | other) if size else np.nan for one, other in pairs]
    assert jaccard(*tops) == pytest.approx(expected, nan_ok=True)


def test_rank_correlation_is_spearmans_over_those_that_both_rank():
    random, entity = np.random.default_rng(0), np.arange(200)
    one, other = random.integers(0, 9, (2, 200)).cumsum(axis=0).astype(float)
    live = random.random(200) < 0.8
    scores = {"one": one, "other": other, "flat": np.ones(200)}
    scored = {
        name: Scored(values, live | (name == "one"), entity) for name, values in scores.items()
    }
    found = rank_correlations(scored, entity, 200)
    assert found[0, 1] == found[1, 0] == pytest.approx(spearmanr(one[live], other[live])[0])
    assert np.isnan(found[0, 2])
