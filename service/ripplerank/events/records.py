"""From lines of JSON to a batch. Each line's format is recognised on its own."""

import codecs
import re
from collections import defaultdict
from functools import cache
from itertools import chain
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from ripplerank.arrays import numbers
from ripplerank.events.batch import MAX_EVENT_BYTES, MAX_PAGE_BYTES, SCHEMA, Batch, Refusal
from ripplerank.events.check import check
from ripplerank.events.formats import NATIVE, Format, UnusableError, load, recognise
from ripplerank.events.lines import Lines
from ripplerank.events.native import parse_uniform

UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError, UnusableError)
MAX_VALUES = 100_000  # on one line

_TOO_LARGE = f"the event is larger than {MAX_EVENT_BYTES:,} bytes"
_UNKNOWN = "'type' is missing, and the record is in no outside format that is known"
# Twitter shortened texts in the middle of an emoji. The first two branches step over whole escapes.
_HALF_PAIR = re.compile(rb"(?i)(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..")

_decode_keys = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_decode_array = msgspec.json.Decoder(list[msgspec.Raw]).decode
_decode_values = msgspec.json.Decoder(msgspec.Raw).decode_lines


def decode_lines(lines: Lines, format: str | None = None) -> Batch:
    """Decode the record on each line. Never raises: a bad line becomes a refusal."""
    if not len(lines):
        return Batch()
    if (format or _format_of(lines[0])) == "native":
        fields = parse_uniform(lines)
        if fields is not None and "type" in fields and not fields["type"].null_count:
            return check(fields, lines.positions, lines.received, lines.__getitem__)
    return _Sorter(lines, format).batch()


def _format_of(line: bytes) -> str | None:
    try:
        return recognise(_decode_keys(line[:MAX_EVENT_BYTES]))
    except UNREADABLE:
        return None


class _Sorter:
    """Sorts the events of some lines by format, remembering the line that each came from."""

    def __init__(self, lines: Lines, format: str | None) -> None:
        self._lines = lines
        self._forced = load(format) if format else None
        self._format = self._forced or NATIVE
        self._found: dict[Format, tuple[list[Any], list[int]]] = defaultdict(lambda: ([], []))
        self._ignored: list[int] = []
        self._refused: list[Refusal] = []

    def batch(self) -> Batch:
        self._sort()
        lines = self._lines
        text_of = cache(lines.__getitem__)  # the refusals of one page share its text
        parts = [
            check(
                format.fields(events),
                indices := np.array(owners),
                lines.received[indices],
                lambda index, owners=owners: text_of(owners[index]),  # type: ignore[misc]
            )
            for format, (events, owners) in self._found.items()
            if events
        ]
        batch = Batch.join(parts)
        events = batch.events.sort_by("position") if len(parts) > 1 else batch.events
        positions = pa.array(lines.positions[numbers(events["position"])])
        refused = sorted(self._refused + batch.refused, key=lambda refusal: refusal.position)
        return Batch(
            pa.record_batch([*events.columns[:-1], positions], schema=SCHEMA),
            [
                Refusal(int(lines.positions[one.position]), one.reason, content=one.content)
                for one in refused
            ],
            lines.positions[self._ignored].tolist(),
        )

    def _sort(self) -> None:
        """The hot loop. It takes each line to be like the last, and `_examine`s it if it is not."""
        remaining, ignored = enumerate(self._lines), self._ignored
        while True:
            format = self._format
            decode, events_of, _ = format
            events, owners = self._found[format]
            outside = format is not NATIVE
            for index, line in remaining:
                try:
                    if len(line) <= MAX_EVENT_BYTES:
                        record = decode(line)
                        if (record.type is None) is outside:
                            found = events_of(record)
                            if found is None:
                                ignored.append(index)
                            elif type(found) is list:
                                self._add(format, found, index)
                            else:
                                events += found
                                owners.append(index)
                            continue
                except UNREADABLE:
                    pass
                if line := line.removeprefix(codecs.BOM_UTF8).strip():
                    self._examine_line(line, index)
                    if self._format is not format:
                        break
            else:
                return

    def _add(self, format: Format, found: list[Any], index: int) -> None:
        events, owners = self._found[format]
        events += chain.from_iterable(found)
        owners += [index] * len(found)
        if not found:
            self._ignored.append(index)

    def _examine_line(self, line: bytes, index: int) -> None:
        values = [line]
        try:
            if len(line) > MAX_PAGE_BYTES:
                raise UnusableError(f"the line is longer than {MAX_PAGE_BYTES:,} bytes")
            if rb"\ud" in line or rb"\uD" in line:
                values = [_HALF_PAIR.sub(lambda found: found[1] or rb"\ufffd", line)]
            if line.startswith((b"[", b"{")):
                if line.count(b",") + line.count(b"}") > MAX_PAGE_BYTES // 8:
                    raise UnusableError("the line holds too many values")
                found = (
                    _decode_array(values[0]) if line[0] == ord("[") else _decode_values(values[0])
                )
                if len(found) > MAX_VALUES:
                    raise UnusableError(f"the line holds more than {MAX_VALUES:,} values")
                values = list(map(bytes, found))
        except UNREADABLE as error:
            self._refused.append(Refusal(index, _reason(error), content=line))
            return
        for value in values:
            try:
                self._examine(value, index)
            except UNREADABLE as error:
                content = line if len(values) == 1 else value
                self._refused.append(Refusal(index, _reason(error), content=content))

    def _examine(self, value: bytes, index: int) -> None:
        keys = _decode_keys(value)
        name = recognise(keys)
        if name is None:
            self._ignored.append(index)
            return
        if name == "native" and "type" not in keys and not self._forced:
            raise UnusableError(_UNKNOWN)
        format = self._format = self._forced or load(name)
        found = format.events(format.decode(value))
        if not isinstance(found, list):
            if len(value) > MAX_EVENT_BYTES:
                raise UnusableError(_TOO_LARGE)
            found = [] if found is None else [found]
        self._add(format, found, index)


def _reason(error: Exception) -> str:
    if isinstance(error, UnicodeDecodeError):
        return "the text is not UTF-8 (--encoding names another)"
    return "the JSON is nested too deeply" if isinstance(error, RecursionError) else str(error)
