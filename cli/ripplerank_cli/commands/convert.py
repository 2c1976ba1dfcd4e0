import sys
from typing import Any

import click

from ripplerank_cli import inputs
lazy from ripplerank.events.write import native_lines


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@inputs.options
def convert(files: tuple[str, ...], **options: Any) -> None:
    """Write files of any format to standard output as native events, one a line.

    FILE may be a folder, or - for standard input.
    """
    written = refused = ignored = 0
    for batch in inputs.read(files, options):
        sys.stdout.buffer.write(b"\n".join([*native_lines(batch.events), b""]))
        sys.stdout.buffer.flush()
        written += len(batch.events)
        refused += len(batch.refused)
        ignored += len(batch.ignored)
    click.echo(f"{written:,} events written, {refused:,} refused, {ignored:,} ignored.", err=True)
    if refused and not (written or ignored):
        raise SystemExit(1)


COMMANDS = [convert]
