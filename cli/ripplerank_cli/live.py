"""The options of commands that feed a running service: files, a live source, a pace."""

from pathlib import Path
from typing import Any

import click

from ripplerank.errors import InputError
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


def existing(
    context: click.Context, option: click.Parameter, files: tuple[str, ...]
) -> tuple[str, ...]:
    """A missing file is reported before any server is started or contacted."""
    for name in files:
        if name != "-" and not Path(name).exists():
            raise InputError(f"{name}: no such file")
    return files
