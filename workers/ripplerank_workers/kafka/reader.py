"""Reading chosen offsets of a topic, outside any consumer group."""

import time
from collections.abc import Iterator
from typing import Any

from confluent_kafka import Consumer, KafkaError, TopicPartition

from ripplerank.catalog import Offsets
from ripplerank_workers.kafka.cluster import Cluster

_SILENCE_SECONDS = 30
_MESSAGES = 20_000


class Reader:
    """For one thread at a time. It sees no message of an aborted transaction."""

    def __init__(self, cluster: Cluster, role: str, start: Offsets) -> None:
        """`start` must be within the log: if retention overtakes it, reading raises."""
        self.positions = dict(start)
        self._cluster, self._topic = cluster, cluster.topic(role)
        settings = {
            "group.id": f"{cluster.prefix}-reader",  # required, though never joined
            "enable.auto.commit": False,
            "isolation.level": "read_committed",
            "auto.offset.reset": "error",
            "enable.partition.eof": True,
            "fetch.wait.max.ms": 100,
            "fetch.queue.backoff.ms": 10,
            "queued.max.messages.kbytes": 16 << 10,
        }
        with cluster.reaching():
            self._consumer: Any = Consumer(cluster.client_settings() | settings)
            self._consumer.assign([TopicPartition(self._topic, *place) for place in start.items()])

    def close(self) -> None:
        self._consumer.close()

    def pause(self, partition: int, paused: bool) -> None:
        action = self._consumer.pause if paused else self._consumer.resume
        with self._cluster.reaching():
            action([TopicPartition(self._topic, partition)])

    def poll(self, seconds: float) -> dict[int, list[Any]]:
        """Messages by partition. `positions` moves past them, and past any that cannot be seen."""
        found: dict[int, list[Any]] = {}
        with self._cluster.reaching():
            messages = self._consumer.consume(_MESSAGES, seconds)
        for message in messages:
            if (error := message.error()) is None:
                found.setdefault(message.partition(), []).append(message)
            elif error.code() == KafkaError._PARTITION_EOF:
                self._reach(message.partition(), message.offset())
            elif not error.retriable():
                raise self._cluster.unavailable(error)
        for partition, some in found.items():
            self._reach(partition, some[-1].offset() + 1)
        return found

    def _reach(self, partition: int, position: int) -> None:
        self.positions[partition] = max(self.positions[partition], position)

    def until(self, end: Offsets) -> Iterator[dict[int, list[Any]]]:
        """Poll until every partition has reached `end`. It may read beyond."""
        heard = time.monotonic()
        while any(position < end[partition] for partition, position in self.positions.items()):
            before = dict(self.positions)
            yield self.poll(0.02)
            if self.positions != before:
                heard = time.monotonic()
            elif time.monotonic() - heard > _SILENCE_SECONDS:
                raise self._cluster.unavailable(f"{self._topic} has stopped delivering")


def latest_values(cluster: Cluster, role: str, partition: int) -> dict[str, bytes]:
    """What one partition of a compacted topic amounts to."""
    end = cluster.ends(role, open_transactions=True)
    reader = Reader(cluster, role, {partition: cluster.beginnings(role)[partition]})
    values: dict[bytes | None, bytes | None] = {}
    try:
        for found in reader.until(end):
            values |= {one.key(): one.value() for one in found.get(partition, ())}
    finally:
        reader.close()
    return {key.decode(): value for key, value in values.items() if key and value is not None}
