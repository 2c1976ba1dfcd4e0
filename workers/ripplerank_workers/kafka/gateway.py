"""Where the API's writes go when there is a Kafka."""

import queue
from contextlib import suppress

from ripplerank.events.batch import Batch
from ripplerank_workers.kafka.cluster import Cluster
from ripplerank_workers.kafka.control import KafkaDecisions
from ripplerank_workers.kafka.writer import Writer


class KafkaGateway:
    def __init__(self, cluster: Cluster) -> None:
        cluster.ensure_topics()
        self.decisions = KafkaDecisions(cluster)
        self._cluster = cluster
        # A writer for each request under way, so that each learns of its own failures only.
        self._idle: queue.SimpleQueue[Writer] = queue.SimpleQueue()

    def submit(self, batch: Batch) -> None:
        writer = None
        with suppress(queue.Empty):
            writer = self._idle.get_nowait()
        writer = writer or Writer(self._cluster)
        writer.send_events(batch)
        writer.flush()
        self._idle.put(writer)
