"""One contract for both stores."""

import threading

import pytest

from ripplerank.errors import FencedError, StateLostError, UnavailableError
from ripplerank.store import MAIL_KEPT
from ripplerank.store.redis import RedisStore
from ripplerank.store.sqlite import SqliteStore


@pytest.fixture(params=["sqlite", "redis"])
def store(request, tmp_path):
    if request.param == "sqlite":
        return SqliteStore(tmp_path)
    return RedisStore(request.getfixturevalue("start_redis")().url)


def test_commits_put_and_delete(store):
    lease = store.acquire("a", 10**15)
    store.commit(lease, {"x": b"\0\xff", "y": b"1"})
    store.commit(lease, {"z": b""}, ["y", "absent"])
    assert store.read_all("a") == {"x": b"\0\xff", "z": b""}
    assert store.read("a", ["y", "x"]) == [None, b"\0\xff"]
    assert store.read_all("b") == {}


def test_only_the_latest_writer_writes(store):
    first = store.acquire("a", 10**15)
    store.commit(first, {"x": b"1"})
    second = store.acquire("a", 10**15 + 1)
    with pytest.raises(FencedError):
        store.commit(first, {"y": b"2"}, ["x"])
    with pytest.raises(FencedError):
        store.acquire("a", 10**15 + 1)
    store.commit(second, {})
    assert (store.read_all("a"), store.holder("a")) == ({"x": b"1"}, second.token)


def test_a_writer_notices_lost_and_older_state(store):
    lease = store.acquire("a", 5)
    lease.commits += 1  # as if its last commit had been rolled back
    with pytest.raises(StateLostError):
        store.commit(lease, {"x": b"1"})
    lease = store.acquire("a", 6)
    store.drop("a")
    with pytest.raises(StateLostError):
        store.commit(lease, {"x": b"1"})
    assert store.read_all("a") == {}


def test_an_offer_never_goes_back(store):
    for version in (2, 10, 9):
        store.offer("c", version, {"v": b"%d" % version})
    assert (store.read("c", ["v"]), store.holder("c")) == ([b"10"], 10)


def test_readers_never_see_half_a_commit(store):
    lease = store.acquire("a", 1)
    writer = threading.Thread(
        target=lambda: [store.commit(lease, dict.fromkeys("xy", b"%d" % n)) for n in range(200)]
    )
    writer.start()
    while writer.is_alive():
        assert len(set(store.read("a", ["x", "y"]))) == 1
    assert store.read("a", ["x"]) == [b"199"]


def test_an_outage_names_the_server_and_not_the_password(start_redis):
    server = start_redis(secure=True)
    store = RedisStore(server.url)
    server.kill()
    with pytest.raises(UnavailableError, match=r"Redis at 127\.0\.0\.1") as failure:
        store.read("a", ["x"])
    assert "s3cret" not in str(failure.value)


def test_a_message_is_received_once_and_a_full_box_drops_the_oldest(store):
    for number in range(MAIL_KEPT + 1):
        store.send("box", b"%d" % number)
    assert store.receive("other") is None
    assert [int(store.receive("box")) for _ in range(MAIL_KEPT)] == list(range(1, MAIL_KEPT + 1))
    assert store.receive("box", 0.01) is None
    threading.Timer(0.05, store.send, ["box", b"late"]).start()
    assert store.receive("box", 30) == b"late"
