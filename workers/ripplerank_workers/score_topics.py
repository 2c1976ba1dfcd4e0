"""Keeping the score topics in step with a board's committed snapshots.

Each served name has one transactional producer, which the broker fences when another takes over.
A new one first reads what the topics hold for its name, so that it can tombstone what is stale.
"""

import logging
import threading
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import msgspec

from ripplerank.errors import UnavailableError
from ripplerank.parameters import DEFAULT_MODEL, LISTS
from ripplerank.rankings import SIGNALS, Row
from ripplerank.snapshot import Snapshot
from ripplerank.times import format_time
from ripplerank_workers.kafka.cluster import TIMEOUT_SECONDS, Cluster
from ripplerank_workers.kafka.reader import latest_values
from ripplerank_workers.kafka.writer import Writer
from ripplerank_workers.records import Alert, ScoreRecord, TopRecord

log = logging.getLogger("ripplerank.topics")

MATERIAL_CHANGE = 0.01
LEAVE_FACTOR = 1.5

_ROLES = ("top", "scores", "alerts")
_PAUSE_SECONDS = 1.0
_GZIP = {"compression.type": "gzip", "compression.level": 1}  # which every client can read

Message = tuple[str, str, msgspec.Struct | None]  # the topic's role, the key and the value
_Rows = dict[str, Row]  # by key


@dataclass(frozen=True)
class TopicSettings:
    model: str = DEFAULT_MODEL
    alert_top: int = 10


class Differ:
    """What subscribers of one name hold, and the messages that bring it to a snapshot."""

    def __init__(self, name: str, settings: TopicSettings) -> None:
        self.scores: dict[str, tuple[str, float] | None] = {}  # None: there, and to be sent again
        self.entered: dict[str, str] = {}  # names, by key
        self._name, self._settings = name, settings

    def messages(self, snapshot: Snapshot, complete_since: int | None) -> Iterator[Message]:
        model = self._settings.model
        for name, top in (snapshot.models[model].lists | snapshot.signals.lists).items():
            ranking = snapshot.ranking(name, model)
            common: dict[str, Any] = {"board": self._name, "list": name, "model": model}
            common |= {"version": snapshot.version, "as_of": format_time(ranking.as_of)}
            common |= {"complete_since": format_time(complete_since)}
            prefix = f"{self._name}/{name}/"
            rows = {prefix + row["id"]: row for row in top.rows()}
            yield "top", prefix[:-1], TopRecord(**common, results=list(rows.values()))
            yield from self._scores(prefix, rows, common)
            yield from self._alerts(prefix, rows, common | {"k": self._settings.alert_top})

    def _scores(self, prefix: str, rows: _Rows, common: dict[str, Any]) -> Iterator[Message]:
        for key in [key for key in self.scores if key.startswith(prefix) and key not in rows]:
            del self.scores[key]
            yield "scores", key, None
        for key, row in rows.items():
            shown, sent = self.scores.get(key) or (None, 0.0)
            if shown != row["name"] or abs(row["score"] - sent) > MATERIAL_CHANGE * sent:
                self.scores[key] = row["name"], row["score"]
                record = ScoreRecord(**common, id=row["id"], name=row["name"], score=row["score"])
                yield "scores", key, record

    def _alerts(self, prefix: str, rows: _Rows, common: dict[str, Any]) -> Iterator[Message]:
        k = self._settings.alert_top
        for key in [key for key in self.entered if key.startswith(prefix)]:
            rank = rows[key]["rank"] if key in rows else None
            if rank is None or rank > LEAVE_FACTOR * k:
                # The id stands in for the name of one that is gone: it may have been erased.
                id, shown = key.removeprefix(prefix), self.entered.pop(key)
                name = shown if rank else id
                yield "alerts", key, Alert(**common, event="left", id=id, name=name, rank=rank)
                yield "alerts", key, None
        for key, row in list(rows.items())[:k]:
            if key not in self.entered:
                id, name, rank = row["id"], row["name"], row["rank"]
                self.entered[key] = name
                yield "alerts", key, Alert(**common, event="entered", id=id, name=name, rank=rank)

    def withdrawal(self) -> Iterator[Message]:
        """Tombstones for everything, when the name is served no more."""
        yield from (("top", f"{self._name}/{name}", None) for name in (*LISTS, *SIGNALS))
        yield from (("scores", key, None) for key in self.scores)
        yield from (("alerts", key, None) for key in self.entered)


