"""On the thesis-month state: produce to visible at 20,000 events/s, and `GET /v1/top`."""

import asyncio
import json
import statistics
import subprocess
import sys
import threading
import time
from dataclasses import replace
from urllib.parse import urlsplit

import httpx
import numpy as np

from loadtest.cases import MONTH, Case
from loadtest.contestants import PEERS, usage_of
from loadtest.parts.drain import drained
from ripplerank.simulate.stream import Simulation
from ripplerank_workers.kafka.cluster import Cluster
from ripplerank_workers.kafka.writer import Writer
from tests.support.processes import Process, eventually, free_port

RATE, SECONDS = 20_000, 30
TOP = "/v1/top/viral-users?k=100"


def load(url, path, connections, seconds):
    """Requests a second, and the 99th percentile in ms, from clients that wait for each answer."""
    request, waits = f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode(), []

    async def client(until):
        reader, writer = await asyncio.open_connection("127.0.0.1", urlsplit(url).port)
        while (began := time.perf_counter()) < until:
            writer.write(request)
            head = (await reader.readuntil(b"\r\n\r\n")).lower()
            assert head.startswith(b"http/1.1 200"), head
            await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
            waits.append(time.perf_counter() - began)
            if connections == 1:  # a probe, not a load
                await asyncio.sleep(0.005)
        writer.close()

    async def clients():
        await asyncio.gather(*(client(time.perf_counter() + seconds) for _ in range(connections)))

    asyncio.run(clients())
    return len(waits) / seconds, 1000 * np.percentile(waits, 99)


def requests_per_second(stack, api):
    rows, port = api.get(TOP.partition("?")[0], k=1000)["results"], free_port()
    stack.redis.client.zadd("peer0", {row["id"]: row["score"] for row in rows})
    with Process(
        [sys.executable, PEERS / "rest_peer.py", port],
        stack.folder / "peer.log",
        {"PEER_REDIS": stack.redis.url},
    ):
        peer = f"http://127.0.0.1:{port}"
        served = eventually(lambda: httpx.get(f"{peer}/top?k=100").json()["results"])
        assert [row["score"] for row in served] == [row["score"] for row in rows[:100]]
        rounds = [
            (load(api.url, TOP, 16, 3)[0], load(peer, "/top?k=100", 16, 3)[0]) for _ in range(3)
        ]
    return [statistics.median(side) for side in zip(*rounds, strict=True)]


def delays(stack, api, case):
    """For every 20 ms of events, the time from before their sending until a list that
    counts them all is served; and the reads' 99th percentile meanwhile."""
    shape = replace(MONTH, events=RATE * SECONDS, hours=1)
    lines = b"".join(Simulation(shape, seed=1, start=case.known["last"]).lines()).splitlines()
    writer, sent, seen = Writer(Cluster(stack.kafka.address, stack.prefix)), [], []

    def produce(began):
        for at in range(0, len(lines), RATE // 50):
            time.sleep(max(0, began + at / RATE - time.perf_counter()))
            sent.append((began + at / RATE, case.known["events"] + at + RATE // 50))
            writer.send("events", [(None, line) for line in lines[at : at + RATE // 50]])
        writer.flush()

    reads = subprocess.Popen([sys.executable, "-m", __name__, api.url], stdout=subprocess.PIPE)
    reads.stdout.readline()
    producer = threading.Thread(target=produce, args=[time.perf_counter()])
    producer.start()
    # A board's counts are those of its snapshot, and both change in one step.
    while not seen or seen[-1][1] < case.known["events"] + len(lines):
        read = api.board()["counts"]["read"]
        seen.append((time.perf_counter(), read))
        time.sleep(0.02)
    producer.join()
    at, read = np.array(seen).T
    waits = [at[np.searchsorted(read, count)] - began for began, count in sent]
    return *np.percentile(waits, [50, 99]), json.load(reads.stdout)


def measure(servers):
    case = Case("thesis month")
    with servers.stack() as stack:
        case.publish(stack)
        api = stack.api()
        worker = drained(stack, api, case)[-1]
        caught_up = usage_of(worker)[1] * 2**20 / case.known["instances"]
        time.sleep(60)  # past the head start that filling in history gets on a quiet board
        stored = stack.redis.client.info("memory")["used_memory"] / case.known["instances"]
        resident = usage_of(worker)[1] * 2**20 / case.known["instances"]
        ours, peer = requests_per_second(stack, api)
        before = usage_of(worker)[0]
        median, p99, read_p99 = delays(stack, api, case)
        cores = (usage_of(worker)[0] - before) / SECONDS
    servers.redis.client.flushall()
    return {
        "requests/s": ours,
        "peer requests/s": peer,
        "visible p50": median,
        "visible p99": p99,
        "read p99 ms": read_p99,
        "worker cores": cores,
        "worker bytes per instance, caught up": caught_up,
        "worker bytes per instance": resident,
        "Redis bytes per instance": stored,
    }


if __name__ == "__main__":
    print(flush=True)
    print(load(sys.argv[1], TOP, 1, SECONDS)[1])
