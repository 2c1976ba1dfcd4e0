from random import Random

import pytest

from ripplerank import Board, score
from ripplerank.parameters import TEMPORAL_MODELS
from tests import naive
from tests.streams import START, assert_same, by_id, in_batches, post, random_stream, repost

ALL = 10_000
TWINNED = [model for model in TEMPORAL_MODELS if model != "forecast"]  # see test_forecast.py


def assert_matches(board, events, half_life, retention, models=TWINNED, **rules):
    instances = naive.instances_of(events, half_life, retention, **rules)
    for model in models:
        report = board.top(ALL, model)
        assert_same(by_id(report), naive.scores_of(instances, model))
    assert report.counts.live_instances == sum(one[2] is not None for one in instances)


@pytest.mark.parametrize("seed", range(12))
def test_after_every_batch_with_expiry_and_removal(seed):
    random = Random(seed)
    half_life, retention = random.choice([(240, 2400), (100, 250), (7, 140), (600, 1000)])
    events = random_stream(random, 400, 5 * retention)
    board, seen = Board(half_life=half_life, retention=retention), []
    for batch in in_batches(random, events, 60):
        board.update(batch)
        seen += batch
        assert_matches(board, seen, half_life, retention)


@pytest.mark.parametrize("seed", range(20))
def test_order_copies_and_batch_size_change_nothing(seed):
    random = Random(seed)
    events = random_stream(random, 300, 3000)
    delivered = events + random.sample(events, 100)
    random.shuffle(delivered)
    if seed % 4 == 0:
        delivered.sort(key=lambda event: -event["time"])
    board = Board(half_life=120)
    for batch in in_batches(random, delivered, random.choice([1, 7, 400])):
        board.update(batch)
        if random.random() < 0.2:
            board.top()
    assert_matches(board, events, 120, 1200)


@pytest.mark.parametrize("model", ["count", "ratio", "mdu"])
def test_static_models(model):
    events = random_stream(Random(3), 400, 10**7)
    expected = naive.scores_of(naive.instances_of(events, None, None), f"t-{model}")
    assert_same(by_id(score(events, model=model, top=ALL)), expected)


@pytest.mark.parametrize("seed", range(4))
def test_language_filter_and_posts_as_items(seed):
    random = Random(seed)
    events = random_stream(random, 400, 3000)
    board = Board(half_life=120, languages="ja", items="hashtag,post")
    for batch in in_batches(random, random.sample(events, len(events)), 50):
        board.update(batch)
        board.top()
    assert_matches(board, events, 120, 1200, post_items=True, language="ja")


@pytest.mark.parametrize("seed", range(4))
def test_exclusion_masks_past_and_later_events_and_can_be_undone(seed):
    events = random_stream(Random(seed), 400, 2000)
    board = Board(half_life=120)
    board.update(events[:300])
    board.top()
    board.exclude(users=["u1", "nobody"], items=["#T2"])
    board.update(events[300:])
    assert_matches(board, events, 120, 1200, excluded={"u1", "#t2"})
    board.exclude()
    assert_matches(board, events, 120, 1200)


def test_five_thousand_half_lives():
    random = Random(1)
    events = random_stream(random, 30_000, 5000 * 24)
    board, seen = Board(half_life=24), []
    for number, batch in enumerate(in_batches(random, events, 80)):
        board.update(batch)
        seen = (seen + batch)[-400:]  # 1,600 s, where two retentions are 480 s
        board.top(1)
        if number % 25 == 0:
            assert_matches(board, seen, 24, 240)
    assert_matches(board, seen, 24, 240)
    ledger = board._engine.ledger
    assert len(ledger) < 400, "what expires is freed"


def test_five_thousand_half_lives_with_nothing_expiring():
    random = Random(2)
    events = random_stream(random, 15_000, 5000 * 24, removals=False)
    board = Board(half_life=24, retention=None)
    for batch in in_batches(random, events, 300):
        board.update(batch)
        board.top(1)
    assert_matches(board, events, 24, None, models=["t-count", "guarded"])


def test_deleting_a_heavy_repost_leaves_a_light_one_exact():
    crowd = [post(f"p{n}", f"w{n}", time=START + 80 * 24) for n in range(3)]
    events = [repost(1, "bo"), repost(2, "cy"), repost(3, "bo", time=START + 80 * 24), *crowd]
    board = Board(half_life=24, retention=None)
    board.update(events)
    board.top()
    events.append({"type": "delete", "id": "3", "time": START + 80 * 24})
    board.update(events[-1])
    assert_matches(board, events, 24, None)


def test_names_are_freed_with_their_events():
    board = Board(half_life=24)
    for hour in range(50):
        time = START + hour * 3600
        board.update(
            repost(
                f"{hour}/{n}", f"fan{hour}/{n}", f"star{hour}", [f"#t{hour}"], time, user_name="x"
            )
            for n in range(100)
        )
        assert board.top(model="t-count").viral_users[0]["score"] == 100
    ledger = board._engine.ledger
    assert len(ledger.accounts.ids) < 300
    assert len(ledger.vocabulary.keys) < 5


def test_counts_add_up():
    events = random_stream(Random(5), 600, 5000)
    counts = score([*events, *events[-40:], {"type": "like"}], half_life=120).to_dict()["counts"]
    outcomes = list(counts)[1 : list(counts).index("ignored") + 1]
    assert sum(counts[name] for name in outcomes) == counts["read"] == 641
    assert counts["refused"] == 1
    assert counts["duplicates"] > 20
    start = (naive.clock_of(events, 120) // 5 - 239) * 5
    too_old = sum(event["time"] < start for event in naive.first_copies(events).values())
    assert too_old - counts["removed"] <= counts["outside_window"] <= too_old
