"""The rules for a valid event, applied to whole columns. Every format ends here."""

from collections.abc import Callable, Iterable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ripplerank.arrays import Array, Column, numbers, present
from ripplerank.errors import InputError
from ripplerank.events.batch import MAX_ITEMS, MAX_NAME_BYTES, SCHEMA, Batch, Kind, Refusal, select
from ripplerank.events.items import items_in
from ripplerank.events.native import Fields
from ripplerank.times import FOREVER, MINUTE, SECOND, UNIX_SECONDS_BELOW, parse_time

MAX_AHEAD = 5 * MINUTE

TYPE_NAMES = pa.array([kind.name.lower() for kind in Kind])
_NAMES = ("id", "user", "author", "of", "target", "user_name", "author_name", "lang")
_NEEDED_BY = {
    "id": (Kind.POST, Kind.REPOST, Kind.DELETE),
    "user": (Kind.POST, Kind.REPOST, Kind.NAME, Kind.ERASE, Kind.FOLLOW, Kind.UNFOLLOW),
    "user_name": (Kind.NAME,),
    "target": (Kind.FOLLOW, Kind.UNFOLLOW),
    "time": (Kind.POST, Kind.REPOST, Kind.FOLLOW, Kind.UNFOLLOW),
}


class _Faults:
    """The first reason found against each event."""

    def __init__(self) -> None:
        self.reasons: dict[int, str] = {}

    def add(self, wrong: Array, reason: str | Callable[[int], str]) -> None:
        for index in np.flatnonzero(wrong).tolist():
            if index not in self.reasons:
                self.reasons[index] = reason if isinstance(reason, str) else reason(index)


def check(
    fields: Fields,
    positions: Array,
    received: Array,
    content: Callable[[int], bytes] = lambda index: b"",
    found: Iterable[tuple[Array, str]] = (),
) -> Batch:
    """Turn unchecked columns into a batch. `content` gives an event as it came, by its index,
    and `found` marks the events that their format has already found fault with."""
    size = len(positions)
    if not size:
        return Batch()
    faults = _Faults()
    for wrong, reason in found:
        faults.add(wrong, reason)
    nothing = pa.nulls(size, pa.string())
    kind = _kinds(fields.get("type", nothing), faults)
    names = {
        name: _names(fields[name], name, faults) if name in fields else nothing for name in _NAMES
    }
    has = {name: present(column) for name, column in names.items()}
    has["time"] = present(fields.get("time", nothing))
    for name, kinds in _NEEDED_BY.items():
        if not has[name].all():
            needed = np.isin(np.arange(len(Kind)), kinds)[kind]
            faults.add(needed & ~has[name], f"'{name}' is missing")
    is_repost = kind == Kind.REPOST
    faults.add(is_repost & ~has["author"] & ~has["of"], "a repost needs 'author' or 'of'")

    time = np.where(has["time"], _times(fields.get("time", nothing), faults), received)
    faults.add(time > received + MAX_AHEAD, "its time is more than 5 minutes in the future")
    text = fields.get("text", nothing)
    items = _items(fields.get("items"), text, is_repost & has["of"], faults)
    if has["target"].any():
        names["author"] = pc.if_else(kind >= Kind.FOLLOW, names["target"], names["author"])

    columns = names | {"kind": kind, "time": time, "items": items, "text": text}
    columns |= {"received": received, "position": positions}
    events = pa.record_batch([columns[name] for name in SCHEMA.names], schema=SCHEMA)
    valid = np.ones(size, bool)
    valid[list(faults.reasons)] = False
    refused = [
        Refusal(int(positions[index]), reason, content=content(index))
        for index, reason in sorted(faults.reasons.items())
    ]
    return Batch(select(events, valid), refused)


