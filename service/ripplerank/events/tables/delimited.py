"""CSV and TSV, as programs and spreadsheets save them."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ripplerank.arrays import Array, numbers
from ripplerank.errors import InputError, TooLargeError
from ripplerank.events.batch import MAX_EVENT_BYTES, MAX_PAGE_BYTES, Refusal
from ripplerank.events.framing import LINES_PER_BLOCK, MAX_BARREN_BYTES, Clock
from ripplerank.events.reading import Reading
from ripplerank.events.tables.layout import Layout, layout_of
from ripplerank.events.tables.rows import Rows, table_jobs
from ripplerank.events.text import HEAD_LINES, Job

MAX_COLUMNS = 2000

_SEPARATORS = ",\t;|"
_SPARE = 2  # empty cells that a row may have beyond its header
_CELLS_PER_BLOCK = 1 << 22  # short rows are padded, so their bytes do not bound their cells
_NOT_UTF8 = "bytes that are not UTF-8 are read as Windows-1252; --encoding names another"
_WINDOWS = "ripplerank-windows-1252"


def _as_windows(error: Any) -> tuple[str, int]:
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_WINDOWS, _as_windows)


class Header(NamedTuple):
    line: int
    separator: str
    names: list[str]
    layout: Layout


def _candidates(head: bytes) -> Iterator[tuple[int, str, list[str]]]:
    """Each of the first lines, split in each way that it might be."""
    text = head[: 1 << 17].decode(errors=_WINDOWS)
    lines = ((number, line) for number, line in enumerate(io.StringIO(text, None), 1))
    for number, line in islice((one for one in lines if one[1].strip()), HEAD_LINES):
        for separator in _SEPARATORS:
            with suppress(csv.Error):
                names = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
                if 1 < len(names) <= MAX_COLUMNS:
                    yield number, separator, names


def find_header(head: bytes, reading: Reading) -> Header | None:
    for number, separator, names in _candidates(head):
        with suppress(InputError):
            return Header(number, separator, names, layout_of(names, reading))
    return None


def delimited_jobs(
    head: bytes, chunks: Iterable[bytes], reading: Reading, now: Clock
) -> Iterator[Job]:
    if not (header := find_header(head, reading)):
        found = [names for _, _, names in _candidates(head) if all(map(str.isprintable, names))]
        if not found or b"\0" in head:
            raise InputError("this is neither JSON nor a table with a header")
        layout_of(max(found[:8], key=len), reading)  # says what the likeliest header lacks
        return
    yield from table_jobs(_blocks(_with_line_feeds(chunks), header, now), header.layout)


def _with_line_feeds(chunks: Iterable[bytes]) -> Iterator[bytes]:
    split_pair = False
    for chunk in chunks:
        chunk, split_pair = chunk.removeprefix(b"\n" * split_pair), chunk.endswith(b"\r")
        if b"\r" in chunk:
            chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if chunk:
            yield chunk


def _blocks(chunks: Iterable[bytes], header: Header, now: Clock) -> Iterator[Callable[[], Rows]]:
    rest, line, barren = b"", 1, 0
    size = min(LINES_PER_BLOCK, _CELLS_PER_BLOCK // len(header.names))
    for chunk in chain(chunks, [b""]):
        data = rest + (chunk or b"\n")
        if (skip := header.line + 1 - line) > 0:
            *above, data = data.split(b"\n", skip)
            line += len(above)
        if barren := barren + len(chunk) if data.isspace() else 0:
            if barren > MAX_BARREN_BYTES:
                raise TooLargeError(f"line {line}: no row in {MAX_BARREN_BYTES:,} bytes")
            rest, line = b"", line + data.count(b"\n")
            continue
        ends, last_lines = _row_ends(data, header.separator)
        bounds = np.concatenate([[0], ends + 1])
        lines = line + np.concatenate([[0], last_lines + 1])
        for at in range(0, len(ends), size):
            some = bounds[at : at + size + 1]
            block = data[some[0] : some[-1]]
            yield partial(_parse, block, some - some[0], lines[at:][: len(some) - 1], header, now())
        rest, line = data[bounds[-1] :], int(lines[-1])
        if len(rest) > MAX_PAGE_BYTES:
            raise TooLargeError(
                f"line {line}: the row is longer than {MAX_PAGE_BYTES:,} bytes, "
                "or has a quote that is never closed"
            )
    if rest:
        raise InputError(f"line {line}: a quote is never closed; is the file cut short?")


def _row_ends(data: bytes, separator: str) -> tuple[Array, Array]:
    """The line feeds that end rows: where each is, and how many line feeds come before it."""
    text = np.frombuffer(data, np.uint8)
    feeds = np.flatnonzero(text == ord("\n"))
    if b'"' not in data:
        return feeds, np.arange(len(feeds))
    quotes = np.flatnonzero(text == ord('"'))
    before = text[quotes[::2][quotes[::2] > 0] - 1]
    if not ((before == ord(separator)) | (before == ord("\n")) | (before == ord('"'))).all():
        # Some quote stands inside a bare cell, where it means nothing, so counting will not do.
        quoted = rb'(?<![^\n%s])"(?:[^"]++|"")*+(?:"|\Z)' % re.escape(separator).encode()
        spans = (found.span() for found in re.finditer(quoted, data))
        quotes = np.fromiter(chain.from_iterable(spans), np.int64)
        quotes[::2] += 1
        outside = np.searchsorted(quotes, feeds, "right") % 2 == 0
    else:
        outside = np.searchsorted(quotes, feeds) % 2 == 0
    return feeds[outside], np.flatnonzero(outside)


def _parse(data: bytes, bounds: Array, lines: Array, header: Header, received: int) -> Rows:
    def content(line: int) -> bytes:
        row = np.searchsorted(lines, line)
        return data[bounds[row] : bounds[row + 1] - 1]

    text, warnings = data, []
    if not data.isascii():
        try:
            pa.array([data], pa.binary()).cast(pa.string())
        except pa.ArrowInvalid:
            text, warnings = data.decode(errors=_WINDOWS).encode(), [_NOT_UTF8]
    width, places = len(header.names), header.layout.places
    spare = range(width, width + _SPARE)
    wanted = [str(place) for place in {*places.values(), *spare}]
    overfull = np.zeros(len(lines), bool)

    def skip(row: Any) -> str:
        overfull[row.number - 1] = True
        return "skip"

    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(text),
            pyarrow.csv.ReadOptions(
                use_threads=False,
                block_size=len(text) + 1,
                column_names=list(map(str, range(spare.stop))),
            ),
            pyarrow.csv.ParseOptions(
                delimiter=header.separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=skip,
                pad_short_rows=True,
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(wanted, pa.string()),
                include_columns=wanted,
            ),
        )
    except pa.ArrowInvalid as error:
        raise InputError(f"line {lines[0]} or later: {error}") from None
    parsed = ~overfull
    if table.num_rows != np.count_nonzero(parsed):
        raise InputError(f"line {lines[0]} or later: the quotes do not pair up")
    for place in spare:
        overfull[parsed] |= (
            numbers(pc.binary_length(table[str(place)]).fill_null(0).combine_chunks()) > 0
        )
    overlong = np.diff(bounds) > MAX_EVENT_BYTES
    refused = [
        Refusal(line, reason, content=content(line))
        for wrong, reason in (
            (overlong, f"the row is larger than {MAX_EVENT_BYTES:,} bytes"),
            (overfull & ~overlong, f"the row has more cells than the header's {width}"),
        )
        for line in lines[wrong].tolist()
    ]
    kept = ~(overfull | overlong)
    # Files that were joined end to end repeat their header.
    again = pc.equal(table[str(places["time"])], header.names[places["time"]]).fill_null(False)
    kept[parsed] &= ~numbers(again.combine_chunks())
    table = table if kept[parsed].all() else table.filter(kept[parsed])
    cells = {role: table[str(place)].combine_chunks() for role, place in places.items()}
    return Rows(cells, lines[kept], received, content, refused, warnings)
