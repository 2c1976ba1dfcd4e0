import json
import threading

import numpy as np
import pytest
from fastapi.testclient import TestClient

import ripplerank
from ripplerank.errors import InputError
from ripplerank.models.published import publish
from ripplerank.parameters import Parameters
from ripplerank.simulate.readers import Readers
from ripplerank_api.access import Access
from ripplerank_api.app import create_app
from ripplerank_api.context import Context
from ripplerank_api.reader import Reader
from ripplerank_workers.embedded import Runner
from tests.streams import jsonl
from tests.support.commands import command
from tests.support.processes import eventually

PLANTED = Readers(12, 6, seed=0, posts=900)
EVENTS = list(PLANTED.events())
POST = next(event for event in EVENTS if event["type"] == "post")
DRAFT = {"text": POST["text"], "author": POST["user"]}
FOLLOWERS = {event["user"] for event in EVENTS if event.get("target") == POST["user"]}
SMALL = {"topics": 6, "sweeps": 30}


@pytest.fixture(scope="module")
def fits():
    return {name: ripplerank.fit(name, EVENTS, **SMALL) for name in ("reposts", "v2s", "topics")}


@pytest.mark.parametrize("name", ["reposts", "v2s"])
def test_followers_who_like_the_topic_come_first(fits, name):
    interests, chances = PLANTED.truth()["later_interests"], {True: [], False: []}
    for post in [event for event in EVENTS if event["type"] == "post"][-60:]:
        found, tag = fits[name].predict(post["text"], post["user"], 99), post["text"].split("-")[0]
        assert not found.fallbacks
        for one in found.reposters:
            chances[f"#{tag}" in interests[one.id]].append(one.probability)
    assert 1 > np.mean(chances[True]) > 1.5 * np.mean(chances[False])
    found = fits[name].predict(**DRAFT, top=99)
    assert found.rated == len(FOLLOWERS)
    assert {one.id for one in found.reposters} <= FOLLOWERS
    assert found.reposters == sorted(found.reposters, key=lambda one: -one.probability)
    assert fits[name].predict(POST["text"], f"@{POST['user'].upper()}", 99) == found


@pytest.mark.parametrize("name", ["reposts", "v2s"])
def test_fallbacks_are_stated(fits, name):
    stranger = fits[name].predict(POST["text"], "nobody \udc80")
    assert ([one.split()[1] for one in stranger.fallbacks], stranger.rated) == (
        ["author", "follower"],
        12,
    )
    wordless = fits[name].predict("zzz 🙂", POST["user"])
    assert wordless.fallbacks == ["No word is known, so the answer rests on the author alone."]
    for found in stranger, wordless:
        assert found.topics and 0 < found.reposters[0].probability < 1


@pytest.mark.parametrize("name", ["reposts", "v2s", "topics"])
def test_the_commands_agree_with_the_library_in_any_order_of_events(fits, name, tmp_path):
    events, saved = tmp_path / "events.jsonl", tmp_path / "saved.fit"
    events.write_bytes(jsonl(EVENTS[::-1]))
    command("fit", name, events, "--topics=6", "--sweeps=30", "--out", saved)
    predict = "predict", POST["text"], "--author", POST["user"], "--fit", saved
    found, expected = json.loads(command(*predict, "--json")), fits[name].predict(**DRAFT)
    for part in ("topics", "reposters"):
        chances = [one.probability for one in getattr(expected, part)]
        assert [one["probability"] for one in found[part]] == pytest.approx(chances)
    assert ("Likely reposters" in command(*predict)) == (name != "topics")


def test_ablations_give_their_terms_no_weight():
    off = {"author": False, "structure": False, "recency": False}
    weights = ripplerank.fit("reposts", EVENTS, kind="lda", **off, **SMALL).summary()[1].rows
    assert [term for term, weight in weights if weight] == ["reader", "content"]


@pytest.mark.parametrize(
    ("name", "types", "options", "cause"),
    [
        ("topics", "post", {"min_user_posts": 999}, "--min-user-posts"),
        ("v2s", "post follow", {}, "no repost"),
        ("v2s", "post repost", {"contacts": 999}, "lower --contacts"),
        ("reposts", "post repost follow", {"min_reposts": 9999}, "lower --min-reposts"),
        ("reposts", "post repost follow", {"recent": "soon"}, "not a duration"),
    ],
)
def test_too_little_data_names_what_to_change(name, types, options, cause):
    with pytest.raises(InputError, match=cause):
        ripplerank.fit(name, [one for one in EVENTS if one["type"] in types.split()], **options)


def test_over_rest(fits, tmp_path):
    runner = Runner(tmp_path, {}, Parameters())
    runner.start()
    access = Access(public_read=True, read_token="r", admin_token="a")
    context = Context(Reader(runner.store), access, runner, threading.Event())
    admin = {"authorization": "Bearer a"}

    def predict(headers=admin, **more):
        return http.post("/v1/predict", json=DRAFT | more, headers=headers)

    try:
        with TestClient(create_app(context), "http://localhost") as http:
            assert predict().status_code == 404
            for fitted in fits.values():
                publish(fitted, runner.store, runner.decisions)
            found, public = predict(k=3).json(), predict({}).json()
            expected = fits["reposts"].predict(**DRAFT, top=3).reposters
            assert [one["id"] for one in found["reposters"]] == [one.id for one in expected]
            assert (public["topics"], public["reposters"]) == (found["topics"], None)
            assert predict(model="v2s").json()["model"] == "v2s"
            assert [
                http.get("/v1/topics/1", headers=one).json()["withheld"] for one in ({}, admin)
            ] == [1, 0]
            assert http.get("/v1/topics/7").status_code == 400
            faults = [{"k": 0}, {"text": None}, {"text": "a" * 10_001}, {"author": "a" * 10**6}]
            assert [predict(**one).status_code for one in faults] == [422, 422, 413, 413]
            assert http.post("/v1/predict", content=b"\xff{").status_code == 422

            http.put(f"/v1/exclusions/users/{expected[0].id}", headers=admin)
            eventually(lambda: expected[0].id not in predict().text)
            printed = command("predict", POST["text"], "--data-dir", tmp_path, "--top", 99)
            assert expected[1].id in printed and expected[0].id not in printed
    finally:
        runner.stop()


@pytest.mark.parametrize("generator", ["topics", "readers"])
def test_simulate_writes_a_seeded_stream_and_its_truth(generator, tmp_path):
    arguments = "simulate", "--generator", generator, "--users", 10, "--truth", tmp_path / "truth"
    lines = command(*arguments)
    assert lines == command(*arguments) != command(*arguments, "--seed", 1)
    events = list(map(json.loads, lines.splitlines()))
    assert {event["type"] for event in events} == {"follow", "post", "repost"}
    assert events == sorted(events, key=lambda event: event["time"])
    assert json.loads((tmp_path / "truth").read_text())