def _kinds(types: Column, faults: _Faults) -> Array:
    kinds = pc.index_in(types, value_set=TYPE_NAMES)
    if kinds.null_count:
        kinds = pc.index_in(pc.ascii_lower(pc.ascii_trim_whitespace(types)), value_set=TYPE_NAMES)
        faults.add(~present(types), "'type' is missing")
        known = ", ".join(TYPE_NAMES.to_pylist())
        faults.add(
            ~present(kinds), lambda i: f"type {types[i].as_py()[:40]!r} is not one of {known}"
        )
    return numbers(kinds.fill_null(0)).astype(np.int8)


def _names(column: Column, name: str, faults: _Faults) -> Column:
    """`column` with empty strings as nulls."""
    length = numbers(pc.binary_length(column).fill_null(1))
    faults.add(length > MAX_NAME_BYTES, f"'{name}' is longer than {MAX_NAME_BYTES:,} bytes")
    return column if length.all() else pc.if_else(length > 0, column, None)


def typed_times(texts: Column) -> Column:
    """Timestamps or numbers, if Arrow can read all of these texts in one way; else the texts."""
    for form in (pa.timestamp("ns", "UTC"), pa.float64(), pa.timestamp("ns")):
        with suppress(pa.ArrowInvalid):
            texts[:16].cast(form)  # a cast that fails is slow, so try a few first
            return texts.cast(form)
    return texts


def _times(column: Column, faults: _Faults) -> Array:
    """Microseconds. Arrow reads a regular column; `parse_time` is the rule for all the rest."""
    time = np.zeros(len(column), np.int64)
    unread = present(column)
    if column.type == pa.string():
        column = typed_times(column)
    if pa.types.is_timestamp(column.type):
        ticks = numbers(column.cast(pa.int64()).fill_null(0))
        if column.type.unit == "ns":
            time = ticks // 1000
        else:
            tick = {"s": SECOND, "ms": 1000, "us": 1}[column.type.unit]
            time = ticks.clip(-1, FOREVER // tick) * tick
        unread = np.zeros_like(unread)
    elif column.type != pa.string():
        unix = numbers(column.cast(pa.float64(), safe=False).fill_null(0))
        for per_second in (1, 1e3, 1e6, 1e9):
            fits = unread & (unix >= 0) & (unix < UNIX_SECONDS_BELOW * per_second)
            np.copyto(time, np.rint(unix * (SECOND / per_second)), "unsafe", where=fits)
            if not (unread := unread & ~fits).any():
                break
    rest = np.flatnonzero(unread)
    for index, value in zip(rest.tolist(), column.take(rest).to_pylist(), strict=True):
        try:
            time[index] = parse_time(value)
        except InputError as error:
            faults.reasons.setdefault(index, str(error))
    faults.add(time < 0, "time is before 1970")
    return time


def _items(given: Column | None, text: Column, may_inherit: Array, faults: _Faults) -> Column:
    """Each event's items: those given, or else those in its text; null to take its post's."""
    form = SCHEMA.field("items").type
    items = pa.nulls(len(text), form) if given is None else given.cast(form)
    if items.null_count:
        absent = ~present(items)
        mentions = pc.match_substring_regex(text, "[#＃]|://").fill_null(False)
        searched = np.flatnonzero(absent & numbers(mentions))
        found = [items_in(one) for one in text.take(searched).to_pylist()]
        # One take assembles the column from the given lists, the found ones and an empty one.
        source = np.where(absent & ~may_inherit, len(items) + len(found), np.arange(len(items)))
        hits = np.flatnonzero([bool(one) for one in found])
        source[searched[hits]] = len(items) + hits
        items = pa.concat_arrays([items, pa.array([*found, []], form)]).take(source)

    counts = numbers(pc.list_value_length(items).fill_null(0))
    faults.add(counts > MAX_ITEMS, f"it has more than {MAX_ITEMS} items")
    length = numbers(pc.binary_length(items.flatten()).fill_null(-1))
    for wrong, reason in (
        (length < 0, "an item is null"),
        (length > MAX_NAME_BYTES, f"an item is longer than {MAX_NAME_BYTES:,} bytes"),
    ):
        if wrong.any():
            owners = np.repeat(np.arange(len(items)), counts)[wrong]
            faults.add(np.isin(np.arange(len(items)), owners), reason)
    return items
