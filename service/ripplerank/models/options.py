"""The options of a model or a task: one struct is its keywords, its flags and its saved form."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import msgspec

from ripplerank.errors import InputError

# Is told what is being done, how much of it is done, and how much there is.
Progress = Callable[[str, int, int], object]


class Options(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Declare a field as `Annotated[int, Meta(ge=1, description="Its help.")] = 20`.
    It may be a bool, an int, a float, a str or a Literal, or one of those or None."""


_Options = TypeVar("_Options", bound=Options)


def parse_options(form: type[_Options], given: Mapping[str, Any]) -> _Options:
    try:
        return msgspec.convert(given, form)
    except msgspec.ValidationError as error:
        reason, _, field = str(error).partition(" - at `$.")
        raise InputError(f"{field.rstrip('`') or 'options'}: {reason}") from error


def silent(stage: str, done: int, total: int) -> None:
    """The progress that nobody watches."""
