"""Published communities and realms, joined to the live scores over REST."""

import threading
from collections import Counter

import pytest
from fastapi.testclient import TestClient

import ripplerank
from ripplerank.fits import ARRAYS, fit_space
from ripplerank.models.published import publish
from ripplerank.parameters import Parameters
from ripplerank_api.access import Access
from ripplerank_api.app import create_app
from ripplerank_api.context import Context
from ripplerank_api.reader import Reader
from ripplerank_workers.embedded import Runner
from tests.models.planted_camps import camps
from tests.streams import START, jsonl, repost
from tests.support.processes import eventually

CAMPS = camps(users=60, count=2)
SIDES = {f"u{user}": ("left", "right")[user % 2] for user in range(60)}
# Strangers to the fit, who fill the overall top 1,000 of every list.
CROWD = [(f"x{n}", f"star{n}", f"#noise{n}") for n in range(1100) for _ in range(12)]
MARKED = [(f"u{user}", "u1", "#mostlyleft") for user in (0, 2, 2, 4, 3)]
MARKED += [("x0", "u1", "#mostlyleft"), ("u1", "u0", "#right"), ("u3", "u0", "#right")]
MARKED += [("u0", "u2", "#even"), ("u1", "u2", "#even")]
RING = [("u5", "shill", "#ring")] * 12
EVENTS = CAMPS + [
    repost(len(CAMPS) + n, user, author, [item], START + len(CAMPS))
    for n, (user, author, item) in enumerate(CROWD + MARKED + RING)
]


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    path = tmp_path_factory.mktemp("labels") / "labels.csv"
    path.write_text("user,label\n" + "".join(f"{user},{side}\n" for user, side in SIDES.items()))
    return ripplerank.fit("communities", CAMPS, labels=str(path), topics=4, sweeps=10)


@pytest.fixture
def service(tmp_path, request):
    runner = Runner(tmp_path, {}, Parameters(half_life=None))
    runner.start()
    request.addfinalizer(runner.stop)
    context = Context(Reader(runner.store), Access(), runner, threading.Event())
    with TestClient(create_app(context), "http://localhost:8000") as http:
        http.post("/v1/events", content=jsonl(EVENTS)).raise_for_status()
        eventually(lambda: "shill" in http.get("/v1/top/suspicious?k=1000").text)
        yield http, lambda fitted: publish(fitted, runner.store, runner.decisions), runner.store


@pytest.fixture
def http(service, labelled):
    http, publish, _ = service
    publish(labelled)
    eventually(lambda: bool(http.get("/v1/communities").json()["communities"]))
    return http


def top(http, ranking, **query):
    query = {"k": 1000, "model": "t-count"} | query
    return http.get(f"/v1/top/{ranking}", params=query).json()


def ids(http, ranking, **query):
    return [row["id"] for row in top(http, ranking, **query)["results"]]


def test_members_are_ranked_though_none_is_in_the_overall_top(http):
    counts = Counter(event["user"] for event in EVENTS if event["type"] == "repost")
    assert not {user for user in SIDES if user != "u5"} & set(ids(http, "susceptible-users"))
    for side in ("left", "right"):
        wanted = sorted((-counts[user], user) for user in SIDES if SIDES[user] == side)
        found = top(http, "susceptible-users", community=side)
        assert [(-row["score"], row["id"]) for row in found["results"]] == wanted
        assert [row["rank"] for row in found["results"]] == list(range(1, 31))
        paged = ids(http, "susceptible-users", community=side, k=5, offset=5)
        assert paged == [user for _, user in wanted[5:10]]
    assert [id for id in ids(http, "viral-users", community="left") if id in SIDES] == ["u0", "u2"]


def test_items_go_to_the_community_that_leads_them(http):
    marked = {"#mostlyleft", "#right", "#even", "#noise0"}
    for side, led in {"left": {"#mostlyleft", "#even"}, "right": {"#right", "#even"}}.items():
        assert marked & set(ids(http, "viral-items", community=side)) == led
    assert "#mostlyleft" in ids(http, "rising", community="left")
    assert "#mostlyleft" not in ids(http, "rising", community="right")
    assert ids(http, "suspicious", community="right") == ["shill"]
    assert "nothing from community left" in top(http, "suspicious", community="left")["note"]


def test_spread_divides_between_communities(http):
    for path in ("items/%23MostlyLeft", "users/u1"):
        shares = http.get(f"/v1/{path}").json()["spread_by_community"]
        found = [(one["community"], one["weight"], one["accounts"]) for one in shares]
        assert found == [("left", 4, 3), ("right", 1, 1), (None, 1, 1)]
        assert [one["share"] for one in shares] == pytest.approx([4 / 6, 1 / 6, 1 / 6])


def test_answers_follow_what_is_published(service, labelled):
    http, publish, store = service

    def user():
        return http.get("/v1/users/u1").json()

    assert http.get("/v1/communities").json() == {"fitted_at": None, "communities": []}
    assert (user()["community"], user()["interests"], user()["spread_by_community"]) == (
        None,
        [],
        [],
    )
    assert "no fit of 'communities'" in top(http, "viral-users", community="left")["detail"]

    publish(labelled)
    eventually(lambda: bool(user()["community"]))
    assert user()["community"] == {"name": "right", "confidence": 1, "placed_by": "label"}
    assert [[*one.values()] for one in user()["interests"]] == labelled.about_user("u1")[1].rows
    assert http.get("/v1/users/x1").json()["community"] is None

    publish(realms := ripplerank.fit("realms", CAMPS, topics=4, sweeps=10))
    own = realms.about_user("u1")[1].rows
    eventually(lambda: [[*one.values()] for one in user()["interests"]] == own)

    publish(ripplerank.fit("communities", CAMPS, topics=4, sweeps=10))
    eventually(lambda: user()["spread_by_community"][0]["community"] == "1")
    assert "there are: 1, 2" in top(http, "viral-users", community="left")["detail"]

    space = fit_space("communities")
    store.offer(space, store.holder(space) + 1, {ARRAYS: b"damaged"})
    eventually(lambda: user()["community"] is None)
    assert user()["roles"]
    assert "damaged" in top(http, "viral-users", community="1")["detail"]


def test_the_excluded_and_the_erased_leave_their_community(http):
    http.put("/v1/exclusions/users/u2")
    http.post("/v1/events", content=jsonl([{"type": "erase", "user": "u4", "time": START + 9999}]))
    eventually(lambda: len(ids(http, "susceptible-users", community="left")) == 28)
    assert not {"u2", "u4"} & set(ids(http, "susceptible-users", community="left"))
    assert http.get("/v1/items/%23mostlyleft").json()["spread_by_community"][0]["accounts"] == 1


def test_what_cannot_be_filtered_is_refused(http):
    assert "not kept by community" in top(http, "viral-users", community="left", at=START)["detail"]
    assert http.get("/v1/live?community=middle").status_code == 400
