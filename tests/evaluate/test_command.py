"""`ripplerank evaluate`, on streams whose answers are known."""

import json
import re

import numpy as np
import pytest

from ripplerank.evaluate.tasks.gaming import ATTACKS, plant
from ripplerank.evaluate.timeline import Timeline
from ripplerank.library import batches_of
from ripplerank.models.loading import load_stream
from tests.streams import DATA, START, jsonl, needs_data, post, repost
from tests.support.commands import command, refusal

HOUR = 3600
FIRST = START // HOUR * HOUR


def tables(*arguments):
    """By title, then by a row's first cell, then by column."""
    tasks = json.loads(command("evaluate", *arguments, "--json"))["tasks"].values()
    return {
        table["title"]: {
            row[0]: dict(zip(table["columns"], row, strict=True)) for row in table["rows"]
        }
        for task in tasks
        for table in task["tables"] + task["details"]
    }


@pytest.fixture
def file_of(tmp_path):
    def write(events, name="events.jsonl"):
        (tmp_path / name).write_bytes(jsonl(events))
        return tmp_path / name

    return write


def steady(hours=30, authors=12):
    """Each hour, author n posts once and n + 5 fans of their own repost that."""
    for hour in range(hours):
        for n in range(authors):
            time, id = FIRST + hour * HOUR + n, f"{hour}-{n}"
            yield post(id, f"a{n}", [f"#t{n}"], time)
            for fan in range(n + 5):
                yield repost(f"{id}-{fan}", f"f{n}-{fan}", f"a{n}", [f"#t{n}"], time + 60, of=id)


@pytest.mark.parametrize("second", [0, HOUR - 1])
def test_a_stream_that_never_repeats_is_foreseen_by_hindsight_alone(file_of, second):
    events = [
        repost(f"{hour}-{n}", f"fan{hour}-{n}", f"a{hour}", [f"#t{hour}"], time)
        for hour in range(12)
        for n, time in enumerate([FIRST + hour * HOUR + second] * (6 + hour))
    ]
    found = tables(file_of(events), "--task", "rankings", "--top", 100)["Next-step coverage"]
    assert len(found) == 12
    for scorer, row in found.items():
        assert list(row.values())[1:] == [scorer == "hindsight"] * 4, scorer


def test_a_steady_stream_gives_the_figures_worked_out_by_hand(file_of):
    found = tables(file_of(steady()), "--task", "rankings", "--top", 2)
    share = pytest.approx((16 + 15) / sum(range(5, 17)), abs=1e-6)
    for scorer in ("hindsight", "forecast", "t-count", "t-ratio", "count", "distinct", "guarded"):
        for title in ("Next-step coverage", "Next-step coverage, pooled"):
            row = found[title][scorer]
            assert (row["authors"], row["items"]) == (share, share), scorer
    assert found["Next-step coverage"]["hindsight"]["reposters"] == pytest.approx(2 / 126, abs=1e-6)
    assert found["Turnover"]["t-count"]["authors 1d"] == 1
    assert found["Overlap of inc and t-mdu"][5]["authors"] == 1
    assert found["Rank correlation: items"]["t-count"]["count"] == 1


def test_posts_as_items_and_one_language(file_of):
    events = [one | {"items": [], "lang": "ja"} for one in steady(6)]
    events += [repost(f"e{n}", f"en{n}", time=FIRST + 20 * n, lang="en") for n in range(900)]
    found = tables(file_of(events), "--items", "post", "--languages", "ja", "--top", 2)
    row = found["Next-step coverage"]["t-count"]
    assert (row["authors"], row["items"]) == (pytest.approx(31 / 126, abs=1e-6), 0)
    assert found["Gaming: authors"]["guarded"]["ring of 2"] == 13


def test_an_update_of_one_repost_redoes_a_few_walks(file_of):
    events = [repost(n, f"fan{n}", f"a{n % 9}", time=FIRST + 20 * n) for n in range(1100)]
    found = tables(file_of(events), "--task", "rankings")["Walks redone"]
    assert list(found) == pytest.approx(range(130, 1130, 100), abs=1)
    assert all(0.5 < walks * row["share"] < 8 for walks, row in found.items())


