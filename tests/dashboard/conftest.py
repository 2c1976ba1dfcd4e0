from contextlib import closing

import pytest

import ripplerank
from ripplerank.models.published import publish
from ripplerank.store.sqlite import SqliteDecisions, SqliteStore
from tests.models.planted_camps import camps
from tests.streams import START, jsonl, post, repost
from tests.support.processes import Service, eventually

HOUR = 3600
BEGAN = START - START % HOUR
NOW = BEGAN + 5 * HOUR + 60
CAMPS = camps(users=60, count=2)
HOSTILE = [
    '<img src=x onerror="document.title=1">',
    "=cmd|'/c calc'!A1",
    "a/b?c#d&e=%2F \u202egnp.exe",
    "</title></svg><script>document.title=1</script>",
    "W" * 200,
]


def wave(author, fans, time, items, first=0):
    id = f"{author[:20]}-{time}"
    spread = [
        repost(f"{id}-{n}", f"fan{n}", author, items, time + 1, of=id)
        for n in range(first, first + fans)
    ]
    return [post(id, author, items, time, text=f"{author} says hello"), *spread]


def story():
    """Six hours in which `early` leads at first, and `late` overtakes everyone in the last."""
    events = []
    for hour in range(5):
        events += wave("early", 8, BEGAN + hour * HOUR, ["#old"])
        events += wave("steady", 4, BEGAN + hour * HOUR, ["#twin", "#twin2"], 20 + 4 * hour)
        events += wave("late", 1, BEGAN + hour * HOUR, ["https://example.org/a?b=1"], hour)
    events += wave("late", 120, NOW - 10, ["#new"])
    events += [repost(f"ring{n}", "pal", "ringer", ["spam"], NOW - 10) for n in range(12)]
    for name in HOSTILE:
        events += wave(name, 2, NOW - 10, [name], 50)
        events.append(repost(f"by {name[:20]}", name, "early", ["#old"], NOW - 10))
    return events


def told(service, events, token=None):
    """Send events, and wait until the lists and the history have them."""
    service.http.headers.update({"authorization": f"Bearer {token}"} if token else {})
    read = eventually(service.board)["counts"]["read"]
    assert service.post(jsonl(events))["accepted"] == len(events)
    service.settled(read + len(events))
    eventually(lambda: not service.board()["history_pending"])
    return service


@pytest.fixture(scope="package")
def shared(tmp_path_factory):
    """A service that tests only read from."""
    folder = tmp_path_factory.mktemp("shared")
    options = ["--data-dir", folder / "data", "--cors-origins", "http://wall.example"]
    with Service(["serve", "--public-read", *options], folder / "serve.log") as service:
        yield told(service, story())


@pytest.fixture(scope="package")
def fits():
    small = {"topics": 4, "sweeps": 10, "min_user_posts": 5}
    return [ripplerank.fit(name, CAMPS, **small) for name in ("communities", "topics")]


@pytest.fixture
def fitted(serve, fits, tmp_path):
    """A service with fits published."""
    service = told(serve(), CAMPS)
    with closing(SqliteStore(tmp_path / "data")) as store:
        for fit in fits:
            publish(fit, store, SqliteDecisions(store))
    eventually(lambda: bool(service.get("/v1/communities")["communities"]))
    return service
