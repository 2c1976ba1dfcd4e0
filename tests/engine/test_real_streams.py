"""Real streams against scores that another implementation worked out."""

import json

import numpy as np
import pyarrow as pa
import pytest

from ripplerank import score
from ripplerank.engine.engine import Engine
from ripplerank.events.batch import Batch
from ripplerank.events.files import read_files
from ripplerank.parameters import Parameters
from ripplerank.times import parse_time
from tests.streams import DATA, by_id, needs_data

pytestmark = [needs_data, pytest.mark.parametrize("name", ["conference", "congress", "cascades"])]


def load(name):
    expected = json.loads((DATA / "streams" / f"{name}.expected.json").read_text())
    return list(read_files([DATA / "streams" / f"{name}.jsonl.gz"])), expected


def assert_agrees(found, expected, rel):
    for name, scores in expected.items():
        assert {key: found[name].get(key) for key in scores} == pytest.approx(scores, rel=rel)


def test_five_models(name):
    batches, expected = load(name)
    assert len(expected["scores"]) == 5
    for model, scores in expected["scores"].items():
        report = score(batches, model=model, top=200, at=expected["at"])
        assert_agrees(by_id(report), scores, rel=1e-6)
        assert model == "mdu" or report.counts.live_instances == expected["live_instances"]


def test_walks_fed_in_small_batches(name):
    batches, expected = load(name)
    at, events = parse_time(expected["at"]), Batch.join(batches).events
    time = np.array(events["time"])
    first, end = np.searchsorted(time, [Parameters().window_start(at), at + 1])
    hubs, summed = expected["propagation_rank_of_authors"], []
    for seed in range(5):
        engine = Engine(Parameters(seed=seed), at=at, walks_from=0)
        for start in range(first, end, size := (end - first) // 300):
            engine.add(Batch(events[start : start + size]))
            ranks = engine.propagation_ranks()[0]
        summed.append(ranks[engine.ledger.accounts.ids.find(pa.array(list(hubs)))].sum())
    assert np.mean(summed) == pytest.approx(sum(hubs.values()), rel=0.1)
    lists = {name: top.rows() for name, top in engine.top("guarded", 200).items()}
    assert_agrees(by_id(lists), expected["scores"]["guarded"], rel=0.01)
