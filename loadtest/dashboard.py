"""What a dashboard waits for, on the thesis month with nothing expired.

Usage: python -m loadtest.dashboard [URL of a service that already holds it]
"""

import asyncio
import itertools
import json
import resource
import socket
import statistics
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from urllib.parse import quote

import httpx

from loadtest.cases import Case
from tests.streams import jsonl, repost
from tests.support.processes import Service, eventually

CLIENTS, ROUNDS = 1000, 5

_ids = (f"load-{number}" for number in itertools.count(time.time_ns()))


def spread(seconds):
    return {
        "median ms": round(1000 * statistics.median(seconds)),
        "most": round(1000 * max(seconds)),
    }


def board_of(http):
    return http.get("/v1/status").json()["boards"][0]


def send(http, count):
    clock = int(datetime.fromisoformat(board_of(http)["as_of"]).timestamp())
    events = [repost(next(_ids), f"fan{n}", "load", ["#load"], clock) for n in range(count)]
    http.post("/v1/events", content=jsonl(events)).raise_for_status()


@contextmanager
def ingesting(http):
    """1,000 reposts a second."""
    stop = threading.Event()

    def keep_sending():
        while not stop.wait(0.2):
            send(http, 200)

    (sender := threading.Thread(target=keep_sending)).start()
    yield
    stop.set()
    sender.join()


def entity_pages(http, model):
    """The largest author, item and reposter, and lesser ones. No answer comes from a cache."""
    seconds = []
    for name in ("viral-users", "viral-items", "susceptible-users"):
        rows = http.get(f"/v1/top/{name}?k=1000&model=t-count").json()["results"]
        for place in (0, 1, 2, 9, 99, 999):
            path = f"/v1/{'items' if 'items' in name else 'users'}/{quote(rows[place]['id'], '')}"
            time.sleep(0.23)
            began = time.perf_counter()
            found = http.get(path, params={"model": model}).json()
            seconds.append(time.perf_counter() - began)
            assert found["roles"] and found["spread"]
    return spread(seconds)


async def streams(http, stalled):
    """From a POST to the last client's having the lists that show it."""
    address, arrivals = (http.base_url.host, http.base_url.port), [[] for _ in range(CLIENTS)]
    request = "GET /v1/live?{} HTTP/1.0\r\nHost: localhost\r\n\r\n"

    async def listen(seen):
        reader, writer = await asyncio.open_connection(*address)
        writer.write(request.format("k=10").encode())
        try:
            while line := await reader.readline():
                seen += [time.perf_counter()] * (line == b"event: top\n")
        finally:
            writer.close()

    async def all_have_heard_since(moment):
        async with asyncio.timeout(60):
            while not all(seen and seen[-1] > moment for seen in arrivals):
                await asyncio.sleep(0.02)
        return max(next(at for at in seen if at > moment) for seen in arrivals) - moment

    with ExitStack() as sockets:
        for _ in range(stalled):  # each asks for 500 kB an event, and reads none of it
            slow = sockets.enter_context(socket.socket())
            slow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
            slow.connect(address)
            slow.sendall(request.format("k=1000").encode())
        clients, seconds = [asyncio.create_task(listen(seen)) for seen in arrivals], []
        await all_have_heard_since(0)
        for _ in range(ROUNDS):
            while time.perf_counter() - max(seen[-1] for seen in arrivals) < 1.2:
                await asyncio.sleep(0.1)  # until what the last round caused has passed
            began = time.perf_counter()
            await asyncio.to_thread(send, http, 10)
            seconds.append(await all_have_heard_since(began))
        assert not any(client.done() for client in clients)
    return spread(seconds)


def measure(url):
    resource.setrlimit(resource.RLIMIT_NOFILE, [resource.getrlimit(resource.RLIMIT_NOFILE)[1]] * 2)
    http = httpx.Client(base_url=url, timeout=60, trust_env=False)
    eventually(lambda: board_of(http)["state"] == "live", 600)
    print("instances", board_of(http)["counts"]["live_instances"])
    print("entity, at rest", json.dumps(entity_pages(http, "guarded")))
    with ingesting(http):
        print("entity, ingesting", json.dumps(entity_pages(http, "inc")))
    for stalled in (0, 10):
        print(f"streams, {stalled} stalled", json.dumps(asyncio.run(streams(http, stalled))))


def main():
    if sys.argv[1:]:
        return measure(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder:
        command = ["serve", Case("thesis month").path, "--retention", "none", "--data-dir", folder]
        with Service(command, Path(folder) / "serve.log") as service:
            return measure(service.url)


if __name__ == "__main__":
    main()
