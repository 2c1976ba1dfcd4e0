import logging
import time
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import click
lazy import msgspec

from ripplerank import models, times
from ripplerank.errors import InputError, RipplerankError
from ripplerank.parameters import Parameters
from ripplerank_cli import deployment, fitting, inputs, settings
from ripplerank_cli.output import json_option, print_json
lazy from ripplerank.catalog import Offsets
lazy from ripplerank.events.batch import Batch
lazy from ripplerank.models.base import Fitted
lazy from ripplerank.models.loading import Selection, background, load_stream
lazy from ripplerank.models.options import parse_options
lazy from ripplerank.models.published import publish
lazy from ripplerank.models.saved import save
lazy from ripplerank_workers.kafka.backfill import Backfill
lazy from ripplerank_workers.kafka.cluster import Cluster

log = logging.getLogger("ripplerank.fit")

_EARLIEST_RECEIPT = 5 * times.MINUTE  # before an event's own time

_options: settings.Decorator[Any] = settings.several(
    click.argument("files", nargs=-1, metavar="[FILE]..."),
    click.option("--from", "since", metavar="TIME", help="Begin with the events of this time."),
    click.option("--to", "until", metavar="TIME", help="End before those of this time."),
    click.option("--window", metavar="D", help="Use only the last D of the stream, such as 14d."),
    click.option("--every", metavar="D", help="Keep running, and fit again this often."),
    click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Save it here."),
    click.option("--publish", is_flag=True, help="Serve it over REST and on the dashboard."),
    settings.setting("--items", "Some of hashtag,link,post.", default="hashtag,link"),
    settings.setting("--languages", "Use only these, such as en,ja.", default="", metavar="TAGS"),
    settings.setting("--seed", "The same seed gives the same fit.", default=0, metavar="N"),
    settings.top,
    json_option,
    inputs.options,
    deployment.options,
)


@click.group()
def fit() -> None:
    """Fit a model on files or on the events topic, and save or publish it."""


def _run(name: str, /, **options: Any) -> None:
    files, out, every = options["files"], options["out"], times.parse_duration(options["every"])
    if not files and not options["kafka"]:
        raise click.UsageError("give files, or --kafka and --redis to read the events topic")
    if every and not (options["window"] and (out or options["publish"])):
        raise click.UsageError("--every needs --window, and --publish or --out")
    if every and (options["until"] or "-" in files):
        raise click.UsageError(
            "--every reads its input anew each time: it takes neither --to nor -"
        )
    if out and not out.parent.is_dir():
        raise InputError(f"cannot write {out}: there is no folder {out.parent}")
    if out and out.resolve() in {Path(file).resolve() for file in files}:
        raise InputError(f"--out would overwrite the input {out}")
    model = models.model_named(name)
    parse_options(model.Options, fitting.given(model.Options, options))
    _selection(options, None)
    if not every:
        _print(_fit_once(model, options), options)
        return
    while True:
        began = time.monotonic()
        try:
            info = _fit_once(model, options).info
            log.info("fitted %s on %s events up to %s", name, f"{info.events:,}", info.until)
        except RipplerankError as error:
            log.warning("the last fit stands: %s", error)
        time.sleep(max(0, began + every / times.SECOND - time.monotonic()))


def _fit_once(model: type[Fitted], options: dict[str, Any]) -> Fitted:
    files = options["files"]
    with ExitStack() as stack:
        place = None
        if options["publish"] or not files:
            place = stack.enter_context(deployment.opened(options))
        selection = _selection(options, place)
        if files:
            batches = list(inputs.read(files, options))
        else:
            assert place and place.cluster
            batches = _topic(place.cluster, selection)
        stream = load_stream(batches, selection)
        with fitting.progress_bar() as progress:
            own = fitting.given(model.Options, options)
            fitted = model.fit(stream, seed=options["seed"], progress=progress, **own)
        if options["out"]:
            save(fitted, options["out"])
        if place and options["publish"]:
            publish(fitted, place.store, place.decisions)
    return fitted


def _selection(options: dict[str, Any], place: deployment.Deployment | None) -> Selection:
    return Selection(
        parameters=Parameters.parse(items=options["items"], languages=options["languages"]),
        since=times.parse_time(options["since"]) if options["since"] else -times.FOREVER,
        until=times.parse_time(options["until"]) if options["until"] else times.FOREVER,
        window=times.parse_duration(options["window"]),
        excluded_users=frozenset(place.decisions.catalog.excluded("user") if place else ()),
        excluded_items=frozenset(place.decisions.catalog.excluded("item") if place else ()),
        erasures=dict(sorted(place.decisions.erasures)) if place else {},
    )


def _topic(cluster: Cluster, selection: Selection) -> list[Batch]:
    """All from the first message that can hold a wanted event, for a delete may come late, and
    of those before it only what the rest needs."""
    since = selection.since
    if selection.window:
        since = max(since, min(selection.until, times.now()) - selection.window)
    start = cluster.offsets_at(since - _EARLIEST_RECEIPT) if since > _EARLIEST_RECEIPT else {}
    wanted = list(_messages(cluster, start, cluster.ends("events"), "reading the topic"))
    earlier = _messages(cluster, {}, start, "looking for earlier follows and posts")
    return [*background(earlier, wanted), *wanted]


def _messages(cluster: Cluster, start: Offsets, end: Offsets, stage: str) -> Iterator[Batch]:
    backfill = Backfill(cluster, start, end)
    start = start | backfill.skipped
    total, done = sum(at - start.get(partition, 0) for partition, at in end.items()), 0
    with fitting.progress_bar() as progress:
        for parcel in backfill:
            progress(stage, done := done + parcel.end - parcel.start, total)
            yield parcel.batch


def _print(fitted: Fitted, options: dict[str, Any]) -> None:
    info, tables = fitted.info, fitted.summary(options["top"])
    if options["as_json"]:
        print_json(msgspec.structs.asdict(info) | {"tables": tables})
    else:
        fitting.print_tables(tables)
    done = [f"Fitted {info.model} on {info.events:,} events, {info.since} to {info.until}."]
    done += [f"Saved to {options['out']}."] if options["out"] else []
    done += [f"Published at /v1/models/{info.model}."] if options["publish"] else []
    click.echo(" ".join(done), err=True)


def _add_own_options(name: str, command: click.Command) -> None:
    model = models.model_named(name)
    command.params[1:1] = fitting.flags(model.Options)
    command.help = f"{model.describe()}\n\nWith no FILE it reads the events topic."


for _name in models.names():
    _command = click.command(_name, fitting.LateCommand, help="")(_options(partial(_run, _name)))
    _command.complete = partial(_add_own_options, _name)
    fit.add_command(_command)

COMMANDS = [fit]
