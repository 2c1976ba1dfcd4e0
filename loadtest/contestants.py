"""Installing the peers, apart from the product, and timing any contestant as a whole process."""

import json
import math
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tests.support.fetch import CACHE, fetch_jars, find

HOME = CACHE / "bench"
PEERS = Path(__file__).with_name("peers")
_OWN_ENVIRONMENT = {
    "bytewax": "bytewax==0.21.1",
    "pathway": "pathway==0.33.0",
    "quix": "quixstreams==3.28.2",
    "igraph": "igraph==1.0.0",
    "tomotopy": "tomotopy==0.14.0",
}
# The newest that each can be installed on.
_OLDER_PYTHON = {"bytewax": "python3.12", "pathway": "python3.14", "quix": "python3.14"}
_FLINK_PARTS = """clients table-api-java table-runtime table-planner-loader json connector-files
connector-base""".split()
_FLINK = [f"org.apache.flink:flink-{part}:2.2.1" for part in _FLINK_PARTS]
_FLINK.append("org.apache.flink:flink-sql-connector-kafka:5.0.0-2.2")


class Timing(NamedTuple):
    wall: float
    cpu: float
    megabytes: float = 0

    @classmethod
    def median(cls, timings):
        return cls(*(round(statistics.median(values), 2) for values in zip(*timings, strict=True)))


def python_with(name):
    if name not in _OWN_ENVIRONMENT:
        return sys.executable
    folder = HOME / _OWN_ENVIRONMENT[name].replace("==", "-")
    if not (folder / "ready").exists():
        subprocess.run(
            [_OLDER_PYTHON.get(name, sys.executable), "-m", "venv", "--clear", folder], check=True
        )
        wanted = [_OWN_ENVIRONMENT[name], "orjson", "confluent-kafka", "numpy"]
        if name == "pathway":  # which does not import with the newest
            wanted.append("opentelemetry-sdk<1.40")
        subprocess.run([folder / "bin" / "pip", "install", "--quiet", *wanted], check=True)
        (folder / "ready").touch()
    return folder / "bin" / "python"


def command_of(name):
    if name == "flink":
        jars = HOME / "flink"
        assert fetch_jars(_FLINK, jars), "Flink needs a JDK and Maven"
        subprocess.run(
            [find("javac"), "-proc:none", "-cp", f"{jars}/*", "-d", jars, PEERS / "WithFlink.java"],
            check=True,
        )
        return [
            find("java"),
            "-Xmx8g",
            "-XX:+UseParallelGC",
            "-cp",
            f"{jars}/*:{jars}",
            "WithFlink",
        ]
    return [
        python_with(name),
        PEERS / ("plain_loop.py" if name == "plain loop" else f"with_{name}.py"),
    ]


def _referee(process, deadline, ended):
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    while not ended.wait(0.25):
        with suppress(OSError):  # it has just ended
            pages = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])
            full = pages * os.sysconf("SC_PAGE_SIZE") > 0.85 * memory
            if full or time.perf_counter() > deadline:
                print(f"  stopping one for its {'memory' if full else 'time'}", file=sys.stderr)
                os.kill(process.pid, signal.SIGKILL)


def timed(command, limit=math.inf, environment=None):
    """The timing and the JSON on stdout, or None if it was stopped: after `limit` seconds, or
    before it could use up the machine's memory."""
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
        began = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), stdout=out, stderr=errors, env=os.environ | (environment or {})
        )
        ended = threading.Event()
        referee = threading.Thread(target=_referee, args=[process, began + limit, ended])
        referee.start()
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - began
        ended.set()
        if status == signal.SIGKILL:
            return None
        out.seek(0), errors.seek(0)
        assert not status, f"{command} failed:\n{errors.read().decode()[-3000:]}"
        return Timing(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024), json.load(out)


def race(commands, case, redis, repeats, limit=math.inf, stop=True):
    """Each peer's median timing, once its output has been checked.

    One that takes longer than `limit`, or than the fastest so far, is stopped and given as None.
    Without `stop` it runs to its end, once.
    """

    def once(name, limit=math.inf):
        before = _redis_cpu(redis)
        if found := timed(commands[name], limit, {"PEER_REDIS": redis.url}):
            case.check_counters(found[1])
            return found[0]._replace(cpu=found[0].cpu + _redis_cpu(redis) - before)
        return None

    results = {}
    for name in commands:
        results[name] = once(name, limit if stop else math.inf)
        if results[name] and name != "plain loop":
            limit = min(limit, 1.15 * results[name].wall)
    for name, first in results.items():
        if first and first.wall < limit:
            results[name] = Timing.median([first, *(once(name) for _ in range(repeats - 1))])
        print(f"  {name:12} {results[name] or 'stopped'}", flush=True)
    return results


def _redis_cpu(redis):
    info = redis.client.info("cpu")
    return info["used_cpu_sys"] + info["used_cpu_user"]


def usage_of(process):
    """The CPU seconds, and the present and peak megabytes, of a running process."""
    folder = Path(f"/proc/{process.popen.pid}")
    ticks = sum(map(int, (folder / "stat").read_text().split()[13:15]))
    status = dict(line.split(":", 1) for line in (folder / "status").read_text().splitlines())
    return ticks / os.sysconf("SC_CLK_TCK"), *(
        int(status[key].split()[0]) / 1024 for key in ("VmRSS", "VmHWM")
    )
