"""Settings. Each is defined once, and is a flag, a variable and a line of the settings file."""

import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ripplerank.catalog import DEFAULT_BOARD, HISTORY_STEPS
from ripplerank.errors import InputError
from ripplerank.parameters import DEFAULT_MODEL, MODELS, Parameters

type Decorator[Command: Callable[..., Any]] = Callable[[Command], Command]

_DEFAULT_FILE = Path("ripplerank.toml")
_known: set[str] = set()


def setting[Command: Callable[..., Any]](
    flag: str, help: str, **attributes: Any
) -> Decorator[Command]:
    """An option that `RIPPLERANK_<FLAG>` and the settings file can also give."""
    name = flag.removeprefix("--").replace("-", "_")
    _known.add(name)
    attributes.setdefault("show_default", True)
    return click.option(flag, name, envvar=f"RIPPLERANK_{name.upper()}", help=help, **attributes)


def several[Command: Callable[..., Any]](*options: Decorator[Any]) -> Decorator[Command]:
    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def load(context: click.Context, path: Path | None) -> None:
    """Make the file's lines the defaults of every command, and keep its `boards` tables."""
    if path is None and not _DEFAULT_FILE.exists():
        return
    path = path or _DEFAULT_FILE
    try:
        tables = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {error}") from error
    context.meta["boards"] = tables.pop("boards", {})
    values = {name.replace("-", "_"): value for name, value in tables.items()}
    if unknown := sorted(values.keys() - _known):
        raise InputError(f"{path}: there is no setting called {unknown[0]!r}")
    context.default_map = _defaults(context.command, values)


def _defaults(command: click.Command, values: dict[str, Any]) -> dict[str, Any]:
    if isinstance(command, click.Group):
        return {name: _defaults(child, values) for name, child in command.commands.items()}
    defaults = {}
    for option in command.params:
        if option.envvar and option.name in values:
            value = values[option.name]
            joined = isinstance(value, list) and not option.multiple
            defaults[option.name] = ",".join(map(str, value)) if joined else value
    return defaults


model: Decorator[Any] = setting(
    "--model", "The model to rank by.", type=click.Choice(MODELS), default=DEFAULT_MODEL
)
top: Decorator[Any] = setting(
    "--top", "Places in each list.", type=click.IntRange(1), default=10, metavar="K"
)

history: Decorator[Any] = setting(
    "--history",
    "Steps whose lists a board keeps. 0 keeps none.",
    type=click.IntRange(0, 10_000),
    default=HISTORY_STEPS,
    metavar="N",
)

# The defaults are those of `Parameters.parse`, so that a command can tell what was given.
_PARAMETERS = {
    "half_life": (
        "D",
        str,
        "Time in which a repost loses half its weight, or none.  [default: 24h]",
    ),
    "retention": ("D", str, "Age at which it is dropped, or none.  [default: 10 half-lives]"),
    "step": ("D", str, "Ages are whole numbers of this.  [default: half-life / 24]"),
    "items": ("KINDS", str, "Some of hashtag,link,post.  [default: hashtag,link]"),
    "languages": ("TAGS", str, "Count only these, such as en,ja.  [default: all]"),
    "delta": ("X", float, "The lowest normalised entropy.  [default: 0.5]"),
    "beta": ("X", float, "The exponent of breadth.  [default: 2]"),
    "cap": ("X", float, "The most that one account adds to a guarded score.  [default: 2]"),
    "seed": ("N", int, "Seeds the random walks.  [default: 0]"),
}
parameters: Decorator[Any] = several(
    *(
        setting(f"--{name.replace('_', '-')}", help, metavar=metavar, type=kind)
        for name, (metavar, kind, help) in _PARAMETERS.items()
    )
)


def configured_boards(options: dict[str, Any]) -> dict[str, Parameters]:
    """The file's `[boards.NAME]` tables. Parameters given outside them are the default board's."""
    given = given_parameters(options)
    boards = {}
    for name, table in click.get_current_context().meta.get("boards", {}).items():
        try:
            table = {key.replace("-", "_"): value for key, value in table.items()}
            if unknown := sorted(table.keys() - _PARAMETERS.keys()):
                raise InputError(f"there is no parameter called {unknown[0]!r}")
            boards[name] = Parameters.parse(**table | (given if name == DEFAULT_BOARD else {}))
        except (InputError, TypeError, AttributeError) as error:
            raise InputError(f"[boards.{name}]: {error}") from error
    return ({DEFAULT_BOARD: Parameters.parse(**given)} if given else {}) | boards


def given_parameters(options: dict[str, Any]) -> dict[str, Any]:
    """The model parameters that were set, as keywords for `Parameters.parse`."""
    return {name: options[name] for name in _PARAMETERS if options.get(name) is not None}