class Channel:
    """The right to write one name's records. After any exception, open another."""

    def __init__(self, cluster: Cluster, name: str, settings: TopicSettings) -> None:
        identity = {
            "transactional.id": f"{cluster.prefix}.{name}",
            "transaction.timeout.ms": 30_000,
        }
        self._cluster, self._writer = cluster, Writer(cluster, identity | _GZIP)
        with cluster.reaching():
            self._writer.producer.init_transactions(3 * TIMEOUT_SECONDS)
        # One partition for each name, which keeps its records in order.
        self._partitions = {
            role: zlib.crc32(name.encode()) % len(cluster.partitions_of(role)) for role in _ROLES
        }
        self.differ = Differ(name, settings)
        self.version = 0  # of the last snapshot sent
        self.differ.scores = dict.fromkeys(self._held("scores", name))
        for key, value in self._held("alerts", name).items():
            self.differ.entered[key] = msgspec.json.decode(value, type=Alert).name

    def _held(self, role: str, name: str) -> dict[str, bytes]:
        values = latest_values(self._cluster, role, self._partitions[role])
        return {key: value for key, value in values.items() if key.startswith(f"{name}/")}

    def send(self, messages: Iterator[Message]) -> None:
        with self._cluster.reaching():
            self._writer.producer.begin_transaction()
            for role, key, value in messages:
                record = key, None if value is None else msgspec.json.encode(value)
                self._writer.send(role, [record], self._partitions[role])
            self._writer.flush()
            self._writer.producer.commit_transaction(3 * TIMEOUT_SECONDS)


class Publisher:
    """Sends one board's latest snapshot from a thread of its own, at most once a second."""

    def __init__(
        self, cluster: Cluster, settings: TopicSettings, may_write: Callable[[str], bool]
    ) -> None:
        """`may_write` checks afresh that we still have the board, and the board a name."""
        self._cluster, self._settings, self._may_write = cluster, settings, may_write
        self._latest: tuple[Snapshot, int | None, set[str]] | None = None
        self._channels: dict[str, Channel] = {}
        self._stopping = threading.Event()
        self._draining = False
        self.thread = threading.Thread(target=self._run, name="publisher", daemon=True)
        self.thread.start()

    def offer(self, snapshot: Snapshot, complete_since: int | None, names: set[str]) -> None:
        """Only ever given what has been committed."""
        self._latest = snapshot, complete_since, names

    def stop(self, *, drain: bool) -> None:
        self._draining = drain
        self._stopping.set()
        self.thread.join(TIMEOUT_SECONDS if drain else 0)

    def _run(self) -> None:
        while not self._stopping.wait(_PAUSE_SECONDS if self._channels else 0.1):
            self._publish()
        if self._draining:
            self._publish()

    def _publish(self) -> None:
        if self._latest is None:
            return
        snapshot, complete_since, names = self._latest
        channels = {name: self._channels.get(name) for name in names}
        self._channels = {}
        for name, channel in channels.items():
            try:
                # Checked before opening, so as not to fence the rightful writer, and after,
                # because only from then on would a later one fence us.
                if channel is None and self._may_write(name):
                    opened = Channel(self._cluster, name, self._settings)
                    channel = opened if self._may_write(name) else None
                if channel is None:
                    continue
                if channel.version != snapshot.version:
                    channel.send(channel.differ.messages(snapshot, complete_since))
                    channel.version = snapshot.version
                self._channels[name] = channel
            except UnavailableError as error:
                log.warning("score topics of %s are behind: %s", name, error)
                self._stopping.wait(_PAUSE_SECONDS)


def withdraw(cluster: Cluster, name: str) -> None:
    channel = Channel(cluster, name, TopicSettings())
    channel.send(channel.differ.withdrawal())
