"""What commands print."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import click
lazy import msgspec
lazy from rich import box
lazy from rich.console import Console
lazy from rich.table import Table
lazy from rich.text import Text

from ripplerank.exports import printable

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def print_json(value: object) -> None:
    click.echo(msgspec.json.format(msgspec.json.encode(value)))


def print_table(
    title: str,
    columns: Sequence[str],
    rows: Iterable[Sequence[object]],
    spell: Callable[[Any], object] = lambda value: value,
) -> None:
    """Numbers go to the right. Text is shown as it is, never as markup."""
    table = Table(box=box.SIMPLE_HEAD, title=Text(printable(title), "bold"), title_justify="left")
    table.min_width = len(title)
    rows = list(rows)
    for index, column in enumerate(columns):
        numeric = any(isinstance(row[index], int | float) for row in rows)
        table.add_column(column, justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(_cell(spell(value))) for value in row))
    Console().print(table)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.2f}" if abs(value) >= 0.1 or not value else f"{value:.2g}"
    if isinstance(value, int):
        return f"{value:,}"
    return "" if value is None else printable(str(value))
