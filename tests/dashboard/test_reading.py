"""The routes that dashboards read, on a running service."""

import csv
import json
import math
import re
from pathlib import Path
from urllib.parse import quote
from xml.etree import ElementTree

import pytest

from ripplerank import score
from tests.dashboard.conftest import BEGAN, HOSTILE, HOUR, NOW, story, told, wave
from tests.support.processes import eventually

GRAFANA = json.loads((Path(__file__).parents[2] / "deploy" / "grafana.json").read_text())


def ids(top):
    return [row["id"] for row in top["results"]]


def messages(response):
    fields = {}
    for line in response.iter_lines():
        if line:
            fields.update([line.split(": ", 1)])
        elif "data" in fields:
            yield fields | {"data": json.loads(fields["data"])}
            fields = {}


def test_lists_of_the_past_and_change_of_rank(shared):
    assert len(shared.get("/v1/history")["times"]) == 5
    then = shared.get("/v1/top/viral-users", at=BEGAN + 5 * HOUR)
    expected = score(story(), at=BEGAN + 5 * HOUR - 1).viral_users
    assert ids(then) == [row["id"] for row in expected]
    now = shared.get("/v1/top/viral-users", trend=True)
    first = now["results"][0]
    assert (first["id"], first["change"], now["compared_with"]) == ("late", 2, then["as_of"])
    assert first["trend"][-1] == pytest.approx(expected[2]["score"], rel=1e-5)
    assert all(row["change"] is None for row in now["results"] if row["id"] in HOSTILE)
    assert shared.get("/v1/users/late")["history"]["roles"]["author"]["rank"][-1] == 3
    assert "it begins at" in shared.http.get("/v1/top/rising?at=2001-01-01").json()["detail"]


def test_kinds_groups_and_why_a_list_is_empty(shared):
    assert ids(shared.get("/v1/top/viral-items", kind="link")) == ["https://example.org/a?b=1"]
    assert {"#twin", "#twin2"} <= set(ids(shared.get("/v1/top/viral-items")))

    def grouped():
        rows = shared.get("/v1/top/viral-items", group=True, kind="hashtag")["results"]
        return {row["id"]: [one["id"] for one in row.get("grouped", [])] for row in rows}

    eventually(lambda: grouped() == {"#new": [], "#old": [], "#twin": ["#twin2"]})
    assert "no item of the kind post" in shared.get("/v1/top/viral-items", kind="post")["note"]


@pytest.mark.parametrize("name", HOSTILE)
def test_any_name_can_be_found_explained_and_exported(shared, name):
    assert name in [one["id"] for one in shared.get("/v1/search", q=name[:9].upper())["users"]]
    path = f"/v1/users/{quote(name, safe='')}"
    found = shared.get(path)
    standing = found["roles"]["author"]["models"]["guarded"]
    assert math.prod(standing["factors"].values()) == pytest.approx(standing["score"])
    assert found["examples"][0]["text"].startswith(name[:9])
    graph = ElementTree.fromstring(shared.http.get(path, params={"format": "graphml"}).content)
    assert [len(graph.findall(f".//{{*}}{tag}")) for tag in ("node", "edge")] == [4, 3]


def test_csv_holds_no_formula(shared):
    rows = csv.DictReader(shared.http.get("/v1/top/viral-users?format=csv").text.splitlines())
    assert f"'{HOSTILE[1]}" in [row["name"] for row in rows]


def test_only_listed_origins_may_read_and_none_may_write(shared):
    def preflight(origin, method):
        asked = {"origin": origin, "access-control-request-method": method}
        return shared.http.options("/v1/events", headers=asked).is_success

    assert preflight("http://wall.example", "GET")
    assert not preflight("http://wall.example", "POST")
    assert not preflight("http://other.example", "GET")


def test_etags_paging_and_resuming_while_the_lists_change(serve):
    service, path = told(serve(), story()), "/v1/top/susceptible-users"
    whole, tag = service.get(path, k=100), {"if-none-match": service.http.get(path).headers["etag"]}
    assert service.http.get(path, headers=tag).status_code == 304
    with service.http.stream("GET", "/v1/live?list=viral-users&k=1") as response:
        first = next(one for one in messages(response) if one["event"] == "top")
    assert ids(first["data"]["viral_users"]) == ["late"]
    with service.http.stream("GET", "/v1/live", headers={"last-event-id": first["id"]}) as response:
        coming = messages(response)
        assert [next(coming)["event"] for _ in range(2)] == ["status"] * 2, "nothing is sent twice"
        told(service, wave("newer", 300, NOW, ["#a", "#b"], 60))
        news = next(one for one in coming if one["event"] == "top")
    assert ids(news["data"]["viral_users"])[0] == "newer"

    assert service.http.get(path, headers=tag).status_code == 200
    pages = [service.get(path, k=50, offset=at, version=whole["version"]) for at in (0, 50)]
    assert ids(pages[0]) + ids(pages[1]) == ids(whole) != ids(service.get(path, k=100))
    assert service.http.get(path, params={"version": 1}).status_code == 410

    with service.http.stream("GET", "/v1/live") as response:
        assert service.stop() == 0
        response.read()  # it was ended, not cut


def test_questions_history_and_signals_on_kafka_and_redis(stack):
    stack.worker()
    api = told(stack.api(), story())
    assert api.get("/v1/items/%23NEW")["roles"]["item"]["accounts"] == 120
    assert ids(api.get("/v1/top/viral-users", at=BEGAN + HOUR))[0] == "steady"

    def on_the_topic():
        tops = stack.compacted("top")
        for name, first in {"rising": "#new", "suspicious": "pal"}.items():
            assert ids(tops.get(f"main/{name}", {"results": []}))[:1] == [first]
        return True

    eventually(on_the_topic)


def test_the_grafana_dashboard_asks_only_for_what_exists(shared):
    targets = [target for panel in GRAFANA["panels"] for target in panel["targets"]]
    offered = set(re.findall(r"^ripplerank_\w+", shared.http.get("/metrics").text, re.MULTILINE))
    used = {name for one in targets for name in re.findall(r"ripplerank_\w+", one.get("expr", ""))}
    assert used and used <= offered
    chosen = {
        one["name"]: one.get("current", {}).get("value") for one in GRAFANA["templating"]["list"]
    }
    lists = [target for target in targets if "url" in target]
    assert len(lists) == 5
    for target in lists:
        url = re.sub(r"\$\{(\w+)\}", lambda name: chosen[name[1]], target["url"])
        rows = shared.http.get(url.replace(chosen["api"], "")).json()[target["root_selector"]]
        assert {column["selector"] for column in target["columns"]} <= rows[0].keys()
