"""The order of a board's jobs, on a clock that moves by what each model is said to cost."""

from ripplerank.engine.engine import Engine
from ripplerank.events.decode import decode_objects
from ripplerank.parameters import TEMPORAL_MODELS, Parameters
from ripplerank.snapshot import Snapshot
from ripplerank.times import SECOND
from ripplerank_workers.refresher import MAIN, SHARES, Refresher
from tests.streams import START, repost


class Timed(Engine):
    def __init__(self, **seconds):
        super().__init__(Parameters())
        self.add(decode_objects([repost(1, "bo")], 1, START * SECOND))
        self.now, self._seconds = START * SECOND, seconds

    def top(self, model, k):
        self.now += int(self._seconds.get(model, 0) * SECOND)
        return super().top(model, k)


def turns(engine, load, seconds):
    """The jobs of each refresh, while events keep coming."""
    refresher = Refresher(engine, lambda: engine.now)
    snapshot = refresher.run(list(SHARES), Snapshot(0, {}), 1)
    snapshot = refresher.run(list(SHARES), snapshot, 2)
    assert snapshot.models.keys() == set(TEMPORAL_MODELS)
    found, until = [], engine.now + seconds * SECOND
    while engine.now < until:
        engine.now += SECOND // 100
        refresher.outdate()
        if jobs := refresher.due(load):
            snapshot = refresher.run(jobs, snapshot, snapshot.version + 1)
            found.append(jobs)
    return found


def test_a_small_board_renews_all_its_lists_together():
    found = turns(Timed(), "busy", 2)
    assert len(found) == 8 and all(jobs == list(SHARES) for jobs in found)


def test_a_slow_model_goes_alone_and_keeps_to_its_share():
    found = turns(Timed(guarded=0.1, forecast=0.3), "busy", 10)
    assert [jobs for jobs in found if "forecast" in jobs] == [["forecast"]] * 3
    assert sum(MAIN in jobs for jobs in found) > 30


def test_behind_a_backlog_the_slow_lists_wait_for_some_minutes():
    found = turns(Timed(guarded=0.1), "behind", 310)
    assert [jobs for jobs in found if jobs != [MAIN]] == [list(SHARES)] and 140 < len(found) < 160
