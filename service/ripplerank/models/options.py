"""The options of a model or a task: one struct is its keywords, its flags and its saved form."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import msgspec

from ripplerank.errors import InputError

# Is told what is being done, how much of it is done, and how much there is.
Progress = Callable[[str, int, int], object]


class Options(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Declare a field as `Annotated[int, Meta(ge=1, description="Its help.")] = 20`.
    It may be a bool, an int, a float, a str or a Literal, or one of those or None."""


def parse_options[Chosen: Options](form: type[Chosen], given: Mapping[str, Any]) -> Chosen:
    try:
        return msgspec.convert(given, form)
    except msgspec.ValidationError as error:
        reason, _, field = str(error).partition(" - at `$.")
        raise InputError(f"{field.rstrip('`') or 'options'}: {reason}") from error


def a_file(description: str) -> msgspec.Meta:
    """Marks a field as the path of a file."""
    return msgspec.Meta(description=description, extra={"file": True})


def recorded(options: Options) -> dict[str, Any]:
    """As readers of a fit may see them: a file goes by its name, without the folders."""
    values: dict[str, Any] = msgspec.to_builtins(options)
    form: Any = msgspec.inspect.type_info(type(options))
    for field in form.fields:
        if getattr(field.type, "extra", None) == {"file": True} and values[field.name]:
            values[field.name] = Path(values[field.name]).name
    return values


def silent(stage: str, done: int, total: int) -> None:
    """The progress that nobody watches."""
