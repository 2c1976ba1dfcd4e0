"""Cutting a stream of JSON into blocks of whole records, one a line, in bounded memory."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

import msgspec
import numpy as np

from ripplerank.errors import TooLargeError
from ripplerank.events.batch import MAX_PAGE_BYTES
from ripplerank.events.lines import Lines

LINES_PER_BLOCK = 1 << 16
MAX_BARREN_BYTES = 256 << 20  # read on end without a record: far past any accident

_BETWEEN = b"[], \t\r\n\x1e"
_ARRAY = re.compile(rb"\s*+\[[\s\[]*+(?:[{\]]|\Z)")
_decode_object = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode

Clock = Callable[[], int]


def is_object(line: bytes) -> bool:
    try:
        _decode_object(line)
    except msgspec.DecodeError, UnicodeDecodeError, RecursionError:
        return False
    return True


def is_spread(head: bytes) -> bool:
    """Whether a text that starts so is an array, or objects that do not keep to one a line."""
    if _ARRAY.match(head):
        return True
    first, _, rest = head.lstrip().partition(b"\n")
    second = rest.lstrip(b"\r\n").partition(b"\n")[0]
    if not first.startswith(b"{"):
        return second.rstrip() in (b"{", b"[")  # below a stray line
    if is_object(first):
        return False
    # JSON Lines may begin with a broken line, as it may have one anywhere.
    return not (second.startswith(b"{") and is_object(second) and first.rstrip()[-1:] != b"[")


def json_lines(chunks: Iterable[bytes], now: Clock) -> Iterator[Lines]:
    """Of an overlong line only enough is kept for it to be refused."""
    first, rest, barren = 1, b"", 0
    for chunk in chunks:
        end = chunk.rfind(b"\n") + 1
        blank = not rest and chunk.isspace()
        barren = barren + len(chunk) if blank or not end else 0
        if barren > MAX_BARREN_BYTES:
            raise TooLargeError(f"line {first}: no record ends in {MAX_BARREN_BYTES:,} bytes")
        if blank:
            first += chunk.count(b"\n")
            continue
        if end:
            lines = Lines.numbered(b"".join([rest, memoryview(chunk)[:end]]), first, now())
            first, rest = first + len(lines), b""
            yield from lines.sliced(LINES_PER_BLOCK)
        if len(rest) <= MAX_PAGE_BYTES:
            rest += chunk[end:]
    if rest:
        yield Lines.numbered(rest, first, now())


def json_documents(chunks: Iterable[bytes], now: Clock) -> Iterator[Lines]:
    """The outermost objects, wherever lines break and whether or not arrays hold them.
    A position is an object's place in the array, or else the line on which it starts."""
    rest, place, barren, closed = b"", 1, 0, True
    in_array = None
    for chunk in chain(chunks, [b""]):
        data = rest + chunk
        if in_array is None and data.strip():
            in_array = data.lstrip().startswith(b"[")
        texts, starts, used = _objects(data, final=not chunk)
        if ending := data[:used].rstrip()[-1:]:
            closed = ending == b"]"
        if in_array:
            if not (chunk or closed or texts):
                texts = [b"["]  # cut off between two objects, which this makes a refusal say
            positions, place = np.arange(place, place + len(texts)), place + len(texts)
        else:
            feeds = np.flatnonzero(np.frombuffer(data, np.uint8, used) == ord("\n"))
            positions, place = place + np.searchsorted(feeds, starts), place + len(feeds)
        if texts:
            yield from Lines.of(texts, positions, np.full(len(texts), now())).sliced(
                LINES_PER_BLOCK
            )
        rest, barren = data[used:], 0 if texts else barren + len(chunk)
        if len(rest) > MAX_PAGE_BYTES or barren > MAX_BARREN_BYTES:
            raise TooLargeError(
                f"{'object' if in_array else 'line'} {place}: no JSON object ends in "
                f"{MAX_PAGE_BYTES:,} bytes; write one event or page a line"
            )


def _objects(data: bytes, final: bool) -> tuple[list[bytes], list[int], int]:
    """Whole objects and anything stray between them, their starts, and how much was used up."""
    plain = data.replace(b"\\\\", b"__").replace(b'\\"', b"__") if b"\\" in data else data
    text = np.frombuffer(plain, np.uint8)
    marks = np.flatnonzero((text == ord('"')) | (text == ord("{")) | (text == ord("}")))
    is_quote = text[marks] == ord('"')
    braces = marks[~(is_quote | np.logical_xor.accumulate(is_quote))]
    opens = text[braces] == ord("{")
    depth = np.cumsum(np.where(opens, np.int8(1), np.int8(-1)), dtype=np.int32)
    depth -= np.minimum.accumulate(depth.clip(max=0))  # a stray } closes nothing
    ends = braces[~opens & (depth == 0) & (np.concatenate([[0], depth[:-1]]) == 1)] + 1
    # In valid JSON a raw line feed can only be white space.
    flat = data.replace(b"\n", b" ")
    texts, starts, used = [], [], 0
    for start, end in zip(braces[opens & (depth == 1)].tolist(), ends.tolist(), strict=False):
        if stray := flat[used:start].strip(_BETWEEN):
            texts.append(stray)
            starts.append(used)
        texts.append(flat[start:end])
        starts.append(start)
        used = end
    used = len(data) - len(data[used:].lstrip(_BETWEEN))
    if final and used < len(data):
        return [*texts, flat[used:]], [*starts, used], len(data)
    return texts, starts, used
