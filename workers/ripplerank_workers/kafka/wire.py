"""Opening Kafka's record batches without a Python object for each message.

The layout is format 2 of https://kafka.apache.org/documentation/#recordbatch, the only one that
has transactions. aiokafka has by then checked each batch's CRC and dropped the aborted ones.
"""

import struct
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from aiokafka import codec

from ripplerank.arrays import Array
from ripplerank.engine.jit import inlined, kernel
from ripplerank.events.lines import Lines
from ripplerank.events.streams import CHUNK_BYTES

# The first offset, the format, the attributes, the first and the latest time, and the count.
_HEADER = struct.Struct(">q8xb4xh4xqq14xi")
_CODECS: tuple[Callable[[Any], Any], ...] = (
    memoryview,
    codec.gzip_decode,
    codec.snappy_decode,
    codec.lz4_decode,
    codec.zstd_decode,
)
_CODEC_BITS, _LOG_APPEND_TIME = 7, 8


def batch_length(data: memoryview) -> int:
    """Of the batch with which `data` begins."""
    return 12 + int.from_bytes(data[8:12])


def messages_in(batches: Iterable[memoryview], start: int) -> Iterator[Lines]:
    """The values from offset `start` on, a few megabytes at a time. A null is an empty value."""
    heads, payloads, size = [], [], 0
    for batch in batches:
        offset, format, attributes, first_time, last_time, count = _HEADER.unpack_from(batch)
        if format != 2:
            raise ValueError(f"the messages at offset {offset} have format {format}, and not 2")
        appended = bool(attributes & _LOG_APPEND_TIME)
        heads.append((offset, count, last_time if appended else first_time, not appended))
        payloads.append(_CODECS[attributes & _CODEC_BITS](batch[_HEADER.size :]))
        if (size := size + len(payloads[-1])) >= CHUNK_BYTES:
            yield _opened(heads, payloads, start)
            heads, payloads, size = [], [], 0
    if heads:
        yield _opened(heads, payloads, start)


def _opened(heads: list[Any], payloads: list[Any], start: int) -> Lines:
    records = np.frombuffer(b"".join(payloads), np.uint8)
    text, ends, offsets, milliseconds = _values(records, np.array(heads, np.int64), start)
    return Lines(text.tobytes(), ends, offsets, milliseconds * 1000)


@inlined
def _varint(data: Array, at: int) -> tuple[int, int]:
    """A zigzag number, and where it ends."""
    bits = shift = 0
    while at < len(data) and shift < 64:
        byte: Any = np.int64(data[at])
        bits |= (byte & 127) << shift
        at, shift = at + 1, shift + 7
        if byte < 128:
            break
    return (bits >> 1) ^ -(bits & 1), at


@kernel
def _values(records: Array, heads: Array, start: int) -> tuple[Array, Array, Array, Array]:
    """The values with a line feed after each, where those are, the offsets and the times."""
    text, room = np.empty(len(records), np.uint8), len(records) // 7  # the shortest record
    ends, offsets = np.empty(room, np.int64), np.empty(room, np.int64)
    times = np.empty(room, np.int64)
    after = written = found = 0
    for batch in range(len(heads)):
        for _ in range(heads[batch, 1]):
            length, at = _varint(records, after)
            after = at + length
            later, at = _varint(records, at + 1)
            further, at = _varint(records, at)
            key_size, at = _varint(records, at)
            size, at = _varint(records, at + min(max(key_size, 0), len(records)))
            size = max(size, 0)
            if not (size < after - at and after <= len(records)):
                raise ValueError("a record batch is damaged")
            if heads[batch, 0] + further >= start:
                value, place = records[at : at + size], text[written : written + size]
                for byte in range(size):
                    place[byte] = value[byte]
                written += size + 1
                text[written - 1], ends[found] = 10, written - 1
                offsets[found] = heads[batch, 0] + further
                times[found] = heads[batch, 2] + later * heads[batch, 3]
                found += 1
    return text[:written], ends[:found].copy(), offsets[:found].copy(), times[:found].copy()
