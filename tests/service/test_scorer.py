"""The scorer and its journal, with a clock of the test's own."""

import time
from random import Random

import numpy as np
import pytest

from ripplerank import score
from ripplerank.catalog import BoardSpec
from ripplerank.errors import StateError
from ripplerank.events.decode import decode_objects
from ripplerank.events.lines import Lines
from ripplerank.events.records import decode_lines
from ripplerank.journal import read_chunks
from ripplerank.parameters import TEMPORAL_MODELS, Parameters
from ripplerank.simulate.stream import Shape, Simulation
from ripplerank.snapshot import Snapshot, Status, fetch
from ripplerank.store.sqlite import SqliteDecisions, SqliteStore
from ripplerank.times import SECOND
from ripplerank_workers.scorer import Scorer, take_lease
from tests.streams import START, assert_same, by_id, in_batches, random_stream, repost


class Rig:
    def __init__(self, folder, **parameters):
        self.store = SqliteStore(folder)
        self.decisions = SqliteDecisions(self.store)
        self.spec = BoardSpec(name="main", parameters=Parameters.parse(**parameters))
        self.now = int(time.time()) * SECOND
        self.load()

    def load(self, **options):
        self.decisions.sync()
        lease = take_lease(self.store, self.decisions, "main")
        self.scorer = Scorer(
            self.spec, self.store, lease, self.decisions, now=lambda: self.now, **options
        )

    def feed(self, events):
        self.scorer.apply(decode_objects(events, 1, self.now), {})
        self.scorer.tick("live", 0, durable=True)

    def wait(self, seconds):
        self.now += seconds * SECOND
        self.scorer.tick("live", 0)

    def scores(self, model="guarded"):
        self.wait(1)
        return by_id(
            {name: top.rows() for name, top in self.scorer.snapshot.models[model].lists.items()}
        )

    def stored(self):
        return self.store.read_all("board:main")


@pytest.mark.parametrize("seed", range(4))
def test_restarts_change_nothing(tmp_path, seed):
    random, rig = Random(seed), Rig(tmp_path, half_life=120)
    events = random_stream(random, 900, 5000)
    for batch in in_batches(random, events + events[-50:], 8):
        rig.feed(batch)
        if random.random() < 0.1:
            rig.load()
    for model in TEMPORAL_MODELS:
        assert_same(rig.scores(model), by_id(score(events, model=model, top=1000, half_life=120)))
    assert rig.scorer.status.counts.read == 950
    journal = [key for key in rig.stored() if not key.startswith(("frame/", "spool/"))]
    assert len(journal) < 40, "small chunks are merged and old ones dropped"


def test_after_a_burst_silence_fades_and_expires_a_live_board(tmp_path):
    rig = Rig(tmp_path, half_life=240)
    rig.now -= rig.now % (10 * SECOND)
    rig.feed([repost(n, f"fan{n}", time=rig.now // SECOND) for n in range(8)])
    assert rig.scores("t-count")["viral_users"] == {"ann": 8}
    rig.wait(240)
    assert rig.scores("t-count")["viral_users"] == {"ann": 4}
    rig.load()
    rig.wait(5000)
    assert rig.scores()["viral_users"] == {}
    assert rig.scorer.status.counts.outside_window == 8
    assert not [key for key in rig.stored() if "chunk" in key]


def test_after_a_backlog_the_default_lists_go_out_before_the_slow_ones(tmp_path, monkeypatch):
    rig, seen = Rig(tmp_path), []
    rig.scorer.tick("catching_up", 900)
    commit = rig.store.commit

    def watched(*arguments):
        commit(*arguments)
        status, snapshot = (fetch(rig.store, "board:main", form) for form in (Status, Snapshot))
        ranked = {name for name, one in snapshot.models.items() if one.lists["viral_users"].ids}
        seen.append((status.state, status.counts.read, ranked & {"guarded", "t-mdu"}))

    monkeypatch.setattr(rig.store, "commit", watched)
    events = random_stream(Random(0), 900, 5000, removals=False)  # an erasure renews all at once
    rig.feed(events)
    assert seen == [
        ("catching_up", len(events), {"guarded"}),
        ("live", len(events), {"guarded", "t-mdu"}),
    ]


def test_recorded_data_does_not_fade(tmp_path):
    rig = Rig(tmp_path, half_life=240)
    rig.feed([repost(n, f"fan{n}") for n in range(8)])
    rig.wait(10**6)
    assert rig.scores("t-count")["viral_users"] == {"ann": 8}


def test_erasure_destroys_even_expired_events_and_holds_when_they_come_again(tmp_path):
    rig = Rig(tmp_path, half_life=24)
    gone = [
        repost("old", "zq-gone", user_name="Zq Gone"),
        repost("own", "bo", "zq-gone", text="zq-said", time=START + 300),
    ]
    others = [repost(n, f"fan{n}", time=START + 300) for n in range(3)]
    rig.feed(gone[:1]), rig.feed(gone[1:] + others), rig.scores()
    assert b"zq-gone" in b"".join(path.read_bytes() for path in tmp_path.iterdir())
    rig.feed([{"type": "erase", "user": "zq-gone", "time": START + 301}])
    for _ in range(2):
        assert rig.scores("t-mdu")["viral_users"].keys() == {"ann"}
        chunks = [events.to_pylist() for _, events in read_chunks(rig.stored(), rig.scorer.state)]
        assert "zq" not in str(chunks).lower()
        assert b"zq-gone" not in b"".join(path.read_bytes() for path in tmp_path.iterdir())
        rig.load()
        rig.feed(gone)


def test_a_large_board_stores_its_walks_and_commits_only_what_changed(tmp_path, monkeypatch):
    rig, simulation = Rig(tmp_path), Simulation(Shape.of(60_000, hours=0.9))

    def feed(first, end, **options):
        for block in simulation.lines(first, end):
            rig.scorer.apply(decode_lines(Lines.numbered(block, 1, rig.now)), {})
        rig.scorer.tick("live", 0, durable=True, **options)

    feed(0, 59_000, closing=True)
    before = rig.scores()
    written, commit = [], rig.store.commit
    monkeypatch.setattr(
        rig.store, "commit", lambda *given: (written.append(given[1]), commit(*given))
    )
    rig.load()
    assert rig.scores() == before, "the same walks, so not even their noise differs"
    feed(59_000, 59_100)
    assert sum(len(value) for key, value in written[-1].items() if key != "snapshot") < 10_000
    rig.load()
    walks = rig.scorer.engine.walks
    rig.scores()
    assert rig.scorer.engine.walks is walks and walks.redrawn > 0, "they are caught up on load"
    assert np.count_nonzero(walks.paths() < 0) > 5000


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("state", b"{", "state cannot be read"),
        ("state", b'{"format": 99}', "format 99"),
        ("state", None, "no state"),
        ("chunk/000000000000", b"junk", "chunk/000000000000 cannot be read"),
        ("chunk/000000000000", None, "0 of its 1 chunks"),
    ],
)
def test_damaged_state_is_refused_and_left_alone(tmp_path, key, value, cause):
    rig = Rig(tmp_path)
    rig.feed([repost(1, "bo")])
    rig.store.commit(rig.scorer.lease, {key: value} if value else {}, [] if value else [key])
    damaged = rig.stored()
    with pytest.raises(StateError, match=cause):
        rig.load()
    assert rig.stored() == damaged
