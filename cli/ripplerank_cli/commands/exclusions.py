from typing import Any

import click
import msgspec

from ripplerank.catalog import AuditEntry, Subject
from ripplerank_cli import deployment, settings
from ripplerank_cli.output import json_option, print_json, print_table
lazy from ripplerank.events.items import item_key

_subjects: settings.Decorator[Any] = settings.several(
    click.argument("subject", type=click.Choice(["user", "item"])),
    click.argument("ids", nargs=-1, required=True, metavar="ID..."),
    click.option("--reason", default="", help="Kept in the audit trail."),
    deployment.options,
)


@click.group()
def exclusions() -> None:
    """Mask accounts or items on every board, reversibly."""


def _keys(subject: Subject, ids: tuple[str, ...]) -> list[str]:
    return list(ids) if subject == "user" else [item_key(one) for one in ids]


@exclusions.command()
@_subjects
def add(subject: Subject, ids: tuple[str, ...], reason: str, **options: Any) -> None:
    """Score as if these had never appeared. A user goes by id, not by handle."""
    with deployment.opened(options) as place:
        for key in _keys(subject, ids):
            place.decisions.exclude(subject, key, deployment.operator(), reason)
    click.echo(f"{len(ids):,} excluded.", err=True)


@exclusions.command()
@_subjects
def remove(subject: Subject, ids: tuple[str, ...], reason: str, **options: Any) -> None:
    """Count these again, with their past events."""
    with deployment.opened(options) as place:
        for key in _keys(subject, ids):
            place.decisions.restore(subject, key, deployment.operator(), reason)
    click.echo(f"{len(ids):,} restored.", err=True)


@exclusions.command("list")
@json_option
@deployment.options
def list_exclusions(as_json: bool, **options: Any) -> None:
    """Show the exclusions in force."""
    with deployment.opened(options) as place:
        _print("Exclusions", place.decisions.catalog.exclusions, as_json)


@exclusions.command()
@json_option
@deployment.options
def audit(as_json: bool, **options: Any) -> None:
    """Show every decision on exclusions and boards, oldest first."""
    with deployment.opened(options) as place:
        _print("Audit trail", place.decisions.catalog.audit, as_json)


def _print(title: str, entries: list[AuditEntry], as_json: bool) -> None:
    if as_json:
        print_json(entries)
    else:
        print_table(title, AuditEntry.__struct_fields__, map(msgspec.structs.astuple, entries))


COMMANDS = [exclusions]
