"""The ripplerank command, rigged for the chaos run. The product itself has no such hooks.

Writing `STEP SIGNAL` into the file that $CHAOS_TRAP names makes the process signal itself when it
next reaches that step. $CHAOS_WITHOUT takes a safeguard out, to show that the run then fails.
"""

import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

from ripplerank.store import Lease, redis, sqlite
from ripplerank_cli.main import main
from ripplerank_workers import score_topics
from ripplerank_workers.kafka import writer

STEPS = {
    "scorer": ("before-commit", "after-commit", "mid-transaction"),
    "ingest": ("before-flush", "after-flush"),
    "serve": ("before-commit", "after-commit"),
}


def reach(step):
    trap = Path(os.environ["CHAOS_TRAP"])
    with suppress(FileNotFoundError, ValueError):
        wanted, name = trap.read_text().split()
        if wanted == step:
            trap.unlink()
            signal.raise_signal(signal.Signals[name])


def surround(owner, method, step, applies=lambda *arguments: True):
    original = getattr(owner, method)

    def rigged(*arguments):
        if applies(*arguments):
            reach(f"before-{step}")
        original(*arguments)
        if applies(*arguments):
            reach(f"after-{step}")

    setattr(owner, method, rigged)


def rig():
    def has_events(store, lease, put, *rest):
        return any(key.startswith("chunk/") for key in put)

    surround(redis.RedisStore, "commit", "commit", has_events)
    surround(sqlite.SqliteStore, "commit", "commit", has_events)
    surround(writer.Writer, "flush", "flush")
    send = score_topics.Channel.send

    def halfway(messages, channel):
        for number, message in enumerate(messages):
            if number == 1:
                channel._writer.flush()
                reach("mid-transaction")
            yield message

    score_topics.Channel.send = lambda channel, messages: send(channel, halfway(messages, channel))

    if os.environ.get("CHAOS_WITHOUT") == "fencing":
        redis._COMMIT = redis._COMMIT.replace("held[1] == ARGV[1] and held[2] == ARGV[2]", "true")
        Lease.verify = lambda *arguments: None
    if os.environ.get("CHAOS_WITHOUT") == "deduplication":
        from ripplerank.engine import rows

        claim = rows.claim

        def forgetful(facts, ids, *rest):
            facts.links.row[ids] = 0
            return claim(facts, ids, *rest)

        rows.claim = forgetful


if __name__ == "__main__":
    rig()
    sys.exit(main())
