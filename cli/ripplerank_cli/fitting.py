"""What `fit` and `evaluate` share: flags made from a struct, a progress bar, and tables."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import click
lazy from msgspec import inspect
lazy from rich import progress
lazy from rich.console import Console

from ripplerank.exports import printable
from ripplerank_cli.output import print_table
lazy from ripplerank.models.options import Options, Progress
lazy from ripplerank.models.tables import Table, shown


class LateCommand(click.Command):
    """Gains its last options only when it is used, so that `--help` imports no model."""

    complete: Callable[[LateCommand], None] | None = None

    def _finish(self) -> None:
        complete, self.complete = self.complete, None
        if complete:
            complete(self)

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        self._finish()
        return super().get_params(ctx)

    def get_short_help_str(self, limit: int = 45) -> str:
        if not self.help:
            self._finish()
        return super().get_short_help_str(limit)


def flags(form: type[Options]) -> Iterator[click.Option]:
    """One for each field. Its value is None unless it is given."""
    struct: Any = inspect.type_info(form)
    for field in struct.fields:
        kind, help = field.type, ""
        while isinstance(kind, inspect.Metadata | inspect.UnionType):
            if isinstance(kind, inspect.Metadata):
                help = (kind.extra_json_schema or {}).get("description", "")
                kind = kind.type
            else:
                kind = kind.types[0]
        flag = field.name.replace("_", "-")
        if isinstance(kind, inspect.BoolType):
            help += f"  [default: {'' if field.default else 'no-'}{flag}]"
            yield click.Option([f"--{flag}/--no-{flag}"], default=None, help=help)
            continue
        plain = {inspect.IntType: int, inspect.FloatType: float}.get(type(kind), str)
        yield click.Option(
            [f"--{flag}"],
            type=click.Choice(kind.values) if isinstance(kind, inspect.LiteralType) else plain,
            help=help if field.default is None else f"{help}  [default: {field.default}]",
        )


def given(form: type[Options], options: dict[str, Any]) -> dict[str, Any]:
    return {name: options[name] for name in form.__struct_fields__ if options[name] is not None}


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Shown on a terminal, from the first report on."""
    console = Console(stderr=True)
    bar = progress.Progress(console=console, transient=True, disable=not console.is_terminal)
    task, current = bar.add_task(""), None

    def report(stage: str, done: int, total: int) -> None:
        nonlocal current
        if stage != current:
            current = stage
            bar.start()
            bar.reset(task, description=stage, total=total)
        bar.update(task, completed=done, total=total)

    try:
        yield report
    finally:
        if current and console.is_terminal:
            bar.stop()


def print_tables(tables: Iterable[Table]) -> None:
    for table in tables:
        print_table(table.title, table.columns, table.rows, shown)
        if table.note:
            click.echo(click.wrap_text(printable(table.note), 100, "  ", "  ") + "\n")
