"""The forecast against a twin that works out every feature of every case from scratch."""

import math
from random import Random

import numpy as np
import pytest

from ripplerank import Board, score
from ripplerank.engine import forecast, forecast_weights
from ripplerank.engine.forecast_features import STARTING_WEIGHTS
from tests.streams import START, assert_same, by_id, in_batches, post, random_stream, repost

ALL, STEP = 10_000, 60
MINUTES = {"half_life": 24 * STEP}
LISTS = ("viral_users", "viral_items", "susceptible_users")


def features(spread, posted, now):
    """`now` is the last second of a tick, plus the rest of that second."""

    def ages(times):
        return (np.floor((now - np.array(times, float)) * 32 / STEP) + 0.5) / 32

    def rate(times, half_life):
        return np.exp2(-ages(times) / half_life).sum() * math.log(2) / max(half_life, 1)

    angle = 2 * math.pi * (ages(spread) + 0.5) * STEP / 86_400
    daily = (np.exp2(-ages(spread) / 96) * (1 + np.cos(angle))).sum() * math.log(2) / 96
    brings = np.exp2(-ages(spread) / 96).sum() / (np.exp2(-ages(posted) / 96).sum() + 1)
    adoptions = [rate(posted, half_life) for half_life in (0.5, 2, 8, 96)]
    instances = [rate(spread, half_life) for half_life in (1 / 8, 0.5, 2, 8, 32, 96)]
    return np.array([*instances, *adoptions, daily, *(one * brings for one in adoptions[:3])])


def twin(events):
    clock = max(event["time"] for event in events)
    begun = clock // STEP * STEP
    now = begun + math.ceil((clock + 1e-6 - begun) * 32 / STEP) * STEP / 32 - 1e-6
    lists = {}
    for role, name in enumerate(LISTS):
        times = {}
        for event in events:
            for item in event["items"] if event["time"] >= begun - 239 * STEP else ():
                entity = (event.get("author", event["user"]), item, event["user"])[role]
                times.setdefault(entity, ([], []))[event["type"] == "post"].append(event["time"])
        cases, counts, worth = [], [], []
        for spread, posted in times.values():
            for back in range(96):
                start = begun - (back + 1) * STEP
                before = [[time for time in one if time < start] for one in (spread, posted)]
                if before[0]:
                    cases.append(features(*before, start - 1e-6))
                    counts.append(sum(start <= time < start + STEP for time in spread))
                    worth.append(2 ** (-back / 48))
        cases, worth, weights = np.array(cases), np.array(worth), STARTING_WEIGHTS[role]
        for _ in range(25):
            explained = weights * ((worth * counts / (cases @ weights)) @ cases)
            weights = (explained + 10 * STARTING_WEIGHTS[role]) / (worth @ cases + 10)
        lists[name] = {key: features(*one, now) @ weights for key, one in times.items() if one[0]}
    return lists


def plain_stream(random, size, span):
    events = []
    for number in range(size):
        time, items = START + random.randrange(span), random.sample(["#a", "#b", "#c", "#d"], 2)
        user, author = random.sample("uvwxy", 2)
        is_post = random.random() < 0.3
        events.append(
            post(number, user, items, time)
            if is_post
            else repost(number, user, author, items, time)
        )
    return events


@pytest.mark.parametrize("steps", [30, 300])
def test_equals_its_twin(steps):
    events = plain_stream(Random(steps), 300, steps * STEP)
    assert_same(by_id(score(events, model="forecast", top=ALL, **MINUTES)), twin(events))


@pytest.mark.parametrize("seed", range(6))
def test_a_running_board_equals_a_fresh_one_through_disorder_and_removal(seed):
    random = Random(seed)
    events = random_stream(random, 400, random.choice([5, 100, 20_000]))
    if seed % 2:
        random.shuffle(events)
    board, seen = Board(**MINUTES), []
    for batch in in_batches(random, events, 30):
        board.update(batch)
        seen += batch
        report = board.top(ALL, "forecast")
        if report.as_of:
            fresh = Board(**MINUTES)
            fresh.update(seen)
            assert_same(by_id(report), by_id(fresh.top(ALL, "forecast")))


def test_excluded_accounts_leave_the_weights_too():
    events = plain_stream(Random(0), 300, 50 * STEP)
    spam = [repost(f"s{n}", "bot", "u", ["#a"], START + 10 * n) for n in range(200)]
    board = Board(**MINUTES)
    board.update(events + spam)
    board.top(ALL, "forecast")
    board.exclude(["bot"])
    assert_same(by_id(board.top(ALL, "forecast")), twin(events))


def test_in_a_large_window_a_delete_reaches_the_features_at_once(monkeypatch):
    monkeypatch.setattr(forecast, "_EXACT_BELOW", 1000)
    events = sorted(plain_stream(Random(1), 3000, 20 * STEP), key=lambda event: event["time"])
    lone = [repost(f"l{n}", f"fan{n}", "lone", ["#a"], START + 15 * STEP) for n in range(2)]
    board = Board(**MINUTES)
    board.update(events + lone)
    before = by_id(board.top(ALL, "forecast"))["viral_users"]
    board.update({"type": "delete", "id": "l0", "time": START})
    after = by_id(board.top(ALL, "forecast"))["viral_users"]
    assert after == pytest.approx(before | {"lone": before["lone"] / 2})


def test_a_steady_rate_is_forecast_as_that_rate_from_a_sample(monkeypatch):
    monkeypatch.setattr(forecast_weights, "_SAMPLE", 100)
    random = Random(2)
    events = [
        repost(n, f"fan{random.randrange(500)}", time=START + random.randrange(200 * STEP))
        for n in range(200 * 50)
    ]
    found = by_id(score(events, model="forecast", top=ALL, **MINUTES))
    for name in LISTS:
        assert sum(found[name].values()) == pytest.approx(50, rel=0.15), name
