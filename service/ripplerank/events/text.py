"""Telling what a stream of text holds, and dividing the work of decoding it."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from ripplerank.events.batch import MAX_EVENT_BYTES, Batch
from ripplerank.events.framing import Clock, is_object, is_spread, json_documents, json_lines
from ripplerank.events.reading import JSON_FORMATS, Reading
from ripplerank.events.records import decode_lines
from ripplerank.events.streams import as_utf8, peek
lazy from ripplerank.events.tables.delimited import delimited_jobs, find_header

Job = Callable[[], Batch]  # may run on any thread

HEAD_LINES = 50  # a header, or the first whole record, is within this many lines of the start


def text_jobs(chunks: Iterable[bytes], reading: Reading, now: Clock) -> Iterator[Job]:
    """Reads no further than it must before giving the first job, for the sake of slow pipes."""
    head, chunks = peek(as_utf8(chunks, reading.encoding), partial(_tells, reading=reading))
    if reading.format in JSON_FORMATS or (reading.format is None and _is_json(head)):
        frame = json_documents if is_spread(head) else json_lines
        for lines in frame(chunks, now):
            yield partial(decode_lines, lines, reading.format)
    elif head:
        yield from delimited_jobs(head, chunks, reading, now)


def _first_lines(head: bytes) -> list[bytes]:
    return head[:MAX_EVENT_BYTES].lstrip().split(b"\n", HEAD_LINES)


def _is_json(head: bytes) -> bool:
    lines = _first_lines(head)[:HEAD_LINES]
    return lines[0][:1] in (b"{", b"") or is_spread(head) or any(map(is_object, lines))


def _tells(head: bytes, reading: Reading) -> bool:
    *lines, _ = _first_lines(head)
    if len(head) >= MAX_EVENT_BYTES or len(lines) >= HEAD_LINES or any(map(is_object, lines)):
        return True
    if not lines or lines[0].startswith((b"{", b"[")):
        return len(lines) >= 2 and _is_json(head)
    return find_header(b"\n".join([*lines, b""]), reading) is not None
