"""From JSON text to a batch, wherever the text came from: a file, a request or Kafka."""

import codecs
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

import msgspec
import numpy as np

from ripplerank.events.batch import MAX_EVENT_BYTES, Batch, Refusal
from ripplerank.events.check import check
from ripplerank.events.lines import Lines
from ripplerank.events.native import decode_event, fields_of, parse_uniform

_UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


def decode_lines(lines: Lines) -> Batch:
    """Decode one event from each line. Never raises: a bad line becomes a refusal."""
    if len(lines) and (fields := parse_uniform(lines)) is not None:
        return check(fields, lines.positions, lines.received, lines.__getitem__)
    events, kept, refused = [], [], []
    for index, line in enumerate(lines):
        if not (line := line.removeprefix(codecs.BOM_UTF8).strip()):
            continue
        if len(line) > MAX_EVENT_BYTES:
            reason = f"the event is larger than {MAX_EVENT_BYTES:,} bytes"
        else:
            try:
                events.append(decode_event(line))
                kept.append(index)
                continue
            except _UNREADABLE as error:
                reason = _reason(error)
        refused.append(Refusal(int(lines.positions[index]), reason, content=line))
    batch = check(
        fields_of(events), lines.positions[kept], lines.received[kept], lambda i: lines[kept[i]]
    )
    batch.refused = sorted(refused + batch.refused, key=lambda refusal: refusal.position)
    return batch


def _reason(error: Exception) -> str:
    if isinstance(error, UnicodeDecodeError):
        return "the text is not UTF-8"
    return "the JSON is nested too deeply" if isinstance(error, RecursionError) else str(error)


def as_json_lines(document: bytes) -> bytes:
    """A JSON array, or one object spread over lines, with one event a line; else unchanged."""
    with suppress(*_UNREADABLE):
        whole = document.removeprefix(codecs.BOM_UTF8).lstrip()
        form = list[msgspec.Raw] if whole.startswith(b"[") else msgspec.Raw
        found: Any = msgspec.json.decode(whole, type=form)
        values = found if isinstance(found, list) else [found]
        # In valid JSON a raw line feed can only be white space.
        return b"\n".join(bytes(value).replace(b"\n", b" ") for value in values)
    return document


def decode_messages(
    values: Sequence[bytes | None], offsets: Iterable[int], received: Iterable[int]
) -> Batch:
    """Decode Kafka messages, each of which holds one event, JSON Lines or an array."""
    texts = [
        as_json_lines(value) if value and (value[0] != ord("{") or 10 in value) else value or b""
        for value in values
    ]
    return decode_lines(Lines.of(texts, offsets, received))


def decode_body(body: bytes, received: int) -> Batch:
    """Decode the body of a request. Positions are line numbers, or places in an array."""
    return decode_lines(Lines.numbered(as_json_lines(body), 1, received))


def decode_objects(objects: Sequence[Mapping[str, Any]], first: int, received: int) -> Batch:
    """Decode dicts, by way of JSON so that they meet exactly the rules that text does."""
    texts, refused = [], []
    for position, one in enumerate(objects, first):
        try:
            texts.append(_encode(one))
        except (TypeError, UnicodeEncodeError, OverflowError) as error:
            texts.append(b"")
            refused.append(Refusal(position, str(error)))
    batch = decode_lines(Lines.numbered(b"\n".join(texts), first, received))
    batch.refused += refused
    return batch


def _plain(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"a value of type {type(value).__name__} cannot be part of an event")


_encode = msgspec.json.Encoder(enc_hook=_plain).encode
