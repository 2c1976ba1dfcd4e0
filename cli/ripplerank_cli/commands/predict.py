from pathlib import Path
from typing import Any

import click

from ripplerank.errors import InputError
from ripplerank_cli import deployment, settings
from ripplerank_cli.output import json_option, print_json
lazy from ripplerank.models.prediction import Topical, first_published, topical
lazy from ripplerank.models.published import Published
lazy from ripplerank.models.saved import load
lazy from ripplerank.models.tables import Table
lazy from ripplerank_cli.fitting import print_tables


@click.command()
@click.argument("text")
@click.option("--author", default="", metavar="USER", help="Who would post it: an id or a handle.")
@click.option(
    "--fit",
    "path",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A file that `fit --out` saved.  [default: a published fit]",
)
@click.option(
    "--model",
    "name",
    metavar="NAME",
    help="The published fit to use.  [default: the first there is of reposts, v2s and topics]",
)
@settings.top
@json_option
@deployment.options
def predict(text: str, author: str, path: Path | None, name: str | None, **options: Any) -> None:
    """Give a draft post's topics, and the followers who are likeliest to repost it."""
    if path and name:
        raise click.UsageError("--model chooses among published fits, so it cannot go with --fit")
    found = _fit(path, name, options).predict(text, author, options["top"])
    if options["as_json"]:
        print_json(found)
        return
    topics: Any = [[one.topic, one.name, one.probability] for one in found.topics]
    tables = [Table("Topics", ["topic", "top words", "probability"], topics)]
    if found.rated:
        reposters: Any = [[one.name, one.probability] for one in found.reposters]
        note = f"Of {found.rated:,} users rated by {found.model}, fitted at {found.fitted_at}."
        tables.append(Table("Likely reposters", ["user", "probability"], reposters, note))
    print_tables(tables)
    for fallback in found.fallbacks:
        click.echo(fallback, err=True)


def _fit(path: Path | None, name: str | None, options: dict[str, Any]) -> Topical:
    if path:
        return topical(load(path))
    with deployment.opened(options) as place:
        found = first_published(
            Published(place.store, place.decisions), place.decisions.catalog, name
        )
    if found is None:
        raise InputError(
            f"no fit of {name or 'reposts, v2s or topics'} is published: "
            "give --fit FILE, or see `ripplerank fit --help`"
        )
    return found


COMMANDS = [predict]
