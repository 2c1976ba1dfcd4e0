from random import Random

import numpy as np
import pytest

from ripplerank import Board, score
from ripplerank.engine.clock import Clock, Moment
from ripplerank.times import SECOND, parse_time
from tests import naive
from tests.streams import START, by_id, in_batches, post, repost

CROWD = [repost(n, f"fan{n}", time=START + n) for n in range(5)]
YEAR = 365 * 86_400


@pytest.mark.parametrize("seed", range(40))
def test_matches_its_twin_in_any_order(seed):
    random = Random(seed)
    events = [
        post(n, f"u{random.randrange(4)}", time=START + random.randrange(400)) for n in range(40)
    ]
    board, seen = Board(half_life=10), []
    for batch in in_batches(random, events, 6):
        board.update(batch)
        seen += batch
        assert parse_time(board.top().as_of) == naive.clock_of(seen, 10) * SECOND


@pytest.mark.parametrize("first", [True, False])
def test_one_account_cannot_age_a_board_away(first):
    misdated = [repost(f"m{n}", "eve", time=START + YEAR + n) for n in range(50)]
    board = Board()
    for batch in (misdated, CROWD) if first else (CROWD, misdated):
        board.update(batch)
        report = board.top()
    assert by_id(report) == by_id(score(CROWD))
    assert report.counts.waiting == 50


def test_waiting_events_count_once_the_clock_reaches_them():
    board = Board()
    board.update([*CROWD, repost("early", "eve", "zed", time=START + YEAR)])
    assert board.top().counts.waiting == 1
    board.update(post(f"p{n}", f"w{n}", time=START + YEAR + 1) for n in range(2))
    assert by_id(board.top(model="t-count"))["viral_users"] == {"zed": 1}


def test_removal_does_not_rewind():
    board = Board()
    board.update(CROWD)
    as_of = board.top().as_of
    board.update([{"type": "delete", "id": "4"}, {"type": "erase", "user": "fan3"}])
    assert (board.top().as_of, board.top().counts.counted) == (as_of, 3)


def test_at_ignores_strictly_later_events():
    events = [*CROWD, {"type": "delete", "id": "0", "time": START + 3}]
    assert set(by_id(score(events, at=START + 2))["susceptible_users"]) == {"fan0", "fan1", "fan2"}


@pytest.mark.parametrize("accounts", [2, 3])
@pytest.mark.parametrize(("delay", "follows"), [(100, True), (101, False)])
def test_only_a_live_clock_follows_the_wall(accounts, delay, follows):
    clock = Clock(100, Moment())
    time = np.full(accounts, 1000)
    clock.observe(time, np.arange(accounts, dtype=np.uint64), time + delay)
    clock.follow(5000)
    assert clock.read().time == (5000 if follows else 1000)
