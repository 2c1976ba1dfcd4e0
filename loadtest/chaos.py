"""Send a stream through workers that keep failing, and check that nothing is lost or counted twice.

Usage: python -m loadtest.chaos [--events N] [--faults N] [--seed S] [--embedded]
"""

import argparse
import itertools
import json
import signal
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from random import Random

import httpx

from loadtest.faulty import STEPS
from ripplerank import Board
from ripplerank.errors import UnavailableError
from ripplerank.simulate.stream import Shape, Simulation
from ripplerank_workers.kafka.cluster import Cluster
from ripplerank_workers.kafka.writer import Writer
from tests.streams import assert_same, by_id
from tests.support.processes import Service, eventually, run
from tests.support.servers import Kafka, Redis
from tests.support.stack import Stack

FAULTY = [sys.executable, Path(__file__).with_name("faulty.py")]
BOARDS = {"main": "24h", "short": "2h"}  # the second keeps expiring and compacting
FAULTS = (
    "kill",
    "kill_in_commit",
    "restart_broker",
    "restart_redis",
    "wipe_redis",
    "leave",
    "freeze",
)


def scenario(events, seed):
    """A stream with deletes, erases and repeated stretches, whom to exclude, and its scores."""
    random, simulation = Random(seed), Simulation(Shape.of(events), seed)
    originals, lines = b"".join(simulation.lines()).splitlines(), []
    for number, line in enumerate(originals):
        lines.append(line)
        if random.random() < 0.004:
            earlier, now = (
                json.loads(originals[max(0, number - random.randrange(5000))]),
                json.loads(line)["time"],
            )
            erase = random.random() < 0.02
            taken = (
                {"type": "erase", "user": earlier["user"]}
                if erase
                else {"type": "delete", "id": earlier["id"]}
            )
            lines.append(json.dumps(taken | {"time": now}).encode())
        if number % 5000 == 4999:
            lines += originals[max(0, number - 4000) : number - 3800]
    excluded, expected = simulation.truth()["viral_users"][1], {}
    for name, half_life in BOARDS.items():
        board = Board(half_life=half_life)
        board.exclude(users=[excluded])
        board.update(map(json.loads, lines))
        expected[name] = {model: by_id(board.top(1000, model)) for model in ("t-count", "t-mdu")}
    return lines, excluded, expected


def assert_undisturbed(api, expected):
    for name, models in expected.items():
        for model, scores in models.items():
            assert_same(by_id(api.lists(model, board=name)), scores, rel=1e-6)
    return True


