"""The files that a command reads: their options, their progress bar and what was set aside."""

import sys
from collections.abc import Iterator, Sequence
from typing import Any

import click
lazy from rich import progress
lazy from rich.console import Console

from ripplerank.events.reading import COLUMNS, DATE_ORDERS, FORMATS, Reading, parse_columns
from ripplerank.exports import printable
from ripplerank_cli import settings
lazy from ripplerank.events.batch import Batch
lazy from ripplerank.events.files import read_files
lazy from ripplerank.events.sources import stored_size

_REFUSALS_SHOWN = 20

options: settings.Decorator[Any] = settings.several(
    settings.setting(
        "--format", "The files' format.  [default: recognised]", type=click.Choice(FORMATS)
    ),
    settings.setting(
        "--column",
        f"The column of a table that holds a field: {', '.join(COLUMNS)}. May be repeated.",
        multiple=True,
        metavar="FIELD=HEADER",
    ),
    settings.setting(
        "--date-order", "How to read a date such as 01/02/2024.", type=click.Choice(DATE_ORDERS)
    ),
    settings.setting(
        "--encoding", "The files' text encoding.  [default: recognised]", metavar="NAME"
    ),
)


def _reading(options: dict[str, Any]) -> Reading:
    columns = parse_columns(options.get("column") or ())
    return Reading(
        options.get("format"), columns, options.get("date_order"), options.get("encoding")
    )


def read(files: Sequence[str], options: dict[str, Any]) -> Iterator[Batch]:
    """The files' batches. Refused lines go to stderr, with a progress bar if that is a terminal."""
    refused = 0
    for batch in _with_progress(files, _reading(options)):
        for warning in batch.warnings:
            click.echo(f"warning: {printable(warning)}", file=sys.stderr)
        for refusal in batch.refused[: max(0, _REFUSALS_SHOWN - refused)]:
            click.echo(f"refused {printable(str(refusal))}", file=sys.stderr)
        refused += len(batch.refused)
        yield batch
    if refused > _REFUSALS_SHOWN:
        click.echo(f"... and {refused - _REFUSALS_SHOWN:,} more were refused", err=True)


def _with_progress(files: Sequence[str], reading: Reading) -> Iterator[Batch]:
    if not sys.stderr.isatty():
        yield from read_files(files, reading=reading)
        return
    total = stored_size(files)
    columns: list[Any] = [progress.SpinnerColumn(), "reading"]
    if total is None:
        columns += [progress.FileSizeColumn(), progress.TimeElapsedColumn()]
    else:
        columns += [progress.BarColumn(), progress.TaskProgressColumn(), progress.DownloadColumn()]
        columns.append(progress.TimeRemainingColumn())
    console = Console(stderr=True)
    with progress.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=total)
        yield from read_files(files, lambda size: bar.advance(task, size), reading)
