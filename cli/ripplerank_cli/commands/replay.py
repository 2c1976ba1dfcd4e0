from typing import Any

import click
lazy from rich.console import Console
lazy from rich.progress import Progress

from ripplerank.catalog import BoardSpec, Offsets
from ripplerank.errors import InputError
from ripplerank.parameters import Parameters
from ripplerank.times import parse_time
from ripplerank_cli import deployment, inputs, live, settings
lazy from ripplerank_workers.kafka.cluster import Cluster
lazy from ripplerank_workers.replay import building, replay_batches, replay_topic
lazy from ripplerank_workers.scorer import Scorer


@click.command()
@click.argument("files", nargs=-1, callback=live.existing, metavar="[FILE]...")
@click.option("--board", required=True, metavar="NAME", help="The new board.")
@click.option(
    "--from", "since", metavar="TIME", help="Begin with what Kafka received at this time."
)
@click.option("--to", "until", metavar="TIME", help="End before what it received at this time.")
@click.option(
    "--from-offsets", metavar="LIST", help="Begin at these: 500, or by partition 0:500,1:480."
)
@click.option("--to-offsets", metavar="LIST", help="End before these.")
@click.option("--live", "goes_live", is_flag=True, help="Then catch up and follow the stream.")
@live.speed
@settings.parameters
@deployment.options
@inputs.options
def replay(files: tuple[str, ...], board: str, goes_live: bool, **options: Any) -> None:
    """Build a new board from files, or from a range of the events topic.

    The other boards go on undisturbed. See `boards diff` and `boards promote` for what comes next.
    """
    start, stop = (
        (options["since"], options["from_offsets"]),
        (options["until"], options["to_offsets"]),
    )
    if files and any(start + stop):
        raise click.UsageError("a range is of the topic: give it or files, not both")
    if all(start) or all(stop) or (goes_live and any(stop)):
        raise click.UsageError("give one beginning and one end at most; --live has no end")
    if not files and not options["kafka"]:
        raise click.UsageError("give files, or --kafka and --redis to replay the events topic")
    parameters = Parameters.parse(**settings.given_parameters(options))
    with deployment.opened(options, create=True) as place:
        first: Offsets = {}
        last: Offsets = {}
        if place.cluster and not files:
            first = _offsets(place.cluster, *start) or {}
            last = _offsets(place.cluster, *stop) or place.cluster.ends("events")
        total = sum(max(0, end - first.get(one, 0)) for one, end in last.items())
        if not (files or goes_live or total):
            raise InputError(
                "the events topic holds nothing in that range (--from and --to are the times "
                "at which Kafka received events, not the events' own)"
            )
        spec = BoardSpec(
            name=board, parameters=parameters, start=first, stop=None if goes_live else last
        )
        with building(spec, place.store, place.decisions, deployment.operator()) as scorer:
            if place.cluster and not files:
                _replay_topic(scorer, place.cluster, options["speed"], total)
            else:
                replay_batches(scorer, inputs.read(files, options), options["speed"])
    counts = scorer.status.counts
    next_step = "a scorer takes it on from here" if goes_live else "it is finished"
    click.echo(
        f"Board {board}: {counts.read:,} events read, {counts.counted:,} counted; {next_step}.",
        err=True,
    )


def _replay_topic(scorer: Scorer, cluster: Cluster, speed: float | None, total: int) -> None:
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("replaying", total=total)
        replay_topic(scorer, cluster, speed, lambda count: bar.advance(task, count))


def _offsets(cluster: Cluster, time: str | None, listed: str | None) -> Offsets | None:
    if time:
        return cluster.offsets_at(parse_time(time))
    if not listed:
        return None
    ends = cluster.ends("events")
    try:
        pairs = [part.split(":") for part in listed.split(",")]
        given = (
            {int(one): int(at) for one, at in pairs}
            if ":" in listed
            else dict.fromkeys(ends, int(listed))
        )
    except ValueError:
        given = {}
    if given.keys() != ends.keys() or min(given.values()) < 0:
        raise InputError(
            f"{listed!r}: give one offset, or PARTITION:OFFSET for each of {sorted(ends)}"
        )
    return {partition: min(at, ends[partition]) for partition, at in given.items()}


COMMANDS = [replay]
