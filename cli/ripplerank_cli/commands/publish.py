import signal
import threading
from contextlib import closing
from typing import Any

import click

from ripplerank_cli import deployment, inputs, live
lazy from ripplerank_workers import bluesky
lazy from ripplerank_workers.kafka.control import KafkaDecisions
lazy from ripplerank_workers.kafka.writer import Writer
lazy from ripplerank_workers.sources import Pace


@click.command()
@click.argument("files", nargs=-1, callback=live.existing, metavar="FILE...")
@live.bluesky
@live.speed
@deployment.kafka
@inputs.options
def publish(files: tuple[str, ...], **options: Any) -> None:
    """Send files, or Bluesky's stream, to the events topic: one native event a message."""
    if bool(files) == options["bluesky"]:
        raise click.UsageError("give FILE or --bluesky")
    cluster = deployment.cluster(options)
    cluster.ensure_topics()
    writer, sent = Writer(cluster), 0
    try:
        if options["bluesky"]:
            sent = _relay_bluesky(writer, options["bluesky_url"])
        for batch in Pace(options["speed"]).of(inputs.read(files, options)):
            writer.send_events(batch)
            writer.send_refused(batch)
            sent += len(batch.events)
    finally:
        writer.flush()
    click.echo(f"{sent:,} events sent to {cluster.topic('events')}.", err=True)


def _relay_bluesky(writer: Writer, url: str | None) -> int:
    """The cursor is kept in the control topic, and only once Kafka has the events before it."""
    url, stop, sent = url or bluesky.DEFAULT_URL, threading.Event(), 0
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    with closing(KafkaDecisions(writer.cluster)) as decisions:
        decisions.sync()
        for batch, cursor in bluesky.follow(url, decisions.cursors.get(url), stop):
            writer.send_events(batch)
            writer.send_refused(batch)
            writer.flush()
            decisions.keep_cursor(url, cursor)
            sent += len(batch.events)
    return sent


COMMANDS = [publish]
