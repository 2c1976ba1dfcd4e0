"""Writing to Kafka, with every message acknowledged by all replicas."""

from collections.abc import Iterable
from typing import Any

from confluent_kafka import KafkaError, Message, Producer

from ripplerank.events.batch import MAX_EVENT_BYTES, Batch
from ripplerank.events.write import native_lines
from ripplerank_workers.kafka.cluster import MAX_MESSAGE_BYTES, Cluster

_DELIVERY_SECONDS = 30

Record = tuple[str | None, bytes | None]  # a key and a value


class Writer:
    """For one thread at a time. `send` may block for room; `flush` tells what became of it all."""

    def __init__(self, cluster: Cluster, settings: dict[str, Any] | None = None) -> None:
        self.cluster = cluster
        self._failure: KafkaError | None = None
        defaults = {
            "enable.idempotence": True,
            "acks": "all",
            "compression.type": "lz4",
            "message.max.bytes": MAX_MESSAGE_BYTES,
            "message.timeout.ms": _DELIVERY_SECONDS * 1000,
            "queue.buffering.max.kbytes": 64 << 10,
            "delivery.report.only.error": True,
            "on_delivery": self._note,
        }
        with cluster.reaching():
            self.producer: Any = Producer(cluster.client_settings() | defaults | (settings or {}))

    def _note(self, error: KafkaError | None, message: Message) -> None:
        self._failure = self._failure or error

    def send(self, role: str, records: Iterable[Record], partition: int = -1) -> None:
        topic, produce = self.cluster.topic(role), self.producer.produce
        with self.cluster.reaching():
            for key, value in records:
                while True:
                    try:
                        produce(topic, value, key, partition)
                        break
                    except BufferError:
                        self.producer.poll(0.005)
                        self._raise_failure()

    def send_events(self, batch: Batch) -> None:
        """One native event a message. Keyed by id, so that copies of one keep their order."""
        keys = batch.events["id"].to_pylist()
        self.send("events", zip(keys, native_lines(batch.events), strict=True))

    def send_refused(self, batch: Batch) -> None:
        """Refused text goes as it is, so that it ends among the dead letters with the rest."""
        texts = [one.content for one in batch.refused if 0 < len(one.content) <= MAX_EVENT_BYTES]
        self.send("events", [(None, text) for text in texts])

    def flush(self) -> None:
        with self.cluster.reaching():
            # Short waits: with no report to wake it, one long wait would run to its end.
            while self.producer.flush(0.002):
                pass
        self._raise_failure()

    def _raise_failure(self) -> None:
        failure, self._failure = self._failure, None
        if failure:
            raise self.cluster.unavailable(failure)
