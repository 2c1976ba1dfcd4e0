"""From the columns of a table to a batch, whatever held the table."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ripplerank.arrays import Array, Column, numbers, present
from ripplerank.errors import InputError
from ripplerank.events import dates
from ripplerank.events.batch import Batch, Refusal
from ripplerank.events.check import check
from ripplerank.events.native import Fields
from ripplerank.events.tables import cells as read
from ripplerank.events.tables import exports
from ripplerank.events.tables.layout import Layout
from ripplerank.events.text import Job

MAX_HELD_BYTES = 256 << 20  # of rows that wait for a date to show which of day and month is first

_IDS = ("id", "user", "author", "of", "target")
_ROUNDED = (
    "a spreadsheet has rounded ids (as in 8.01496E+17), so rows are told apart by their content "
    "and reposts may not find their posts; import id columns as text to keep them whole"
)
_SERIAL = "the times are read as a spreadsheet's count of days, not as Unix time"


@dataclass
class Rows:
    cells: Fields  # by role; text, except that a time or a list may be typed
    positions: Array
    received: int
    content: Callable[[int], bytes] = lambda position: b""
    refused: list[Refusal] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def table_jobs(blocks: Iterable[Callable[[], Rows]], layout: Layout) -> Iterator[Job]:
    """The first rows settle how dates are written and how users are keyed."""
    blocks = iter(blocks)
    held: list[Rows] = []
    order, doubt, size = layout.date_order, None, 0
    for block in blocks:
        held.append(rows := block())
        size += sum(column.nbytes for column in rows.cells.values())
        if not order:
            order, doubtful = dates.order_shown(_clean(rows.cells["time"]))
            doubt = doubt or doubtful
        if order or size > MAX_HELD_BYTES or (not doubt and (len(rows.positions) or rows.refused)):
            break
    if doubt and not order:
        raise InputError(
            f"dates such as {doubt[:40]!r} fit both day-first and month-first: "
            "give --date-order dmy or --date-order mdy"
        )
    if held:
        layout = replace(layout, date_order=order, by_handle=_by_handle(held[-1].cells, layout))
    again: list[Callable[[], Rows]] = [partial(replace, rows) for rows in held]
    for block in chain(again, blocks):
        yield partial(_decode, block, layout)


def _clean(column: Column, marks: bool = True) -> Column:
    return read.cleaned(column, marks) if column.type == pa.string() else column


def _by_handle(cells: Fields, layout: Layout) -> bool:
    """Ids serve only if the table has them, whole, for those who repost and those reposted."""
    if not layout.is_tweets:
        return not cells.keys() & {"type", "author", "of"} or "user" not in cells
    if "user" not in cells:
        return True
    if "user_name" not in cells or (layout.format == "twarc-csv" and "author_name" not in cells):
        return False
    user = _clean(cells["user"])
    if user.null_count == len(user) or read.ids(user)[1].any():
        return True
    if "flag" in cells and not _flagged(cells["flag"]).any():
        return False
    return not cells.keys() & {"author", "of", "entities"}


def _flagged(flags: Column) -> Array:
    return read.matches(flags, r"(?i)^\s*(true|t|1|yes|wahr|vrai|verdadero)\s*$")


def _decode(block: Callable[[], Rows], layout: Layout) -> Batch:
    rows = block()
    # An account may well be called NA.
    literal = {"user_name", "text"} if layout.is_tweets else {"user", "user_name", "text"}
    cells = {role: _clean(column, role not in literal) for role, column in rows.cells.items()}
    positions = rows.positions
    filled = reduce(np.logical_or, map(present, cells.values()))
    if not filled.all():
        cells = {role: column.filter(filled) for role, column in cells.items()}
        positions = positions[filled]
    batch = Batch()
    if len(positions):
        table = _Table(cells, layout)
        received = np.full(len(positions), rows.received)
        fields = table.fields()
        batch = check(
            fields, positions, received, lambda i: rows.content(int(positions[i])), table.faults
        )
        batch.warnings = table.warnings
    batch.refused = sorted(rows.refused + batch.refused, key=lambda refusal: refusal.position)
    batch.warnings += rows.warnings
    return batch


class _Table:
    """Works out the fields of native events from the cells, one concern at a time."""

    def __init__(self, cells: Fields, layout: Layout) -> None:
        self.faults: list[tuple[Array, str]] = []
        self.warnings = [_SERIAL] if layout.date_order == dates.SERIAL else []
        self._cells, self._layout = cells, layout
        self._nothing = pa.nulls(len(cells["time"]), pa.string())

    def _get(self, role: str) -> Column:
        return self._cells.get(role, self._nothing)

    def fields(self) -> Fields:
        cells, layout = self._cells, self._layout
        if layout.is_tweets:
            exports.undress(cells, layout.format)
        self._reposts()
        self._ids()
        self._users()
        self._items()
        if cells["time"].type == pa.string():
            rounded = read.ids(cells["time"])[1]
            rounded &= numbers(pc.binary_length(cells["time"]).fill_null(0)) < len("1.714564860E+9")
            self.faults.append((rounded, "a spreadsheet has rounded its time"))
        cells["time"] = dates.read_times(cells["time"], layout.date_order)
        return cells

    def _reposts(self) -> None:
        cells = self._cells
        if "type" in cells:
            return
        named = present(self._get("author")) | present(self._get("of"))
        named |= present(self._get("author_name"))
        if "flag" in cells:
            named |= _flagged(cells["flag"])
        handles = exports.retweeted_handles(self._get("text"))
        if self._layout.by_handle or not cells.keys() & {"author", "of"}:
            named |= present(handles)
        handles = read.without(handles, ~named)
        cells["type"] = pc.if_else(named, "repost", "post")
        cells["author_name"] = pc.coalesce(self._get("author_name"), handles)
        if "entities" in cells and "text" in cells:
            cells["items"], cells["author"] = exports.tags_entities(cells, handles)

    def _ids(self) -> None:
        cells = self._cells
        content = [cells[role] for role in sorted(cells)]
        lost = np.full(len(self._nothing), "id" not in cells)
        for role in _IDS:
            if role not in cells:
                continue
            column, rounded = read.ids(cells[role])
            cells[role] = read.without(column, rounded)
            if not rounded.any():
                continue
            self.warnings = list(dict.fromkeys([*self.warnings, _ROUNDED]))
            if role == "id":
                lost = rounded
            elif role != "of":
                unknown = rounded & ~present(self._get(f"{role}_name"))
                unknown &= ~(present(self._get("of")) & (role == "author"))
                self.faults.append((unknown, f"a spreadsheet has rounded the id in '{role}'"))
                handles = pc.utf8_lower(self._get(f"{role}_name"))
                cells[role] = pc.if_else(rounded, handles, column)
        if lost.any():
            deletes = read.matches(cells["type"], "(?i)^delete$")
            self.faults.append((lost & deletes, "a delete needs the whole id of its post"))
            linked = pc.extract_regex(self._get("address"), r"/status(?:es)?/(?P<id>\d+)")
            made = read.patched(self._get("id"), lost, read.digests(content, lost))
            cells["id"] = pc.coalesce(read.without(pc.struct_field(linked, 0), ~lost), made)

    def _users(self) -> None:
        cells, layout = self._cells, self._layout
        if not (layout.by_handle or layout.is_tweets):
            return
        for role in ("user", "author"):
            key, handle = self._get(role), self._get(f"{role}_name")
            if not layout.is_tweets:
                handle = cells[f"{role}_name"] = pc.coalesce(key, handle)
            lowered = pc.utf8_lower(pc.utf8_ltrim(handle, "@"))
            if layout.by_handle:
                cells[role] = pc.coalesce(lowered, key)
            else:
                # A repost that names its post can still learn the author's id from that.
                waits = present(self._get("of")) & (role == "author")
                cells[role] = pc.coalesce(key, read.without(lowered, waits))

    def _items(self) -> None:
        cells = self._cells
        if self._layout.format == "twarc-csv":
            cells["items"] = exports.twarc_items(cells, self._nothing)
        parts = []
        for role in ("items", "hashtags", "links"):
            if role in cells:
                items, unread = read.lists(cells[role])
                self.faults.append(
                    (unread, f"'{role}' starts like a list of texts, but is not one")
                )
                parts.append(read.as_hashtags(items) if role == "hashtags" else items)
        if parts:
            cells["items"] = reduce(read.joined, parts)
        if parts and self._layout.format == "rtweet":
            cells["items"] = exports.rtweet_items(cells["items"])
