from pathlib import Path
from typing import Any

import click

from ripplerank.errors import InputError
from ripplerank.evaluate import DEFAULT_TASKS, names, task_named
from ripplerank.parameters import Parameters
from ripplerank_cli import fitting, inputs, settings
from ripplerank_cli.output import json_option, print_json
lazy from ripplerank.evaluate.html import page
lazy from ripplerank.evaluate.task import Trial
lazy from ripplerank.models.options import parse_options


@click.command(cls=fitting.LateCommand)
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option(
    "--task",
    "tasks",
    type=click.Choice(names()),
    multiple=True,
    default=DEFAULT_TASKS,
    show_default=True,
    help="An experiment to run; may be repeated.",
)
@click.option(
    "--report",
    "--html",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write a self-contained HTML page, with plots.",
)
@json_option
@settings.parameters
@inputs.options
def evaluate(
    files: tuple[str, ...], tasks: tuple[str, ...], report: Path | None, **options: Any
) -> None:
    """Measure the models on your own stream, beside their rivals."""
    chosen = {name: task_named(name) for name in tasks}
    own = {
        name: parse_options(task.options, fitting.given(task.options, options))
        for name, task in chosen.items()
    }
    for option, users in _task_options().items():
        if options[option] is not None and not chosen.keys() & users:
            raise click.UsageError(f"--{option.replace('_', '-')} is for --task {users[0]}")
    if report and not report.parent.is_dir():
        raise InputError(f"cannot write {report}: there is no folder {report.parent}")
    if report and report.resolve() in {Path(file).resolve() for file in files}:
        raise InputError(f"--report would overwrite the input {report}")
    parameters = Parameters.parse(**settings.given_parameters(options))
    batches = list(inputs.read(files, options)) if files else None
    with fitting.progress_bar() as progress:
        trial = Trial(batches, parameters, progress)
        findings = {name: task.run(trial, own[name]) for name, task in chosen.items()}
    if options["as_json"]:
        print_json({"files": files, "parameters": parameters.describe(), "tasks": findings})
    else:
        fitting.print_tables(table for found in findings.values() for table in found.tables)
    if report:
        title = f"ripplerank on {', '.join(Path(file).name for file in files) or 'generated data'}"
        used = "Half-life {half_life}, retention {retention}, step {step}, seed {seed}."
        subtitle = used.format(**parameters.describe()) if files else ""
        try:
            report.write_text(page(title, findings, subtitle), "utf-8", "replace")
        except OSError as error:
            raise InputError(f"cannot write {report}: {error.strerror}") from error
        click.echo(f"The report is in {report}.", err=True)


def _task_options() -> dict[str, list[str]]:
    """The tasks that take each option."""
    users: dict[str, list[str]] = {}
    for name in names():
        for option in task_named(name).options.__struct_fields__:
            users.setdefault(option, []).append(name)
    return users


def _add_tasks(command: click.Command) -> None:
    flags: dict[str | None, click.Option] = {}
    helps: dict[str | None, dict[str | None, list[str]]] = {}  # tasks may differ in a default
    for name in names():
        for flag in fitting.flags(task_named(name).options):
            flags[flag.name] = flag
            helps.setdefault(flag.name, {}).setdefault(flag.help, []).append(name)
    for option, flag in flags.items():
        flag.help = " ".join(f"({', '.join(by)}) {text}" for text, by in helps[option].items())
    command.params[3:3] = flags.values()
    command.epilog = "\n\n".join(f"{name}: {task_named(name).description}" for name in names())


evaluate.complete = _add_tasks

COMMANDS = [evaluate]
