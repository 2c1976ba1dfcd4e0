"""The files that a command reads: their options, their progress bar and what was set aside."""

import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from ripplerank.exports import printable
from ripplerank_cli import settings

if TYPE_CHECKING:
    from ripplerank.events.batch import Batch

_REFUSALS_SHOWN = 20

options: settings.Decorator[Any] = settings.several()


def read(files: Sequence[str], options: dict[str, Any]) -> Iterator["Batch"]:
    """The files' batches. Refused lines go to stderr, with a progress bar if that is a terminal."""
    refused = 0
    for batch in _with_progress(files):
        for refusal in batch.refused[: max(0, _REFUSALS_SHOWN - refused)]:
            click.echo(f"refused {printable(str(refusal))}", file=sys.stderr)
        refused += len(batch.refused)
        yield batch
    if refused > _REFUSALS_SHOWN:
        click.echo(f"... and {refused - _REFUSALS_SHOWN:,} more were refused", err=True)


def _with_progress(files: Sequence[str]) -> Iterator["Batch"]:
    from ripplerank.events.files import read_files

    if not sys.stderr.isatty():
        yield from read_files(files)
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.SpinnerColumn(),
        "reading",
        progress.FileSizeColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)
        yield from read_files(files, lambda size: bar.advance(task, size))
