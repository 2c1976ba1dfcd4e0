from contextlib import closing
from typing import Any

import click
lazy from prometheus_client import start_http_server

from ripplerank.errors import InputError
from ripplerank.parameters import DEFAULT_MODEL, TEMPORAL_MODELS, Parameters
from ripplerank.times import SECOND, parse_duration
from ripplerank_cli import deployment, logs, settings
from ripplerank_cli.settings import setting
lazy from ripplerank_workers.kafka.control import KafkaDecisions
lazy from ripplerank_workers.owner import Shared
lazy from ripplerank_workers.score_topics import TopicSettings
lazy from ripplerank_workers.watchdog import Watchdog
lazy from ripplerank_workers.worker import Worker


@click.command()
@setting(
    "--role",
    "Decode events, run boards, or both.",
    type=click.Choice(["ingest", "scorer", "all"]),
    default="all",
)
@deployment.redis
@deployment.kafka
@settings.parameters
@settings.history
@setting(
    "--topic-model",
    "The score topics' model.",
    type=click.Choice(TEMPORAL_MODELS),
    default=DEFAULT_MODEL,
)
@setting(
    "--alert-top",
    "Alert on entering the top K.",
    type=click.IntRange(1, 666),
    default=10,
    metavar="K",
)
@setting(
    "--session-timeout",
    "Silence after which another worker takes over.",
    default="10s",
    metavar="D",
)
@setting("--stall-timeout", "Exit after this long without progress.", default="5m", metavar="D")
@setting(
    "--metrics-port", "Serve this worker's own metrics.", type=click.IntRange(1, 65535), metavar="P"
)
@setting("--metrics-host", "On this address.", default="127.0.0.1", metavar="H")
@logs.option
def worker(role: str, **options: Any) -> None:
    """Run Faust agents: Kafka in; state and rankings to Redis; score topics out."""
    deployment.allocate_for_a_long_run()
    configured = settings.configured_boards(options)
    session, stall = (_seconds(options[name]) for name in ("session_timeout", "stall_timeout"))
    cluster = deployment.cluster(options)
    store = None if role == "ingest" else deployment.redis_store(options)
    cluster.ensure_topics()
    logs.configure(options["log_format"])

    if options["metrics_port"]:
        _serve_metrics(options["metrics_host"], options["metrics_port"])
    with closing(KafkaDecisions(cluster)) as decisions:
        watchdog, scoring = Watchdog(stall), None
        decisions.sync()
        if store:
            decisions.ensure_boards(configured, Parameters())
            cluster.keep_events_for(decisions.catalog)
            topics = TopicSettings(options["topic_model"], options["alert_top"])
            scoring = Shared(
                cluster, store, decisions, watchdog, session, configured, topics, options["history"]
            )
        Worker(
            cluster, decisions, watchdog, session, ingests=role != "scorer", scoring=scoring
        ).run()


def _seconds(duration: str) -> float:
    if (span := parse_duration(duration)) is None:
        raise InputError("a timeout cannot be none")
    return span / SECOND


def _serve_metrics(host: str, port: int) -> None:
    try:
        start_http_server(port, host)
    except OSError as error:
        raise InputError(f"cannot listen on {host}:{port}: {error.strerror}") from error


COMMANDS = [worker]
