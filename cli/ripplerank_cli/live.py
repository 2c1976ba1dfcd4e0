"""The options that choose a live source or a pace."""

from typing import Any

import click

from ripplerank_cli.settings import Decorator, setting, several

speed: Decorator[Any] = click.option(
    "--speed",
    type=click.FloatRange(0, min_open=True),
    metavar="X",
    help="Play at X times the events' own pace.  [default: as fast as possible]",
)
bluesky: Decorator[Any] = several(
    click.option("--bluesky", is_flag=True, help="Read Bluesky's public stream."),
    setting("--bluesky-url", "The Jetstream server.  [default: one of Bluesky's]", metavar="URL"),
)
