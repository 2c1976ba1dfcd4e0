"""What all fitted models share, tried on md: the stream, the file, the store and REST."""

import io
import json
import zipfile
from collections import Counter
from random import Random

import numpy as np
import pytest

import ripplerank
from ripplerank.errors import InputError
from ripplerank.library import batches_of
from ripplerank.models.loading import load_stream
from tests.streams import START, by_id, jsonl, post, random_stream
from tests.support.commands import command, refusal
from tests.support.processes import RIPPLERANK, Process, eventually

SPAN = 10**5
EVENTS = random_stream(Random(0), 500, SPAN, removals=False, users=40)


@pytest.fixture
def events(tmp_path):
    (tmp_path / "events.jsonl").write_bytes(jsonl(EVENTS))
    return tmp_path / "events.jsonl"


def fit(*arguments):
    return json.loads(command("fit", "md", "--json", *arguments))


def ids(table):
    return [row[1]["id"] for row in table["rows"]]


@pytest.mark.parametrize("seed", range(5))
def test_a_stream_holds_the_instances_that_the_live_scores_count(seed):
    events = random_stream(Random(seed), 400, SPAN)
    events += events[::7]
    Random(seed).shuffle(events)
    stream = load_stream(batches_of(events))
    rows, item = stream.item_uses()
    rows, item = rows[stream.is_repost[rows]], item[stream.is_repost[rows]]
    columns = stream.users.ids.take(stream.author[rows]), stream.items.ids.take(item)
    found = [
        Counter(one.to_pylist()) for one in (*columns, stream.users.ids.take(stream.user[rows]))
    ]
    counted = ripplerank.score(events, model="count", half_life=None, top=1000)
    assert found == list(by_id(counted).values())


def test_a_saved_fit_is_the_librarys_in_any_order_of_events(events, tmp_path):
    printed = command("fit", "md", events, "--threshold", "2h", "--out", tmp_path / "md.fit")
    loaded = ripplerank.load(tmp_path / "md.fit")
    fresh = ripplerank.fit("md", EVENTS[::-1] + EVENTS[:50], threshold="2h")
    assert loaded.summary(99) == fresh.summary(99) != ripplerank.fit("md", EVENTS).summary(99)
    assert loaded.about_item("#T1") == fresh.about_item("#t1") != []
    assert loaded.about_user("nobody") == []
    assert loaded.summary()[0].rows[0][1].name in printed
    assert sorted(path.name for path in tmp_path.iterdir()) == ["events.jsonl", "md.fit"]


def test_a_file_that_is_damaged_newer_or_pickled_is_refused(tmp_path):
    path, pickled = tmp_path / "md.fit", io.BytesIO()
    ripplerank.save(ripplerank.fit("md", EVENTS), path)
    whole = path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    np.savez(pickled, anything=np.array([{}]))

    def rewritten(name, part):
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as archive:
            for one in (parts | {name: part}).items():
                archive.writestr(*one)
        return copy.getvalue()

    for content, cause in (
        (b"", "damaged"),
        (whole[:-100], "damaged"),
        (whole[:500] + bytes(50) + whole[550:], "damaged"),
        (rewritten("users.arrow", parts["users.arrow"][:99]), "damaged"),
        (rewritten("arrays.npz", pickled.getvalue()), "damaged"),
        (rewritten("info.json", parts["info.json"].replace(b'at":1', b'at":2')), "format 2 of md"),
    ):
        path.write_bytes(content)
        with pytest.raises(InputError, match=f"md.fit: .*{cause}"):
            ripplerank.load(path)


def test_a_range_of_time_and_a_window_that_one_misdated_event_cannot_move(events):
    acts = [one["time"] for one in EVENTS]
    stream = load_stream(batches_of(EVENTS))
    standing = (stream.time // 10**6).tolist()
    found = fit(events, "--from", acts[100], "--to", acts[400])
    assert found["events"] == sum(acts[100] <= time < acts[400] for time in standing)
    events.write_bytes(jsonl([*EVENTS, post("misdated", time=START + 99 * SPAN)]))
    found = fit(events, "--window", "12h")
    assert found["events"] == sum(time > standing[-1] - 12 * 3600 for time in standing)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--every", "1h"], "--every needs --window"),
        (["--from", "2030-01-01"], "none of those is in the range"),
        (["--out", "nowhere/md.fit"], "no folder nowhere"),
        (["--publish", "--data-dir", "nowhere"], "has not run in the folder nowhere"),
        (["--iterations", 0], "iterations: Expected `int` >= 1"),
    ],
)
def test_bad_flags_are_refused_with_the_cause(events, flags, cause):
    assert cause in refusal("fit", "md", events, *flags)


def test_it_never_overwrites_its_input(events):
    assert "would overwrite" in refusal("fit", "md", events, "--out", events)
    assert "would overwrite" in refusal("evaluate", events, "--report", events)


def test_published_to_an_embedded_service(serve, events, tmp_path):
    service = serve(
        "--public-read", "--read-token", "reader", "--admin-token", "admin-of-the-tests"
    )
    assert service.get("/v1/models") == {"models": []}
    assert service.http.get("/v1/models/md").status_code == 404
    publish = events, "--publish", "--data-dir", tmp_path / "data"
    printed, public = fit(*publish), service.get("/v1/models/md")
    assert (public["withheld"], [one["susceptible"] for one in public["tables"]]) == (
        1,
        [False] * 3,
    )
    service.http.headers["authorization"] = "Bearer admin-of-the-tests"
    assert service.get("/v1/models/md") == printed | {"withheld": 0}
    assert service.get("/v1/models")["models"][0]["fitted_at"] == printed["fitted_at"]
    assert ids(service.get("/v1/models/md/items/%23T1")["tables"][0]) == ["#t1"]

    excluded, erased, third, *_ = ids(printed["tables"][1])
    assert service.get(f"/v1/models/md/users/{third}")["tables"][0]["rows"][0][0] == 3
    service.http.put(f"/v1/exclusions/users/{excluded}")
    service.post(jsonl([{"type": "erase", "user": erased, "time": START + SPAN}]))
    eventually(lambda: ids(service.get("/v1/models/md")["tables"][1])[0] == third)
    for gone in excluded, erased:
        assert service.http.get(f"/v1/models/md/users/{gone}").status_code == 404
    left = [one for one in EVENTS if one["user"] != erased and one.get("author") != erased]
    again = fit(*publish)
    assert again["events"] < len(load_stream(batches_of(left)))
    assert service.get("/v1/models/md")["tables"] == again["tables"]


def test_every_refits_on_a_sliding_window_and_outlasts_a_failure(events, tmp_path):
    saved = tmp_path / "md.fit"
    flags = "--window", "20h", "--every", "0.2s", "--out", saved
    with Process([*RIPPLERANK, "fit", "md", events, *flags], tmp_path / "fit.log") as fitter:
        fitter.expect("fitted md on")
        events.rename(tmp_path / "away")
        fitter.expect("the last fit stands: .*events.jsonl")
        first = ripplerank.load(saved).info
        later = [one | {"time": one["time"] + SPAN} for one in EVENTS]
        (tmp_path / "away").write_bytes(jsonl(later))
        (tmp_path / "away").rename(events)
        eventually(lambda: ripplerank.load(saved).info.since > first.until)
        assert ripplerank.load(saved).info.events == first.events
