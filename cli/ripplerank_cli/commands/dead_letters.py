from typing import Any

import click

from ripplerank_cli import deployment, settings
from ripplerank_cli.output import json_option, print_json, print_table
lazy from ripplerank_workers.kafka import dead_letters as topic
lazy from ripplerank_workers.kafka.cluster import Cluster
lazy from ripplerank_workers.kafka.dead_letters import read_letters
lazy from ripplerank_workers.records import DeadLetter

_selection: settings.Decorator[Any] = settings.several(
    click.option("--reason", default="", metavar="TEXT", help="Only those whose reason has this."),
    deployment.kafka,
)


@click.group("dead-letters")
def dead_letters() -> None:
    """List the events that workers have set aside, or send them again."""


def _chosen(cluster: Cluster, reason: str) -> dict[str, DeadLetter]:
    return {key: one for key, one in read_letters(cluster).items() if reason in one.reason}


@dead_letters.command("list")
@json_option
@_selection
def list_letters(reason: str, as_json: bool, **options: Any) -> None:
    """Show each one's position, reason and content."""
    letters = list(_chosen(deployment.cluster(options), reason).values())
    if as_json:
        print_json(letters)
    else:
        rows = ((one.partition, one.offset, one.reason, one.content[:80]) for one in letters)
        print_table("Dead letters", ("partition", "offset", "reason", "content"), rows)


@dead_letters.command()
@_selection
def resend(reason: str, **options: Any) -> None:
    """Put them back in the events topic. Those that are still bad are set aside again."""
    cluster = deployment.cluster(options)
    letters = _chosen(cluster, reason)
    sent = topic.resend(cluster, letters)
    left = f" {len(letters) - sent:,} were not kept whole, and stay." if sent < len(letters) else ""
    click.echo(f"{sent:,} sent again.{left}", err=True)


COMMANDS = [dead_letters]
