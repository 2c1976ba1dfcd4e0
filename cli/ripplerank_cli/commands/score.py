from itertools import chain, islice
from typing import Any

import click

from ripplerank.exports import as_csv
from ripplerank.parameters import LISTS
from ripplerank_cli import inputs, settings
from ripplerank_cli.output import json_option, print_json, print_table
lazy from ripplerank import library
lazy from ripplerank.library import Report
lazy from ripplerank.rankings import SIGNALS, flat


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@settings.model
@settings.top
@click.option("--at", metavar="TIME", help="Score as of this time, ignoring later events.")
@settings.parameters
@inputs.options
@json_option
@click.option("--csv", "to_csv", is_flag=True, help="Print one CSV table.")
def score(files: tuple[str, ...], as_json: bool, to_csv: bool, **options: Any) -> None:
    """Score files and print the top lists. FILE may be - for standard input."""
    if as_json and to_csv:
        raise click.UsageError("choose one of --json and --csv")
    batches = inputs.read(files, options)
    first = list(islice(batches, 1))  # decoding now goes on while the engine is imported
    report = library.score(
        chain(first, batches),
        model=options["model"],
        top=options["top"],
        at=options["at"],
        **settings.given_parameters(options),
    )
    if as_json:
        print_json(report)
    elif to_csv:
        lists = (*LISTS, *SIGNALS)
        rows = ({"list": name} | flat(row) for name in lists for row in getattr(report, name))
        columns = ("list", "rank", "id", "name", "score", "weight", "reach", "baseline", "members")
        click.echo(as_csv(columns, rows).encode(), nl=False)
    else:
        _print_tables(report)
    _summarise(report)
    if report.counts.refused and report.counts.refused == report.counts.read:
        raise SystemExit(1)


def _print_tables(report: Report) -> None:
    for name in LISTS:
        if rows := getattr(report, name):
            columns = ("rank", "name", "score", "weight", "reach")
            title = f"{name.replace('_', ' ').capitalize()} ({report.model}, {report.as_of})"
            print_table(title, columns, ([row[column] for column in columns] for row in rows))
    further = {
        "rising": {"name": "name", "score": "score", "reach": "accounts", "baseline": "usually"},
        "suspicious": {"name": "group", "score": "score", "weight": "reposts", "reach": "reach"},
    }
    for name, headings in further.items():
        if rows := getattr(report, name):
            cells = ([row["rank"], *(row[column] for column in headings)] for row in rows)
            print_table(
                f"{name.capitalize()} ({report.as_of})", ("rank", *headings.values()), cells
            )


def _summarise(report: Report) -> None:
    counts = report.counts
    always = {"counted": counts.counted, "outside the window": counts.outside_window}
    always["refused"] = counts.refused
    sometimes = {
        "dated after the clock": counts.waiting,
        "with no item": counts.no_item,
        "unresolved": counts.unresolved,
        "self-reposts": counts.self_reposts,
        "in other languages": counts.filtered,
        "removed": counts.removed,
        "duplicates": counts.duplicates,
        "deletes and erases": counts.retractions,
        "ignored": counts.ignored,
    }
    shown = always | {label: count for label, count in sometimes.items() if count}
    parts = ", ".join(f"{count:,} {label}" for label, count in shown.items())
    click.echo(f"{counts.read:,} events read: {parts}.", err=True)
    if not counts.live_instances:
        click.echo(f"The lists are empty because {counts.why_empty()}.", err=True)
        return
    if counts.reposts_without_item:
        click.echo(f"{counts.reposts_without_item:.0%} of reposts had no item.", err=True)
    if not report.viral_users:
        click.echo("No author has a ratio: that needs original posts in the window.", err=True)


COMMANDS = [score]
