"""A parcel: the batch made of one run of offsets of the events topic.

A board knows which offset it needs next in each partition. So a parcel that comes twice is
trimmed, and one that never comes leaves a gap, which the board reads from the events topic itself.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import msgspec
import numpy as np

from ripplerank import times
from ripplerank.arrays import Array
from ripplerank.events.batch import Batch, Refusal, pack, unpack
from ripplerank.events.decode import decode_messages
from ripplerank.events.excerpts import with_excerpts

_RAW_BYTES = 4 << 20


class Run(NamedTuple):
    """All the messages of one partition from offset `start` up to `end`."""

    partition: int
    start: int
    end: int
    values: Sequence[bytes]
    offsets: Sequence[int]
    timestamps: Sequence[int]  # in milliseconds


class _Packed(msgspec.Struct, array_like=True):
    partition: int
    start: int
    end: int
    refused: list[int]
    ignored: list[int]
    events: bytes


@dataclass
class Parcel:
    partition: int
    start: int
    end: int
    batch: Batch

    def to_bytes(self) -> bytes:
        batch, events = self.batch, pack(with_excerpts(self.batch.events), "lz4")
        refused = [refusal.position for refusal in batch.refused]
        packed = _Packed(self.partition, self.start, self.end, refused, batch.ignored, events)
        return msgspec.msgpack.encode(packed)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Parcel":
        packed = msgspec.msgpack.decode(data, type=_Packed)
        refused = [Refusal(position, "see the dead letters") for position in packed.refused]
        batch = Batch(unpack(packed.events), refused, packed.ignored)
        return cls(packed.partition, packed.start, packed.end, batch)


def parcels_of(run: Run) -> Iterator[Parcel]:
    """Decode a run, in pieces of a few megabytes."""
    sizes = np.fromiter(map(len, run.values), np.int64, len(run.values))
    cuts = np.flatnonzero(np.diff((sizes.cumsum() - sizes) // _RAW_BYTES)) + 1
    received: Array = np.array(run.timestamps, np.int64) * 1000
    received[received <= 0] = times.now()  # a producer may leave the timestamp out
    start = run.start
    for first, last in zip([0, *cuts], [*cuts, len(sizes)], strict=True):
        end = run.end if last == len(sizes) else run.offsets[last]
        batch = decode_messages(
            run.values[first:last], run.offsets[first:last], received[first:last]
        )
        yield Parcel(run.partition, start, end, batch)
        start = end