def test_turnover_is_over_the_stated_lag(file_of):
    """A new leader every six hours, who overtakes the last at once."""
    events = [
        repost(f"{hour}-{n}", f"fan{n}", f"a{hour // 6}", time=FIRST + hour * HOUR)
        for hour in range(18)
        for n in range(3 * 8 ** (hour // 6))
    ]
    found = tables(file_of(events), "--task", "rankings", "--top", 1)["Turnover"]["count"]
    assert (found["authors 1h"], found["authors 1d"]) == (pytest.approx(14 / 16), None)


@pytest.mark.parametrize("accounts", ATTACKS.values())
def test_an_attack_is_as_described(accounts):
    honest = Timeline.of(load_stream(batches_of(steady(2))))
    start = int(honest.time[0])
    both = plant(honest, accounts, 2000, start, start + 10**9)
    ours = both.user >= honest.users
    assert (np.diff(both.time) >= 0).all() and np.count_nonzero(~ours) == len(honest.time)
    user, author = (column[ours & (both.author >= 0)] for column in (both.user, both.author))
    assert (len(user), len(set(user))) == (2000, accounts)
    assert (user != author).all() and author.min() >= honest.users
    assert set(author) <= set(user) if accounts > 1 else set(author).isdisjoint(user)


def test_a_pair_tops_inc_and_not_guarded(file_of):
    found = tables(file_of(steady()), "--task", "gaming")["Gaming: authors"]
    pair = {scorer: row["ring of 2"] for scorer, row in found.items()}
    assert (pair["t-count"], pair["inc"], pair["guarded"]) == (1, 1, 13)
    assert (pair["distinct"], pair["mastodon"], found["distinct"]["ring of 50"]) == (13, None, 1)


def test_the_report_stands_alone_and_the_summary_fits_a_terminal(file_of, tmp_path):
    events, report = file_of(steady(5), "<script>.jsonl"), tmp_path / "report.html"
    printed = command("evaluate", events, "--report", report)
    assert printed == command("evaluate", events)
    assert re.search(r"^  forecast( +\d\.\d+){4} *$", printed, re.MULTILINE)
    page = report.read_text()
    assert page.count("<svg") == 8 and "Rank correlation: items" in page
    assert "&lt;script&gt;.jsonl" in page
    assert not re.search(r"""<script|<link|<img|@import|(href=["']|url\()(?!#)""", page)


@pytest.mark.parametrize(
    ("events", "flags", "cause"),
    [
        ([], [], "none of the 0 events"),
        ([post(1)], [], "there is no repost"),
        ([repost(1, "bo", items=[])], [], "--items hashtag,link,post"),
        ([repost(1, "bo")], [], "shorter --half-life"),
        ([repost(1, "bo")], ["--top", 101], "top: Expected `int` <= 100"),
        ([repost(1, "bo")], ["--period", "1d"], "is for --task retweet-order"),
        ([repost(1, "bo")], ["--report", "nowhere/r.html"], "no folder nowhere"),
    ],
)
def test_what_cannot_be_evaluated_is_refused_with_the_cause(file_of, events, flags, cause):
    assert cause in refusal("evaluate", file_of(events), *flags)


@needs_data
def test_on_a_real_stream_the_forecast_leads_and_inc_tracks_t_mdu():
    found = tables(DATA / "streams" / "conference.jsonl.gz", "--task", "rankings")
    coverage = found["Next-step coverage"]
    ours, _ = coverage.pop("forecast"), coverage.pop("hindsight")
    assert ours["authors"] >= 1.15 * coverage["inc"]["authors"]
    for role in ("authors", "items", "reposters"):
        assert ours[role] >= max(row[role] for row in coverage.values()) - 0.01
        assert found["Overlap of inc and t-mdu"][20][role] >= 0.9
