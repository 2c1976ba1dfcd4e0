"""Ingest: decodes runs of the events topic into parcels for the scorers. It keeps no state."""

from prometheus_client import Counter

from ripplerank.engine.erasures import erasures_in
from ripplerank_workers.kafka.cluster import MAX_MESSAGE_BYTES, Cluster
from ripplerank_workers.kafka.control import KafkaDecisions
from ripplerank_workers.kafka.dead_letters import letters_of
from ripplerank_workers.kafka.parcels import Run, parcels_of
from ripplerank_workers.kafka.writer import Writer

_EVENTS = Counter("ripplerank_ingested", "Events that this worker has decoded")
_DEAD_LETTERS = Counter("ripplerank_dead_letters", "Events that this worker has set aside")


class Ingest:
    def __init__(self, cluster: Cluster, decisions: KafkaDecisions) -> None:
        self._decisions = decisions
        self._writer = Writer(cluster, {"compression.type": "none", "linger.ms": 0})

    def forward(self, run: Run) -> None:
        """Returns once Kafka has acknowledged everything, so the run's offset may be committed."""
        boards = self._decisions.catalog.boards.values()
        slots = {board.slot for board in boards if board.stop is None and not board.held}
        for parcel in parcels_of(run):
            self._decisions.erase(erasures_in(parcel.batch.events))
            self._writer.send("dead-letters", letters_of(parcel), 0)
            # One too large to send leaves a gap, which its boards read for themselves.
            if len(packed := parcel.to_bytes()) < MAX_MESSAGE_BYTES - 1024:
                for slot in slots:
                    self._writer.send("batches", [(None, packed)], slot)
            _EVENTS.inc(len(parcel.batch.events))
            _DEAD_LETTERS.inc(len(parcel.batch.refused))
        self._writer.flush()
