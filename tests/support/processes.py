"""Running programs as a user would, and waiting for things to come true."""

import contextlib
import os
import re
import signal
import socket
import subprocess
import sys
import time

import httpx

from ripplerank import score
from tests.naive import LISTS
from tests.streams import assert_same, by_id

RIPPLERANK = [sys.executable, "-m", "ripplerank_cli"]
PATIENCE = float(os.environ.get("TEST_PATIENCE", 120))  # seconds; lower it to fail sooner


_given_ports = set()


def free_port():
    """Never the same one twice, for its server may not have taken it yet."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
        port = free_port() if port in _given_ports else port
    _given_ports.add(port)
    return port


def eventually(check, seconds=PATIENCE):
    """Retry until `check` neither fails an assertion nor gives False or None."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            found = check()
            assert found not in (None, False), "still not true"
            return found
        except AssertionError, httpx.TransportError, ConnectionError:
            if time.monotonic() > deadline:
                raise
        time.sleep(0.1)


def run(*arguments, ok=True, **options):
    """The ripplerank command, run to its end."""
    command = [*RIPPLERANK, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=240, **options)
    assert (done.returncode == 0) == ok, done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


class Process:
    """A program in the background, with its output in a file."""

    def __init__(self, command, log, environment=None):
        self.command, self.log = [str(part) for part in command], log
        self.environment = os.environ | (environment or {})
        self.start()

    def start(self):
        with self.log.open("ab") as log:
            self._start = log.tell()
            self.popen = subprocess.Popen(
                self.command, stdout=log, stderr=log, env=self.environment, cwd=self.log.parent
            )

    @property
    def output(self):
        """Since it was last started."""
        return self.log.read_bytes()[self._start :].decode(errors="replace")

    @property
    def running(self):
        return self.popen.poll() is None

    def expect(self, pattern):
        def seen():
            running, found = self.running, re.search(pattern, self.output)
            if not (found or running):
                raise RuntimeError(f"{self.command} has ended:\n{self.output}")
            return found

        return eventually(seen)

    def kill(self):
        self.popen.kill()
        self.popen.wait()

    def stop(self):
        self.popen.send_signal(signal.SIGTERM)
        return self.popen.wait(60)

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.kill()
        if failure[0]:
            print(self.log.read_text(errors="replace")[-6000:])


class Service(Process):
    """`ripplerank serve` or `ripplerank api`, and a client of it."""

    def __init__(self, arguments, log, environment=None, program=RIPPLERANK):
        super().__init__([*program, *arguments, "--port", "0"], log, environment)

    def start(self):
        super().start()
        with contextlib.ExitStack() as failing:
            failing.callback(self.kill)
            self.url = "http://127.0.0.1:" + self.expect(r"listening on http://\S+:(\d+)")[1]
            failing.pop_all()
        self.http = httpx.Client(base_url=self.url, timeout=60, trust_env=False)

    def get(self, path, **query):
        answer = self.http.get(path, params=query)
        assert answer.status_code == 200, answer.text
        return answer.json()

    def post(self, body):
        answer = self.http.post("/v1/events", content=body)
        assert answer.status_code == 200, answer.text
        return answer.json()

    def board(self, name="main"):
        found = [board for board in self.get("/v1/status")["boards"] if board["name"] == name]
        assert found
        return found[0]

    def lists(self, model="guarded", k=1000, **query):
        paths = {name: f"/v1/top/{name.replace('_', '-')}" for name in LISTS}
        return {
            name: self.get(path, model=model, k=k, **query)["results"]
            for name, path in paths.items()
        }

    def settled(self, read, name="main"):
        """Wait until the board has taken in this many events and has caught up."""

        def check():
            board = self.board(name)
            assert (board["counts"]["read"], board["state"] in ("live", "finished")) == (
                read,
                True,
            ), board
            return board

        return eventually(check)

    def agrees(self, events, model="t-count", board="main", rel=1e-6, **parameters):
        """Wait until the board's lists are what `score` makes of these events."""
        expected = by_id(score(events, model=model, top=1000, **parameters))
        eventually(
            lambda: assert_same(by_id(self.lists(model, board=board)), expected, rel) or True
        )
