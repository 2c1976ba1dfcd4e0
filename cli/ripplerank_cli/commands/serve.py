import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import click

from ripplerank.parameters import Parameters
from ripplerank_cli import deployment, inputs, listening, live, settings
lazy from ripplerank.events.batch import Batch
lazy from ripplerank_workers import bluesky, sources
lazy from ripplerank_workers.embedded import Delivery, Runner
lazy from ripplerank_workers.kafka.gateway import KafkaGateway
lazy from ripplerank_workers.sources import LIVE_HALF_LIFE


@click.command()
@click.argument("files", nargs=-1, callback=live.existing, metavar="[FILE]...")
@click.option("--demo", is_flag=True, help="Play a simulated stream as if it were live.")
@live.bluesky
@live.speed
@deployment.data_dir
@listening.options
@settings.parameters
@settings.history
@inputs.options
def serve(files: tuple[str, ...], demo: bool, **options: Any) -> None:
    """Run the whole service in this process, with its state in SQLite.

    Events come from the files, the demo or Bluesky, and from POST /v1/events.
    """
    if bool(files) + demo + options["bluesky"] > 1:
        raise click.UsageError("choose one of FILE, --demo and --bluesky")
    deployment.allocate_for_a_long_run()
    configured = settings.configured_boards(options)
    bound = listening.bind(options)
    with ExitStack() as cleanup:
        folder = options["data_dir"] or deployment.DEFAULT_DATA_DIR
        if demo and not options["data_dir"]:  # made-up events stay out of real state
            folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="ripplerank-")))
        default = (
            Parameters.parse(half_life=LIVE_HALF_LIFE)
            if demo or options["bluesky"]
            else Parameters()
        )
        runner = Runner(folder, configured, default, options["history"])
        cleanup.callback(runner.stop)
        runner.start(
            _source(runner, files, demo, options) if files or demo or options["bluesky"] else None
        )
        listening.serve(bound, runner.store, runner, runner.stopping)
    if runner.failure:
        raise runner.failure


def _source(
    runner: Runner, files: tuple[str, ...], demo: bool, options: dict[str, Any]
) -> Iterator[Delivery]:
    if demo:
        for batch, behind in sources.demo(runner.stopping):
            yield Delivery(batch, catching_up=behind)
    elif files:
        # A pipe or a paced file has no end to catch up with.
        yield Delivery(Batch(), catching_up=not options["speed"] and "-" not in files)
        yield from map(Delivery, sources.Pace(options["speed"]).of(inputs.read(files, options)))
    else:
        url = options["bluesky_url"] or bluesky.DEFAULT_URL
        yield Delivery(Batch(), catching_up=False)
        for batch, cursor in bluesky.follow(url, runner.cursors.get(url), runner.stopping):
            yield Delivery(batch, {url: cursor})


@click.command()
@deployment.redis
@deployment.kafka
@listening.options
def api(**options: Any) -> None:
    """Serve REST from Redis. With --kafka it also takes events and exclusions."""
    bound = listening.bind(options)
    with closing(deployment.redis_store(options)) as store, ExitStack() as cleanup:
        gateway = None
        if options["kafka"]:
            gateway = KafkaGateway(deployment.cluster(options))
            cleanup.callback(gateway.decisions.close)
        listening.serve(bound, store, gateway, threading.Event())


COMMANDS = [serve, api]
