"""Decisions, kept in the compacted control topic."""

import threading
from collections.abc import Mapping
from typing import Any

from ripplerank.decisions import Decisions
from ripplerank_workers.kafka.cluster import Cluster
from ripplerank_workers.kafka.reader import Reader
from ripplerank_workers.kafka.writer import Writer


def _stamp(message: Any) -> int:
    """Unique and rising: the broker's time in microseconds, its last digits from the offset."""
    return int(message.timestamp()[1] * 1000 + message.offset() % 1000)


class KafkaDecisions(Decisions):
    def __init__(self, cluster: Cluster) -> None:
        super().__init__()
        self._cluster = cluster
        self._reader = Reader(cluster, "control", cluster.beginnings("control"))
        self._writer = Writer(cluster, {"delivery.report.only.error": False, "linger.ms": 0})
        self._writing = threading.Lock()
        self._version = 0

    def close(self) -> None:
        with self._syncing:
            self._reader.close()

    def _append(self, records: Mapping[str, bytes | None]) -> None:
        with self._writing:
            self._writer.send("control", records.items(), 0)
            self._writer.flush()

    def _catch_up(self) -> None:
        for found in self._reader.until(self._cluster.ends("control")):
            self._take(found.get(0, []))

    def poll(self) -> None:
        """Fold in what has arrived, without asking the broker whether that is all."""
        with self._syncing:
            self._take(self._reader.poll(0).get(0, []))

    def _take(self, messages: list[Any]) -> None:
        records = []
        for message in messages:
            self._version = max(self._version + 1, _stamp(message))
            key = (message.key() or b"").decode(errors="replace")
            records.append((self._version, key, message.value()))
        self._fold(records)

    def token(self) -> int:
        answers: list[Any] = []
        with self._writing, self._cluster.reaching():
            topic = self._cluster.topic("control")
            self._writer.producer.produce(
                topic, b"{}", "token", 0, lambda *sent: answers.extend(sent)
            )
            self._writer.flush()
        error, message = answers
        if error:
            raise self._cluster.unavailable(error)
        return _stamp(message)
