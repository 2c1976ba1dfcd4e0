"""Which deployment a command acts on: Kafka and Redis, or the embedded service's folder."""

import getpass
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from ripplerank.errors import InputError
from ripplerank_cli.settings import Decorator, setting, several
lazy from ripplerank.decisions import Decisions
lazy from ripplerank.snapshot import mirror
lazy from ripplerank.store import Store
lazy from ripplerank.store.redis import RedisStore
lazy from ripplerank.store.sqlite import FILE_NAME, SqliteDecisions, SqliteStore
lazy from ripplerank_workers.kafka.cluster import Cluster
lazy from ripplerank_workers.kafka.control import KafkaDecisions

DEFAULT_DATA_DIR = Path("ripplerank-data")

kafka: Decorator[Any] = several(
    setting("--kafka", "Kafka's bootstrap servers, such as localhost:9092.", metavar="ADDR"),
    setting(
        "--prefix", "Begins every topic, group and Redis key.", default="ripplerank", metavar="NAME"
    ),
    setting("--events-topic", "Read this topic.  [default: PREFIX.events]", metavar="NAME"),
    setting(
        "--partitions", "Of a new events topic.", type=click.IntRange(1), default=4, metavar="N"
    ),
    setting("--kafka-tls", "Use TLS.", is_flag=True),
    setting(
        "--kafka-ca", "Use TLS and trust this file.", type=click.Path(exists=True, dir_okay=False)
    ),
    setting("--kafka-user", "Log in with SASL.", metavar="NAME"),
    setting("--kafka-password", "Best given as RIPPLERANK_KAFKA_PASSWORD.", metavar="SECRET"),
    setting(
        "--kafka-mechanism",
        "Of SASL.",
        type=click.Choice(["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"]),
        default="SCRAM-SHA-512",
    ),
)
redis: Decorator[Any] = setting(
    "--redis", "Such as redis://localhost:6379, or rediss:// for TLS.", metavar="URL"
)
data_dir: Decorator[Any] = setting(
    "--data-dir",
    f"The embedded service's folder.  [default: {DEFAULT_DATA_DIR}]",
    type=click.Path(file_okay=False, path_type=Path),
)
options: Decorator[Any] = several(data_dir, redis, kafka)


def cluster(options: dict[str, Any]) -> Cluster:
    if not options["kafka"]:
        raise click.UsageError("this needs --kafka ADDR")
    return Cluster(
        servers=options["kafka"].replace("kafka://", ""),
        prefix=options["prefix"],
        events_topic=options["events_topic"],
        partitions=options["partitions"],
        tls=options["kafka_tls"],
        ca_file=options["kafka_ca"],
        user=options["kafka_user"],
        password=options["kafka_password"],
        mechanism=options["kafka_mechanism"],
    )


def redis_store(options: dict[str, Any]) -> RedisStore:
    if not options["redis"]:
        raise click.UsageError("this needs --redis URL")
    return RedisStore(options["redis"], options["prefix"])


def is_embedded(options: dict[str, Any]) -> bool:
    return not (options["kafka"] or options["redis"])


def existing_folder(options: dict[str, Any]) -> Path:
    folder: Path = options["data_dir"] or DEFAULT_DATA_DIR
    if not (folder / FILE_NAME).exists():
        raise InputError(
            f"`ripplerank serve` has not run in the folder {folder}: "
            "name its folder with --data-dir, or give --kafka and --redis"
        )
    return folder


@dataclass
class Deployment:
    store: Store
    decisions: Decisions
    cluster: Cluster | None


@contextmanager
def opened(options: dict[str, Any], *, create: bool = False) -> Iterator[Deployment]:
    """The deployment that `options` name. Readers see its decisions as soon as the block ends."""
    if is_embedded(options):
        folder = (options["data_dir"] or DEFAULT_DATA_DIR) if create else existing_folder(options)
        with closing(SqliteStore(folder)) as file:
            table = SqliteDecisions(file)
            table.sync()
            yield Deployment(file, table, None)
            mirror(file, table.catalog)
        return

    brokers = cluster(options)
    with closing(redis_store(options)) as store:
        brokers.ensure_topics()
        with closing(KafkaDecisions(brokers)) as topic:
            topic.sync()
            yield Deployment(store, topic, brokers)
            mirror(store, topic.catalog)
            brokers.keep_events_for(topic.catalog)


def allocate_for_a_long_run() -> None:
    """Arrow's own allocator keeps what idle threads have freed. Call this before importing it."""
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


def operator() -> str:
    """Who is acting, for the audit trail."""
    with suppress(KeyError, OSError):
        return getpass.getuser()
    return "unknown"
