"""The frames that a scorer keeps, for streams that it saw live and for backlogs."""

import time
from random import Random

from ripplerank import score
from ripplerank.catalog import HISTORY_STEPS
from ripplerank.events.decode import decode_objects
from ripplerank.snapshot import Frame
from ripplerank.times import SECOND
from tests.service.test_scorer import Rig
from tests.streams import START, assert_same, by_id, in_batches, random_stream, repost
from tests.support.processes import eventually


def backlog(rig, events):
    for batch in in_batches(Random(0), events, 60):
        rig.scorer.apply(decode_objects(batch, 1, rig.now), {})
        rig.scorer.tick("catching_up", None, durable=True)


def filled(rig):
    """The frames, oldest first, once none is missing."""
    eventually(lambda: rig.wait(1) or not rig.scorer.history.timeline.missing)
    frames = [Frame.unpack(data) for key, data in rig.stored().items() if key.startswith("frame/")]
    return sorted(frames, key=lambda frame: frame.as_of)


def lists_of(frame, model="guarded"):
    return by_id({name: top.rows() for name, top in frame.snapshot.models[model].lists.items()})


def test_a_backlog_gets_the_history_that_scoring_at_each_time_gives(tmp_path):
    parameters = {"half_life": 240, "retention": 300}  # so that most of it has expired by the end
    rig, events = Rig(tmp_path, **parameters), random_stream(Random(2), 700, 900, removals=False)
    backlog(rig, events)
    rig.load()
    frames = filled(rig)
    assert len(frames) == events[-1]["time"] // 10 - events[0]["time"] // 10
    for frame in frames[::4]:
        expected = score(events, at=frame.as_of // SECOND, top=100, **parameters)
        assert_same(lists_of(frame), by_id(expected))
        assert frame.snapshot.signals.lists["suspicious"].rows() == expected.suspicious
    assert not [key for key in rig.stored() if key.startswith("spool/")]


def test_history_waits_for_the_partitions_that_are_still_to_come(tmp_path):
    rig, events = Rig(tmp_path, half_life=240), random_stream(Random(2), 200, 100, removals=False)
    rig.feed(events[::2])
    for lag in [0, 0, *[100] * 30]:  # at first the topic's end is not known to have moved
        rig.now += SECOND // 4
        rig.scorer.tick("live", lag)
        time.sleep(0.02)
    rig.feed(events[1::2])
    frames = filled(rig)
    assert len(frames) > 5
    for frame in frames:
        expected = score(events, at=frame.as_of // SECOND, top=100, half_life=240)
        assert_same(lists_of(frame), by_id(expected))


def test_a_live_board_keeps_what_it_showed_even_if_that_is_later_deleted(tmp_path):
    rig = Rig(tmp_path, half_life=240)
    rig.now -= rig.now % (10 * SECOND)
    rig.wait(1)
    for step in range(3):
        rig.feed([repost(f"{step}.{n}", f"fan{n}", time=rig.now // SECOND) for n in range(4)])
        shown = rig.scores()
        rig.now += 9 * SECOND
    later = [repost(n, f"fan{n}", "bo", time=rig.now // SECOND) for n in range(4)]
    rig.feed([*later, {"type": "delete", "id": "2.0", "time": rig.now // SECOND}])
    assert lists_of(filled(rig)[-1]) == shown


def test_history_is_bounded(tmp_path):
    rig = Rig(tmp_path, half_life=24)
    backlog(rig, [repost(n, f"fan{n % 5}", time=START + 5 * n) for n in range(400)])
    assert len(rig.scorer.history.timeline.missing) == HISTORY_STEPS
    rig.load(history_steps=30)
    rig.feed([repost("a", "fan0", time=START + 1996)])
    assert len(filled(rig)) == 30
    rig.feed([repost("b", "fan1", time=START + 2006)])
    assert [frame.as_of // SECOND - START for frame in filled(rig)] == list(range(1976, 2006))


def test_an_erased_account_leaves_the_frames_and_the_events_kept_for_them(tmp_path):
    rig = Rig(tmp_path, half_life=240, retention=100)
    events = [
        repost(n, f"fan{n % 4}" if n % 3 else "zq-gone", ["ann", "zq-gone"][n % 2], time=START + n)
        for n in range(600)
    ]
    backlog(rig, events[:300])
    assert "zq-gone" in str(filled(rig))
    backlog(rig, [*events[300:], {"type": "erase", "user": "zq-gone", "time": START + 600}])
    rig.scorer.tick("catching_up", None, closing=True)
    assert any(key.startswith("spool/") for key in rig.stored())
    assert b"zq-gone" not in b"".join(path.read_bytes() for path in tmp_path.iterdir())
    frames = filled(rig)
    assert "zq-gone" not in str(frames)
    assert all("ann" in lists_of(frame, "t-count")["viral_users"] for frame in frames)
