"""The outside JSON formats: one module each, loaded when a record of its kind first appears."""

from collections.abc import Callable, Container, Sequence
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

import msgspec
import pyarrow as pa

from ripplerank.events import native
from ripplerank.events.native import Fields

# An event on its way to columns, in the order of `ROW`. Rows are gathered end to end in one list,
# which leaves the garbage collector nothing to walk and makes each column a slice.
type Row = tuple[Any, ...]
ROW = "type id time user user_name author author_name of items text lang".split()

_ITEMS = pa.list_(pa.string())
_NOTICES = frozenset(
    """
    limit warning disconnect scrub_geo friends friends_str direct_message control status_withheld
    user_withheld user_undelete user_protect user_unprotect user_suspend user_unsuspend
    errors meta info
    """.split()
)


class UnusableError(Exception):
    """The record is not of this format, or lacks what the format promises."""


class Part(msgspec.Struct, gc=False):
    """A piece of a record. Only the fields that are declared get decoded."""


class Record(Part):
    type: Any = None  # only native events have one


class Format(NamedTuple):
    decode: Callable[[bytes], Any]  # from JSON to a record
    events: Callable[[Any], Any]  # a record's event, a list if it is a page, or None
    fields: Callable[[Sequence[Any]], Fields]  # from rows, end to end


NATIVE = Format(native.decode_event, lambda event: (event,), native.fields_of)


@cache
def load(name: str) -> Format:
    if name == "native":
        return NATIVE
    found: Format = import_module(f"{__name__}.{name.replace('-', '_')}").FORMAT
    return found


def recognise(keys: Container[str]) -> str | None:
    """The format of an object with these keys, or None for a service's word about its stream."""
    if "type" in keys:
        return "native"
    if "$type" in keys or ("did" in keys and "kind" in keys):
        return "jetstream"
    if ("account" in keys and "visibility" in keys) or ("event" in keys and "payload" in keys):
        return "mastodon"
    if "data" in keys or "author_id" in keys or ("action" in keys and "id" in keys):
        return "twitter-v2"
    if "user" in keys and "created_at" in keys:
        return "twitter-v1"
    if any(key in keys for key in ("delete", "user_delete", "results", "statuses")):
        return "twitter-v1"
    if "edit_history_tweet_ids" in keys:
        return "twitter-v2"
    if "id" not in keys and ("event" in keys or any(key in keys for key in _NOTICES)):
        return None
    return "native"


def notice(
    kind: str, time: Any, id: str | None = None, user: str | None = None, name: str | None = None
) -> Row:
    """A delete, an erase or a name."""
    return (kind, id, time, user, name, None, None, None, None, None, None)


def fields_of(cells: Sequence[Any], names: Sequence[str | None] = ROW) -> Fields:
    """The columns of rows that lie end to end, but for those whose name is None."""
    return {
        name: pa.array(cells[at :: len(names)], _ITEMS if name == "items" else pa.string())
        for at, name in enumerate(names)
        if name
    }
