"""The benchmark's inputs, and the checks of each contestant's output."""

import gzip
import json
import math
import subprocess
import sys
from pathlib import Path
from random import Random

import numpy as np

from loadtest.contestants import HOME
from ripplerank.simulate.stream import PRESETS, Shape, Simulation
from ripplerank_workers.kafka.cluster import Cluster
from ripplerank_workers.kafka.writer import Writer
from tests.naive import LISTS
from tests.streams import DATA

MONTH = PRESETS["thesis-month"]
_PROFILE = {
    f"field_{n}": {"label": "lorem ipsum " * 9, "count": n, "flags": [True, None]}
    for n in range(24)
}


def _reshaped(events, change):
    random = Random(0)
    for block in Simulation(Shape.of(events), seed=7).lines():
        changed = [one for line in block.splitlines() for one in change(json.loads(line), random)]
        yield "".join(json.dumps(one, separators=(",", ":")) + "\n" for one in changed).encode()


def _hub(event, random):
    yield event | {"author" if "author" in event else "user": "hub", "items": ["#hub"]}


def _all_new(event, random):
    key = event["id"]
    yield (
        event
        | {name: name + key for name in ("user", "author") if name in event}
        | {"items": [f"#t{key}"]}
    )


def _long_ids(event, random):
    prefix = "at://did:plc:abcdefghijklmnopqrstuvwx/app.bsky.feed.repost/" * 2
    yield event | {
        name: prefix + event[name] for name in ("id", "user", "author", "of") if name in event
    }


def _bulky(event, random):
    yield event | {"profile": _PROFILE}


def _deleting(event, random):
    yield event
    if random.random() < 0.3:
        yield {
            "type": "delete",
            "id": str(int(event["id"]) - random.randrange(10_000)),
            "time": event["time"],
        }


_MADE = {
    "thesis month": lambda: Simulation(MONTH).lines(),
    "ten months' worth": lambda: Simulation(MONTH.resized(27_300_000)).lines(),  # 30 M instances
    "sample": lambda: Simulation(Shape.of(30_000)).lines(),
    "one giant hub": lambda: _reshaped(1_000_000, _hub),
    "all ids new": lambda: _reshaped(1_000_000, _all_new),
    "long ids": lambda: _reshaped(1_000_000, _long_ids),
    "4 KB events": lambda: _reshaped(250_000, _bulky),
    "many deletions": lambda: _reshaped(1_000_000, _deleting),
}


def available(name):
    return name in _MADE or (DATA / "streams" / f"{name}.jsonl.gz").exists()


class Case:
    """A file of native events. It and its answers are made once and kept."""

    def __init__(self, name):
        self.name = name
        self.path = HOME / "inputs" / f"{''.join(filter(str.isalnum, name))}.jsonl"
        kept = self.path.with_suffix(".json")
        if not kept.exists():
            # In another process, since a child's peak memory would count this one's.
            subprocess.run([sys.executable, "-m", __name__, name, self.path], check=True)
        self.known = json.loads(kept.read_text())

    def publish(self, stack):
        """The file's own lines, one a message."""
        cluster = Cluster(stack.kafka.address, stack.prefix)
        cluster.ensure_topics()
        writer = Writer(cluster)
        with self.path.open("rb") as lines:
            writer.send("events", ((None, line[:-1]) for line in lines))
        writer.flush()

    @property
    def peer_arguments(self):
        return [self.known["last"] // 3600, self.known["events"]]

    def check_counters(self, found):
        self._check(
            {name: [(key.lower(), total) for key, total in found[name]] for name in LISTS},
            "counters",
            1e-6,
        )

    def check_guarded(self, found, rel=1e-6):
        self._check(
            {name: [(row["id"].lower(), row["score"]) for row in found[name]] for name in LISTS},
            "guarded",
            rel,
        )

    def _check(self, found, model, rel):
        """The scores place by place, and each id's own wherever ties do not hide it."""
        for name in LISTS:
            expected = dict(self.known[model][name])
            scores = sorted((score for _, score in found[name]), reverse=True)
            assert np.allclose(scores, list(expected.values())[:100], rtol=rel, atol=0), name
            for key, score in found[name]:
                assert math.isclose(
                    score, expected.get(key, min(expected.values())), rel_tol=rel
                ), (name, key)


def _prepare(name, path):
    from loadtest.answers import answers

    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        if name in _MADE:
            file.writelines(_MADE[name]())
        else:
            file.write(gzip.decompress((DATA / "streams" / f"{name}.jsonl.gz").read_bytes()))
    path.with_suffix(".json").write_text(json.dumps(answers(path)))


if __name__ == "__main__":
    _prepare(sys.argv[1], Path(sys.argv[2]))
