"""From Kafka messages, the body of a request or Python objects to a batch."""

import codecs
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from ripplerank.errors import InputError, TooLargeError
from ripplerank.events.batch import MAX_PAGE_BYTES, Batch, Refusal
from ripplerank.events.lines import Lines
from ripplerank.events.reading import UNAIDED, Reading
from ripplerank.events.records import UNREADABLE, decode_lines
from ripplerank.events.streams import CHUNK_BYTES, COMPRESSIONS, decompressed, packaging
from ripplerank.events.text import text_jobs

MAX_BODY_BYTES = 64 << 20
MAX_BODY_REFUSALS = 100_000

_CONTENT_ENCODINGS = {"gzip": "gzip", "x-gzip": "gzip", "deflate": "gzip", "zstd": "zstd"}
_decode_values = msgspec.json.Decoder(msgspec.Raw).decode_lines


def decode_messages(values: Sequence[bytes], offsets: ArrayLike, received: ArrayLike) -> Batch:
    """Decode Kafka messages, each of which holds JSON in any format and layout. Never raises."""
    texts = [_unfolded(value) if 10 in value else value for value in values]
    return decode_lines(Lines.of(texts, offsets, received))


def decode_joined(messages: Lines) -> Batch:
    """The same for messages that have been joined as lines, which seldom need parting again."""
    if np.count_nonzero(np.frombuffer(messages.data, np.uint8) == 10) == len(messages):
        return decode_lines(messages)
    return decode_messages(list(messages), messages.positions, messages.received)


def _unfolded(message: bytes) -> bytes:
    """One value a line, if the message is JSON that spreads values over lines; else unchanged."""
    first = message[: message.index(b"\n")].strip()
    if len(message) <= MAX_PAGE_BYTES and not first.endswith(b"}"):
        with suppress(*UNREADABLE):
            values = _decode_values(message.removeprefix(codecs.BOM_UTF8))
            # In valid JSON a raw line feed can only be white space.
            return b"\n".join(bytes(value).replace(b"\n", b" ") for value in values)
    return message


def decode_body(
    body: bytes, received: int, content_encoding: str | None = None, reading: Reading = UNAIDED
) -> Batch:
    """Decode the body of a request. Positions are line numbers, or places in an array.

    Raises `TooLargeError` past a limit, and `InputError` if the body as a whole cannot be read.
    """
    batches, refused = [], 0
    for job in text_jobs(list(_plain_body(body, content_encoding)), reading, lambda: received):
        batches.append(job())
        if (refused := refused + len(batches[-1].refused)) > MAX_BODY_REFUSALS:
            first = next(one for batch in batches for one in batch.refused)
            raise TooLargeError(f"more than {MAX_BODY_REFUSALS:,} events were refused: {first}")
    return Batch.join(batches)


def _plain_body(body: bytes, content_encoding: str | None) -> Iterator[bytes]:
    chunks: Iterable[bytes] = (
        body[at : at + CHUNK_BYTES] for at in range(0, len(body), CHUNK_BYTES)
    )
    encoding = (content_encoding or "").strip().lower()
    if encoding not in ("", "identity", *_CONTENT_ENCODINGS):
        raise InputError(f"Content-Encoding {encoding[:40]!r} is not gzip, deflate or zstd")
    if name := _CONTENT_ENCODINGS.get(encoding) or packaging(body):
        if name not in COMPRESSIONS:
            raise InputError(f"a request holds JSON or CSV, not {name}")
        chunks = decompressed(chunks, name)
    size = 0
    for chunk in chunks:
        if (size := size + len(chunk)) > MAX_BODY_BYTES:
            raise TooLargeError(f"the body holds more than {MAX_BODY_BYTES:,} bytes")
        yield chunk


def decode_objects(objects: Sequence[Mapping[str, Any]], first: int, received: int) -> Batch:
    """Decode dicts, by way of JSON so that they meet exactly the rules that text does."""
    texts, refused = [], []
    for position, one in enumerate(objects, first):
        try:
            texts.append(_encode(one))
        except (TypeError, UnicodeEncodeError, OverflowError, RecursionError) as error:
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
