"""Checks of a deployment: what would lose data or stop a worker, and how to mend it."""

from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Literal, NamedTuple

from ripplerank import times
from ripplerank.catalog import SLOTS, Catalog
from ripplerank.errors import RipplerankError
from ripplerank.snapshot import CATALOG_SPACE, STALE_AFTER, Status, board_space, fetch
from ripplerank.store import Store
from ripplerank.store.redis import RedisStore
from ripplerank.store.sqlite import SqliteStore
from ripplerank_workers.kafka.cluster import ROLES, TIMEOUT_SECONDS, Cluster
from ripplerank_workers.kafka.control import KafkaDecisions

Verdict = Literal["ok", "warning", "failed"]


class Finding(NamedTuple):
    verdict: Verdict
    subject: str
    detail: str


def _expect(holds: bool, otherwise: Verdict, subject: str, good: str, bad: str) -> Finding:
    return Finding("ok", subject, good) if holds else Finding(otherwise, subject, bad)


def guarded(subject: str, checks: Callable[[], Iterator[Finding]]) -> Iterator[Finding]:
    try:
        yield from checks()
    except RipplerankError as error:
        yield Finding("failed", subject, str(error))


def check_kafka(cluster: Cluster) -> Iterator[Finding]:
    with cluster.reaching():
        found = cluster.admin.list_topics(timeout=TIMEOUT_SECONDS)
    yield Finding("ok", "Kafka", f"{len(found.brokers)} broker(s) at {cluster.servers}")
    if missing := [name for name in map(cluster.topic, ROLES) if name not in found.topics]:
        yield Finding(
            "warning", "topics", f"{', '.join(missing)} will be created when a worker starts"
        )
        return
    for role in ROLES:
        name, settings = cluster.topic(role), cluster.settings_of(role)
        partitions = found.topics[name].partitions
        faults: list[tuple[Verdict, str]] = []
        if (role in ("events", "batches")) == ("compact" in settings["cleanup.policy"]) or (
            role == "control" and "delete" in settings["cleanup.policy"]
        ):
            faults.append(
                ("failed", f"cleanup.policy={settings['cleanup.policy']} would lose records")
            )
        if role in ("events", "control") and settings["message.timestamp.type"] != "LogAppendTime":
            faults.append(
                ("warning", "set message.timestamp.type=LogAppendTime: producers' clocks vary")
            )
        if role == "batches" and len(partitions) < SLOTS:
            faults.append(("failed", f"it needs {SLOTS} partitions"))
        if len(found.brokers) > 1 and min(len(one.replicas) for one in partitions.values()) < 2:
            faults.append(("warning", "it has one replica, so one broker's disk can lose it"))
        for verdict, detail in faults or [("ok", f"{len(partitions)} partition(s)")]:
            yield Finding(verdict, name, detail)
    with closing(KafkaDecisions(cluster)) as decisions:
        needed = cluster.missing_retention(decisions.sync())
    advice = f"set retention.ms={needed}, or a board cannot be rebuilt whole"
    yield _expect(not needed, "warning", "events retention", "covers every board", advice)


def check_redis(store: RedisStore) -> Iterator[Finding]:
    with store.reaching():
        info = store.client.info()
    version = str(info["redis_version"])
    yield _expect(
        int(version.split(".")[0]) >= 7,
        "failed",
        "Redis",
        f"{version} at {store.address}",
        f"{version} is older than 7",
    )
    yield _expect(
        bool(info.get("aof_enabled")),
        "warning",
        "Redis persistence",
        "appendonly is on",
        "set appendonly yes, or every restart of Redis rebuilds the boards from Kafka",
    )
    policy, limit = info.get("maxmemory_policy", "noeviction"), info.get("maxmemory", 0)
    yield _expect(
        not policy.startswith("allkeys"),
        "failed",
        "Redis eviction",
        policy,
        f"set maxmemory-policy noeviction: {policy} may evict a board",
    )
    if limit and info["used_memory"] > 0.8 * limit:
        yield Finding(
            "warning", "Redis memory", f"{info['used_memory'] / limit:.0%} of maxmemory is used"
        )
    yield from check_boards(store)


def check_sqlite(store: SqliteStore) -> Iterator[Finding]:
    with store.transaction(writes=False) as db:
        (verdict,) = db.execute("PRAGMA quick_check(1)").fetchone()
    yield _expect(verdict == "ok", "failed", "SQLite", str(store.path), verdict)
    yield from check_boards(store)


def check_boards(store: Store) -> Iterator[Finding]:
    for name in (fetch(store, CATALOG_SPACE, Catalog) or Catalog()).boards:
        status, subject = fetch(store, board_space(name), Status), f"board {name}"
        if status and status.reason:
            yield Finding("failed", subject, status.reason)
        elif not status or times.now() - status.heartbeat > STALE_AFTER:
            yield Finding("warning", subject, "no scorer is running it")
        else:
            gap = f"events before {times.format_time(status.complete_since)} are missing"
            yield _expect(not status.complete_since, "warning", subject, status.state, gap)
