from pathlib import Path
from typing import Any

import click

from ripplerank import times
from ripplerank.catalog import DEFAULT_BOARD, BoardSpec
from ripplerank.errors import InputError
from ripplerank.parameters import Parameters
from ripplerank.snapshot import STALE_AFTER, Ranking, Snapshot, Status, board_space, fetch
from ripplerank_cli import deployment, settings
from ripplerank_cli.output import json_option, print_json, print_table
lazy from ripplerank.comparison import compare
lazy from ripplerank_workers.archive import export_board, import_board
lazy from ripplerank_workers.score_topics import withdraw


@click.group()
def boards() -> None:
    """List, create, compare and switch boards.

    A board is a named view of the stream, with its own filter and parameters.
    """


@boards.command("list")
@json_option
@deployment.options
def list_boards(as_json: bool, **options: Any) -> None:
    """Show every board and its state."""
    found: list[dict[str, Any]] = []
    with deployment.opened(options) as place:
        catalog = place.decisions.catalog
        for name, spec in catalog.boards.items():
            status = fetch(place.store, board_space(name), Status)
            silent = (
                status and status.state == "live" and times.now() - status.heartbeat > STALE_AFTER
            )
            found.append(
                {
                    "name": name,
                    "served_as": sorted(catalog.names_of(name)),
                    "state": "stopped" if silent else status.state if status else "waiting",
                    "as_of": status and times.format_time(status.clock),
                    "instances": status and status.counts.live_instances,
                    "parameters": spec.parameters.describe(),
                }
            )
    if as_json:
        return print_json(found)
    usual = Parameters().describe()
    for one in found:
        one["served_as"] = ", ".join(one["served_as"])
        one["parameters"] = " ".join(
            f"{name}={','.join(value) if isinstance(value, tuple) else value}"
            for name, value in one["parameters"].items()
            if name == "half_life" or value != usual[name]
        )
    columns = ("name", "served as", "state", "as of", "instances", "parameters")
    return print_table("Boards", columns, (list(one.values()) for one in found))


@boards.command()
@click.argument("name")
@settings.parameters
@deployment.options
def create(name: str, **options: Any) -> None:
    """Add a board. It first catches up with the events that are still kept."""
    spec = BoardSpec(name=name, parameters=Parameters.parse(**settings.given_parameters(options)))
    with deployment.opened(options, create=True) as place:
        place.decisions.create_board(spec, deployment.operator())
    click.echo(f"Created {name}.", err=True)


@boards.command()
@click.argument("name")
@deployment.options
def remove(name: str, **options: Any) -> None:
    """Delete a board, its state and its records in the score topics."""
    with deployment.opened(options) as place:
        place.decisions.remove_board(name, deployment.operator())
        place.store.drop(board_space(name))
        if place.cluster and name not in place.decisions.catalog.aliases:
            withdraw(place.cluster, name)
    click.echo(f"Removed {name}.", err=True)


@boards.command()
@click.argument("name")
@click.option(
    "--to", default=DEFAULT_BOARD, show_default=True, metavar="NAME", help="Whose readers switch."
)
@deployment.options
def promote(name: str, to: str, **options: Any) -> None:
    """Switch readers to a board, all at once. Promoting the old board switches them back."""
    with deployment.opened(options) as place:
        before = place.decisions.catalog.resolve(to)
        place.decisions.catalog.board(name)
        status = fetch(place.store, board_space(name), Status)
        if status is None or status.state not in ("live", "finished"):
            state = status.state.replace("_", " ") if status else "waiting for a scorer"
            raise InputError(f"board {name} is {state}, so it has no rankings to give readers yet")
        place.decisions.promote(name, to, deployment.operator())
    undo = f"ripplerank boards promote {before}" + ("" if to == DEFAULT_BOARD else f" --to {to}")
    known = before in place.decisions.catalog.boards and before != name
    click.echo(
        f"Readers of {to} now get {name}." + (f" To undo: {undo}" if known else ""), err=True
    )


@boards.command()
@click.argument("old")
@click.argument("new")
@settings.model
@settings.top
@json_option
@deployment.options
def diff(old: str, new: str, model: str, top: int, as_json: bool, **options: Any) -> None:
    """Compare the top lists of two boards."""
    with deployment.opened(options) as place:
        before, after = (_ranking(place, name, model) for name in (old, new))
    found = {name: compare(before.lists[name], after.lists[name], top) for name in before.lists}
    if as_json:
        return print_json(found)
    for name, one in found.items():
        title = f"{name.replace('_', ' ').capitalize()}: the top {top} overlap by {one.overlap:.0%}"
        columns = ("name", f"rank in {old}", f"rank in {new}", f"score in {old}", f"score in {new}")
        rows = (
            (row.name, row.old_rank, row.new_rank, row.old_score, row.new_score) for row in one.rows
        )
        print_table(title, columns, rows)
    return None


def _ranking(place: deployment.Deployment, name: str, model: str) -> Ranking:
    twin = place.decisions.catalog.board(name).parameters.temporal_twin(model)
    if (snapshot := fetch(place.store, board_space(name), Snapshot)) is None:
        raise InputError(f"board {name} has no rankings yet")
    return snapshot.models[twin]


@boards.command()
@click.argument("name")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@deployment.options
def export(name: str, file: Path, **options: Any) -> None:
    """Write a board's parameters, events and exclusions to a new zip file."""
    with deployment.opened(options) as place:
        count = export_board(name, file, place.store, place.decisions)
    click.echo(f"{count:,} events written to {file}.", err=True)


@boards.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--board", metavar="NAME", help="Its name here.  [default: the one that it had]")
@click.option(
    "--live/--finished", default=True, show_default=True, help="Whether it follows the stream."
)
@deployment.options
def import_(file: Path, board: str | None, live: bool, **options: Any) -> None:
    """Make a new board from an export."""
    with deployment.opened(options, create=True) as place:
        name = import_board(
            file, board, place.store, place.decisions, by=deployment.operator(), live=live
        )
    click.echo(f"Imported {name}.", err=True)


COMMANDS = [boards]