class Feed(threading.Thread):
    """Sends lines steadily, as far as it is allowed, repeating whatever was not acknowledged."""

    def __init__(self, lines, send, rate):
        super().__init__(daemon=True)
        self.lines, self.send, self.step = lines, send, max(1, rate // 10)
        self.sent = self.allowed = 0
        self.start()

    def run(self):
        while self.sent < len(self.lines):
            # Past its allowance it still trickles, so that there is always a commit to trap.
            size = self.step if self.sent < self.allowed else 3
            with suppress(UnavailableError, httpx.TransportError):
                self.send(self.lines[self.sent : self.sent + size])
                self.sent += size
            time.sleep(0.05)

    def finish(self):
        self.allowed, self.step = len(self.lines), max(self.step, 10_000)
        self.join()


class Chaos:
    def __init__(self, stack, seed, without):
        self.stack, self.random, self.without = stack, Random(seed), without
        self.workers, self.traps, self.numbers = {}, {}, itertools.count()
        for role in ("ingest", "ingest", "scorer", "scorer"):
            self.join(role)

    def join(self, role):
        trap = self.stack.folder / f"trap{next(self.numbers)}"
        environment = {"CHAOS_TRAP": str(trap), "CHAOS_WITHOUT": self.without or ""}
        worker = self.stack.worker("--role", role, program=FAULTY, environment=environment)
        self.workers[worker], self.traps[worker] = role, trap

    def revive(self):
        """What a supervisor does."""
        for worker in self.workers:
            if not worker.running:
                worker.start()

    def having(self, role):
        return [worker for worker, its in self.workers.items() if its == role]

    def spring(self, role, step, name):
        """Set a trap in each worker of a role. Gives the first to reach it."""
        workers = self.having(role)
        for worker in workers:
            self.traps[worker].write_text(f"{step} {name}")

        def sprung():
            found = [worker for worker in workers if not self.traps[worker].exists()]
            return found or self.revive()

        caught = eventually(sprung)[0]
        for worker in workers:
            self.traps[worker].unlink(missing_ok=True)
        return caught

    def tokens(self):
        return [
            self.stack.redis.client.hget(f"{self.stack.prefix}:board:{name}", ".token")
            for name in BOARDS
        ]

    def kill(self):
        self.random.choice(list(self.workers)).kill()

    def kill_in_commit(self):
        role = self.random.choice(["ingest", "scorer", "scorer"])
        self.spring(role, self.random.choice(STEPS[role]), "SIGKILL").popen.wait()

    def freeze(self):
        """Stop a scorer with a commit in hand, and an ingest worker, until they are replaced."""
        ingest = self.random.choice(self.having("ingest"))
        zombie = self.spring("scorer", "before-commit", "SIGSTOP")
        ingest.popen.send_signal(signal.SIGSTOP)
        before = self.tokens()
        for worker in self.having("scorer"):
            if worker is not zombie:
                worker.popen.send_signal(signal.SIGCONT)
        time.sleep(3.5)
        eventually(lambda: self.revive() or self.tokens() != before)
        time.sleep(2)
        for worker in (zombie, ingest):
            worker.popen.send_signal(signal.SIGCONT)
        time.sleep(0.5)
        # Memory may hide what the store has lost, so make everyone read the store.
        if self.without or self.random.random() < 0.5:
            for worker in self.having("scorer"):
                worker.kill()

    def restart_broker(self):
        self.random.choice([self.stack.kafka.kill, self.stack.kafka.stop])()
        self.stack.kafka.start()

    def restart_redis(self):
        """Half the time it comes back older, from a copy taken a second before."""
        redis = self.stack.redis
        redis.client.save()
        time.sleep(1)
        if self.random.random() < 0.5:
            redis.client.shutdown(save=True)
        redis.kill()
        redis.start()

    def wipe_redis(self):
        self.stack.redis.client.flushall()

    def leave(self):
        worker = self.random.choice(list(self.workers))
        self.join(self.workers.pop(worker))
        time.sleep(2)
        worker.stop()


def on_kafka(stack, events, faults, seed, without=None, say=lambda text: None):
    """Raises AssertionError unless the run ends as an undisturbed one does."""
    lines, excluded, expected = scenario(events, seed)
    stack.run("boards", "create", "short", "--half-life", BOARDS["short"])
    stack.run("exclusions", "add", "user", excluded)
    chaos, api = Chaos(stack, seed, without), stack.api()
    cluster = Cluster(stack.kafka.address, stack.prefix)
    writer = Writer(cluster)

    def send(some):
        writer.send("events", [(None, line) for line in some])
        writer.flush()

    for name in BOARDS:
        api.settled(0, name)
    feed = Feed(lines, send, rate=events // (4 * len(faults) + 1))
    for number, fault in enumerate(faults, 1):
        feed.allowed = len(lines) * number * 9 // (10 * len(faults))
        time.sleep(chaos.random.uniform(0.5, 2.5))
        say(f"{number:3} {fault:15} after {feed.sent:,} events")
        getattr(chaos, fault)()
        chaos.revive()
    feed.finish()

    def settled():
        chaos.revive()
        with suppress(UnavailableError):
            total, boards = sum(cluster.ends("events").values()), api.get("/v1/status")["boards"]
            if parked := [board["reason"] for board in boards if board["reason"]]:
                return parked
            states = {
                (board["state"], board["counts"]["read"], board["stale_seconds"])
                for board in boards
            }
            return states == {("live", total, None)}

    for check_store in (False, True):
        if check_store:  # what the store holds must give the same as what the scorers held
            before = {name: api.board(name)["version"] for name in BOARDS}
            for worker in chaos.having("scorer"):
                worker.kill()
            chaos.revive()
            eventually(
                lambda was=before: all(api.board(name)["version"] != was[name] for name in BOARDS)
            )
        assert (outcome := eventually(settled)) is True, outcome
        eventually(lambda: assert_undisturbed(api, expected), seconds=3 if without else 60)
    for name in BOARDS:
        eventually(lambda name=name: stack.assert_topics_agree(api, name))
    return api.board()["counts"]


def embedded(folder, events, faults, seed, say=lambda text: None):
    """Only what was not acknowledged is sent again, so a lost acknowledged event would show."""
    lines, excluded, expected = scenario(events, seed)
    random, trap, data = Random(seed), folder / "trap", ["--data-dir", folder / "data"]
    run("boards", "create", "short", "--half-life", BOARDS["short"], *data)
    run("exclusions", "add", "user", excluded, *data)
    with Service(
        ["serve", *data], folder / "serve.log", {"CHAOS_TRAP": str(trap)}, FAULTY
    ) as service:
        feed = Feed(lines, lambda some: service.post(b"\n".join(some)), rate=events // faults)
        for number in range(1, faults + 1):
            feed.allowed = len(lines) * number * 9 // (10 * faults)
            # Or every kill would fall while the last start was still loading.
            eventually(lambda: feed.sent >= feed.allowed - 2 * feed.step)
            time.sleep(random.uniform(0, 0.3))
            step = random.choice(["at random", *STEPS["serve"]])
            say(f"{number:3} kill {step:15} after {feed.sent:,} events")
            if step != "at random":
                trap.write_text(f"{step} SIGKILL")
                service.popen.wait(120)
            service.kill()
            service.start()
        feed.finish()
        service.kill()
        service.start()
        eventually(lambda: assert_undisturbed(service, expected))
        return service.board()["counts"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=1_000_000)
    parser.add_argument("--faults", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--embedded", action="store_true", help="kill `serve` instead")
    parser.add_argument("--without", choices=["fencing", "deduplication"])
    given, folder = parser.parse_args(), Path(tempfile.mkdtemp(prefix="chaos-"))
    print(f"logs are in {folder}", flush=True)
    began, say = time.monotonic(), lambda text: print(text, flush=True)
    if given.embedded:
        counts = embedded(folder, given.events, given.faults, given.seed, say)
    else:
        faults = list(
            itertools.islice(
                itertools.cycle((*FAULTS, "kill", "kill_in_commit", "kill_in_commit")), given.faults
            )
        )
        Random(given.seed).shuffle(faults)
        print(dict(Counter(faults)))
        for name in ("kafka", "redis"):
            (folder / name).mkdir()
        with (
            Kafka(folder / "kafka") as kafka,
            Redis(folder / "redis") as redis,
            Stack(kafka, redis, folder) as stack,
        ):
            counts = on_kafka(stack, given.events, faults, given.seed, given.without, say)
    print(f"passed in {time.monotonic() - began:.0f} s: {counts}")


if __name__ == "__main__":
    main()
