"""Inputs that have broken similar tools, from the file to the lists. Tables have their own."""

import csv
import io
import json
from random import Random

import pytest
from click.testing import CliRunner

import ripplerank
from ripplerank_cli.main import cli
from tests import jetstream
from tests.events.samples import MICROS
from tests.streams import START, assert_same, by_id, jsonl, post, random_stream, repost

STREAM = random_stream(Random(0), 400, 3600)
YEAR = 365 * 86_400


@pytest.fixture
def score(tmp_path):
    def score(events, *options):
        (path := tmp_path / "events").write_bytes(jsonl(events))
        result = CliRunner().invoke(cli, ["score", str(path), "--top", "99", *options])
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout) if "--json" in options else result

    return score


def ids(report, name):
    return {row["id"] for row in report[name]}


@pytest.mark.parametrize(("shift", "count"), [(YEAR, "waiting"), (-2 * YEAR, "outside_window")])
def test_one_event_from_another_year_moves_nothing(score, shift, count):
    clean, found = (
        score(STREAM, "--json"),
        score([*STREAM, repost("x", "bo", time=START + shift)], "--json"),
    )
    assert_same(by_id(found), by_id(clean))
    assert found["counts"][count] == clean["counts"][count] + 1


def test_order_and_overlap_do_not_matter(score):
    for events in (STREAM[::-1], Random(1).sample(STREAM, 400), STREAM + STREAM[100:300]):
        assert_same(by_id(score(events, "--json")), by_id(score(STREAM, "--json")))


def test_large_ids_stay_apart(score):
    events = [repost(n, 2**53 + n) for n in range(2)]
    users = {"9007199254740992", "9007199254740993"}
    assert ids(score(events, "--json", "--model", "t-count"), "susceptible_users") == users
    for options in (["--csv"], []):
        assert all(user in score(events, "--model", "t-count", *options).stdout for user in users)


def test_spellings_are_one_item_and_marks_are_not_lost(score):
    apart = ["#schön", "#schon", "#ข้าว", "#ข่าว", "#दिल", "#दील"]
    tags = ["#Art", "#ART", "＃ａｒｔ", *apart]
    events = [repost(n, "bo", items=None, text=f"see {tag}!") for n, tag in enumerate(tags)]
    assert ids(score(events, "--json", "--model", "t-count"), "viral_items") == {"#art", *apart}


def test_excluded_accounts_leave_no_trace():
    ring = [repost(f"r{n}", f"bot{n}", "u1", ["#push"], START + n) for n in range(100)]
    board = ripplerank.Board()
    board.update(ring + STREAM)
    assert "#push" in by_id(board.top(99))["viral_items"]
    board.exclude(users=[one["user"] for one in ring])
    assert_same(by_id(board.top(99)), by_id(ripplerank.score(STREAM, top=99)))


def test_a_bluesky_repost_is_unresolved_until_its_post_comes(score):
    events = [jetstream.repost("bo", 2, MICROS, jetstream.uri("ann", 1))]
    assert score(events, "--json")["counts"]["unresolved"] == 1
    events += [jetstream.commit("eve", 1, MICROS, jetstream.POST), jetstream.post("ann", 1, MICROS)]
    report = score(events, "--json", "--model", "t-count")
    assert ids(report, "viral_items") == {"#art"}
    assert report["refused"][0]["reason"] == "a create in app.bsky.feed.post has no record"


def test_names_stay_text_in_a_spreadsheet(score):
    output = score([repost(1, "=1+1", "<script>")], "--csv", "--model", "t-count").stdout
    assert {row["name"] for row in csv.DictReader(io.StringIO(output))} >= {"'=1+1", "<script>"}


@pytest.mark.parametrize(
    ("events", "why"), [([], "no events have been read"), ([post(1)], "1 were original posts")]
)
def test_empty_lists_are_explained(score, events, why):
    assert why in score(events).stderr
