from typing import Any

import click

from ripplerank_cli import deployment
from ripplerank_cli.output import json_option, print_json, print_table
lazy from ripplerank.store.sqlite import SqliteStore
lazy from ripplerank_workers.doctor import Finding, check_kafka, check_redis, check_sqlite, guarded


@click.command()
@json_option
@deployment.options
def doctor(as_json: bool, **options: Any) -> None:
    """Check connections, topics, Redis's settings and the boards. Exits 1 if any check fails."""
    findings: list[Finding] = []
    if deployment.is_embedded(options):
        findings += guarded(
            "SQLite", lambda: check_sqlite(SqliteStore(deployment.existing_folder(options)))
        )
    if options["kafka"]:
        findings += guarded("Kafka", lambda: check_kafka(deployment.cluster(options)))
    if options["redis"]:
        findings += guarded("Redis", lambda: check_redis(deployment.redis_store(options)))
    if as_json:
        print_json([finding._asdict() for finding in findings])
    else:
        print_table("Checks", ("verdict", "subject", "detail"), findings)
    if any(finding.verdict == "failed" for finding in findings):
        raise SystemExit(1)


COMMANDS = [doctor]
