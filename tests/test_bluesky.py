import socket
import threading

import pytest

import ripplerank
from ripplerank.errors import InputError
from ripplerank.events.batch import Batch
from ripplerank_workers import bluesky
from tests.jetstream import LIKE, POST, REPOST, Jetstream, about, commit, post, repost, uri
from tests.streams import by_id

pytestmark = pytest.mark.timeout(60)
both = pytest.mark.parametrize("version", [1, 2])

START = 1_700_000_000_000_000
POSTS = [post(f"u{n % 7}", n, START + n * 2_000_000) for n in range(100)]
IDS = [uri(f"u{n % 7}", n) for n in range(100)]


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(bluesky, "FIRST_WAIT", 0.01)
    monkeypatch.setattr(bluesky, "BATCH_SECONDS", 0.03)


def read_until(url, last, cursor=None):
    stop, batches = threading.Event(), []
    for batch, cursor_after in bluesky.follow(url, cursor, stop):
        batches.append(batch)
        cursor = cursor_after
        if last in batch.events["id"].to_pylist():
            stop.set()
    return Batch.join(batches), cursor


def ids(batch):
    return list(dict.fromkeys(batch.events["id"].to_pylist()))


@both
def test_a_live_stream_is_scored(version):
    events = [
        repost("bo", 1, START, uri("ann", 1)),
        commit("bo", 2, START + 1, LIKE, {"subject": {"uri": uri("ann", 1)}}),
        commit("eve", 1, START + 2, POST),
        post("ann", 1, START + 3),
        about("ann", START + 4, "identity", handle="ann.example"),
        repost("cy", 1, START + 5, uri("ann", 1)),
    ]
    with Jetstream(events) as server:
        batch, _ = read_until(server.url(version), uri("cy", 1, REPOST))
    assert server.requests[0]["collections" if version == 2 else "wantedCollections"] == [
        POST,
        REPOST,
    ]
    assert "has no record" in batch.refused[0].reason
    assert not batch.ignored
    [top] = ripplerank.score([batch], model="t-count").viral_users
    assert (top["name"], top["score"]) == ("ann.example", 2)


@both
def test_cuts_and_outages_lose_nothing_and_the_overlap_is_harmless(version):
    events = [post("ann", 1, START)]
    events += [repost(f"u{n}", n, START + n * 10**6, uri("ann", 1)) for n in range(1, 100)]
    with Jetstream(events, drop_after=17, outage=2) as server:
        batch, _ = read_until(server.url(version), uri("u99", 99, REPOST))
    assert len(ids(batch)) == 100 < len(batch.events)
    assert by_id(ripplerank.score([batch])) == by_id(ripplerank.score(events))


@both
def test_a_stored_cursor_resumes(version):
    with Jetstream(POSTS[:50]) as server:
        _, cursor = read_until(server.url(version), IDS[49])
        server.events += POSTS[50:]
        server.tip = 101
        batch, _ = read_until(server.url(version), IDS[99], cursor)
    assert ids(batch) == IDS[49 if version == 2 else 47 :]


def test_another_server_is_asked_by_time():
    with Jetstream(POSTS[20:50]) as one, Jetstream(POSTS) as other:
        _, cursor = read_until(one.url(), IDS[49])
        assert ids(read_until(other.url(), IDS[99], cursor)[0]) == IDS[47:]


@both
def test_a_cursor_that_is_too_old_goes_on_from_the_oldest_event(version, caplog):
    with Jetstream(POSTS[:10]) as server:
        _, cursor = read_until(server.url(version), IDS[9])
        server.events, server.floor, server.tip = POSTS, 81, 101
        batch, _ = read_until(server.url(version), IDS[99], cursor)
    assert ids(batch) == IDS[80:]
    assert "no longer has the events from 2023-11-14T22:13:38Z to" in caplog.text


def test_waits_double_up_to_a_limit(monkeypatch, caplog):
    monkeypatch.setattr(bluesky, "LONGEST_WAIT", 0.04)
    with Jetstream(POSTS, outage=4) as server:
        read_until(server.url(), IDS[99])
    waits = [record.args[1] for record in caplog.records if "trying again" in record.msg]
    assert waits == [0.01, 0.02, 0.04, 0.04]


def test_a_silent_connection_is_replaced(monkeypatch):
    monkeypatch.setattr(bluesky, "SILENT_SECONDS", 0.05)
    with Jetstream(POSTS[:1]) as server:
        stream = bluesky.follow(server.url(), None, threading.Event())
        assert ids(next(stream)[0]) == ids(next(stream)[0]) == IDS[:1]
        stream.close()
    assert len(server.requests) == 2


def test_it_stops_while_a_server_keeps_it_waiting(caplog):
    stop = threading.Event()
    with socket.create_server(("127.0.0.1", 0)) as mute:
        threading.Timer(0.1, stop.set).start()
        assert not list(bluesky.follow(f"ws://127.0.0.1:{mute.getsockname()[1]}", None, stop))
    assert "trying again" not in caplog.text  # it did not sit out the handshake's time limit


def test_a_wrong_address_is_an_error():
    with Jetstream() as server:
        for url, cause in [
            (server.url() + "x", "HTTP 404"),
            (server.url().replace("ws:", "ftp:"), "address cannot be used"),
        ]:
            with pytest.raises(InputError, match=cause):
                next(bluesky.follow(url, None, threading.Event()))
