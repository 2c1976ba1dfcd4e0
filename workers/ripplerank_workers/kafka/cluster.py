"""How to reach Kafka, the names and settings of our topics, and where each one ends."""

import logging
import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from confluent_kafka import (
    ConsumerGroupTopicPartitions,
    IsolationLevel,
    KafkaError,
    KafkaException,
    TopicCollection,
    TopicPartition,
)
from confluent_kafka.admin import (
    AdminClient,
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    OffsetSpec,
    ResourceType,
)
from confluent_kafka.cimpl import NewTopic

from ripplerank.catalog import SLOTS, Catalog, Offsets
from ripplerank.errors import InputError, UnavailableError
from ripplerank.times import DAY, HOUR

MAX_MESSAGE_BYTES = 16 << 20
TIMEOUT_SECONDS = 10

_MILLISECOND = 1000
_APPEND_TIME = {"message.timestamp.type": "LogAppendTime"}
_COMPACTED = {"cleanup.policy": "compact", "segment.ms": HOUR // _MILLISECOND}
# A slow subscriber still sees an hour of alerts, and a tombstoned name is gone within a day.
_SCORES = _COMPACTED | {
    "min.compaction.lag.ms": HOUR // _MILLISECOND,
    "max.compaction.lag.ms": DAY // _MILLISECOND,
}
# Partitions (None: as many as asked for) and settings.
_TOPICS: dict[str, tuple[int | None, dict[str, Any]]] = {
    "events": (None, _APPEND_TIME | {"retention.ms": 21 * DAY // _MILLISECOND}),
    "batches": (SLOTS, {"retention.ms": 600_000, "segment.ms": 600_000, "segment.bytes": 64 << 20}),
    "control": (1, _APPEND_TIME | _COMPACTED),
    "dead-letters": (
        1,
        {"cleanup.policy": "compact,delete", "retention.ms": 21 * DAY // _MILLISECOND},
    ),
    "top": (4, _SCORES | {"min.compaction.lag.ms": 0, "segment.bytes": 64 << 20}),
    "scores": (4, _SCORES | {"min.compaction.lag.ms": 0, "segment.bytes": 16 << 20}),
    "alerts": (4, _SCORES),
}

ROLES = tuple(_TOPICS)

# librdkafka repeats itself several times a second while a broker is down.
_client_log = logging.getLogger("librdkafka")
_client_log.setLevel(logging.CRITICAL)


@dataclass(frozen=True)
class Cluster:
    servers: str
    prefix: str = "ripplerank"
    events_topic: str | None = None
    partitions: int = 4  # of the events topic, if it has to be created
    tls: bool = False
    ca_file: str | None = None
    user: str | None = None
    password: str | None = field(default=None, repr=False)
    mechanism: str = "SCRAM-SHA-512"

    def __post_init__(self) -> None:
        if bool(self.user) != bool(self.password):
            raise InputError("--kafka-user and --kafka-password go together")

    def topic(self, role: str) -> str:
        return (role == "events" and self.events_topic) or f"{self.prefix}.{role}"

    def group(self, name: str) -> str:
        return f"{self.prefix}-{name}"

    @property
    def ssl_context(self) -> ssl.SSLContext | None:
        return ssl.create_default_context(cafile=self.ca_file) if self.tls or self.ca_file else None

    def client_settings(self) -> dict[str, Any]:
        secure = self.tls or self.ca_file
        settings = {
            "bootstrap.servers": self.servers,
            "client.id": "ripplerank",
            "security.protocol": ("SASL_" if self.user else "")
            + ("SSL" if secure else "PLAINTEXT"),
            "ssl.ca.location": self.ca_file,
            "reconnect.backoff.max.ms": 1000,
            "socket.nagle.disable": True,
            "enable.metrics.push": False,
            "logger": _client_log,
        }
        if self.user:
            settings |= {"sasl.mechanism": self.mechanism, "sasl.username": self.user}
            settings |= {"sasl.password": self.password}
        return {name: value for name, value in settings.items() if value is not None}

    @contextmanager
    def reaching(self) -> Iterator[None]:
        try:
            yield
        except KafkaException as error:
            raise self.unavailable(error.args[0]) from error

    def unavailable(self, cause: KafkaError | str) -> UnavailableError:
        text = cause.str() if isinstance(cause, KafkaError) else cause
        return UnavailableError(f"cannot use Kafka at {self.servers}: {text}")

    @cached_property
    def admin(self) -> Any:
        """Connects on first use, and then says why if it cannot."""
        causes: list[KafkaError] = []

        def note(error: KafkaError) -> None:
            if error.code() != KafkaError._ALL_BROKERS_DOWN:
                causes[:] = [error]

        with self.reaching():
            admin: Any = AdminClient(self.client_settings() | {"error_cb": note})
        began = time.monotonic()
        while True:
            try:
                admin.list_topics(timeout=1)
                return admin
            except KafkaException as error:
                admin.poll(0)
                if time.monotonic() - began > (2 if causes else TIMEOUT_SECONDS):
                    raise self.unavailable(causes[0] if causes else error.args[0]) from error

    def ensure_topics(self) -> None:
        """Create those that are missing, with the broker's default replication."""
        with self.reaching():
            existing = self.admin.list_topics(timeout=TIMEOUT_SECONDS).topics
            missing = [
                NewTopic(
                    self.topic(role),
                    partitions or self.partitions,
                    config=settings | {"max.message.bytes": MAX_MESSAGE_BYTES},
                )
                for role, (partitions, settings) in _TOPICS.items()
                if self.topic(role) not in existing
            ]
            for created in self.admin.create_topics(missing).values() if missing else ():
                error = created.exception()
                if error and error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                    raise error
        for role in _TOPICS:
            self._await_leaders(role)

    def _await_leaders(self, role: str) -> None:
        for _ in range(50):
            try:
                self.ends(role)
                return
            except UnavailableError:
                time.sleep(0.1)
        self.ends(role)

    def settings_of(self, role: str) -> dict[str, str]:
        resource = ConfigResource(ResourceType.TOPIC, self.topic(role))
        with self.reaching():
            [found] = self.admin.describe_configs(
                [resource], request_timeout=TIMEOUT_SECONDS
            ).values()
            return {name: entry.value for name, entry in found.result().items()}

    def missing_retention(self, catalog: Catalog) -> int | None:
        """The `retention.ms` that rebuilding every board needs, if the events topic has less."""
        spans = [board.parameters.retention for board in catalog.boards.values()]
        needed = (
            -1 if None in spans else (2 * max(filter(None, spans), default=0) + DAY) // _MILLISECOND
        )
        kept = int(self.settings_of("events")["retention.ms"])
        return None if kept == -1 or 0 <= needed <= kept else needed

    def keep_events_for(self, catalog: Catalog) -> None:
        """Lengthen the retention of our own events topic. Someone else's is theirs to set."""
        if self.events_topic is None and (needed := self.missing_retention(catalog)):
            entry = ConfigEntry(
                "retention.ms", str(needed), incremental_operation=AlterConfigOpType.SET
            )
            resource = ConfigResource(
                ResourceType.TOPIC, self.topic("events"), incremental_configs=[entry]
            )
            with self.reaching():
                self.admin.incremental_alter_configs([resource])[resource].result()

    def _describe(self, role: str) -> Any:
        topics = TopicCollection([self.topic(role)])
        with self.reaching():
            [found] = self.admin.describe_topics(topics, request_timeout=TIMEOUT_SECONDS).values()
            return found.result()

    def origin(self) -> str:
        """The events topic's id, which changes if the topic is deleted and made again."""
        return str(self._describe("events").topic_id)

    def partitions_of(self, role: str) -> list[int]:
        return [partition.id for partition in self._describe(role).partitions]

    def _offsets(self, role: str, spec: Any, level: Any = IsolationLevel.READ_COMMITTED) -> Offsets:
        wanted = {
            TopicPartition(self.topic(role), number): spec for number in self.partitions_of(role)
        }
        with self.reaching():
            found = self.admin.list_offsets(
                wanted, isolation_level=level, request_timeout=TIMEOUT_SECONDS
            )
            return {place.partition: answer.result().offset for place, answer in found.items()}

    def beginnings(self, role: str) -> Offsets:
        return self._offsets(role, OffsetSpec.earliest())

    def ends(self, role: str, *, open_transactions: bool = False) -> Offsets:
        """By default, up to the first transaction that is still open."""
        level = (
            IsolationLevel.READ_UNCOMMITTED if open_transactions else IsolationLevel.READ_COMMITTED
        )
        return self._offsets(role, OffsetSpec.latest(), level)

    def forwarded(self) -> Offsets:
        """How far ingest has come in the events topic, for the partitions that it has begun."""
        asked = [ConsumerGroupTopicPartitions(self.group("ingest"))]
        # A client that has once asked a group's coordinator never reconnects to it after a restart.
        admin = replace(self).admin
        with self.reaching():
            [found] = admin.list_consumer_group_offsets(
                asked, request_timeout=TIMEOUT_SECONDS
            ).values()
            places = found.result().topic_partitions
        return {one.partition: one.offset for one in places if one.topic == self.topic("events")}

    def offsets_at(self, instant: int) -> Offsets:
        """The first events received at or after this time."""
        ends = self.ends("events")
        found = self._offsets("events", OffsetSpec.for_timestamp(instant // _MILLISECOND))
        return {partition: ends[partition] if at < 0 else at for partition, at in found.items()}
