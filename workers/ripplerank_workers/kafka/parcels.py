"""A parcel: the batch made of one run of offsets of the events topic.

A board knows which offset it needs next in each partition. So a parcel that comes twice is
trimmed, and one that never comes leaves a gap, which the board reads from the events topic itself.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import msgspec

from ripplerank import times
from ripplerank.events.batch import Batch, Refusal, pack, unpack
from ripplerank.events.decode import decode_joined
from ripplerank.events.excerpts import with_excerpts
from ripplerank.events.framing import LINES_PER_BLOCK
from ripplerank.events.lines import Lines

_RAW_BYTES = 6 << 20


class Run(NamedTuple):
    """All the messages of one partition from offset `start` up to `end`."""

    partition: int
    start: int
    end: int
    blocks: Iterable[Lines]  # a message is one line, whatever it holds; to be read once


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
    def from_bytes(cls, data: bytes) -> Parcel:
        packed = msgspec.msgpack.decode(data, type=_Packed)
        refused = [Refusal(position, "see the dead letters") for position in packed.refused]
        batch = Batch(unpack(packed.events), refused, packed.ignored)
        return cls(packed.partition, packed.start, packed.end, batch)


def parcels_of(run: Run) -> Iterator[Parcel]:
    """Decode a run, in pieces of a few megabytes."""
    start = run.start
    for block in run.blocks:
        block.received[block.received <= 0] = times.now()  # a producer may leave the time out
        for messages in block.sliced(LINES_PER_BLOCK, _RAW_BYTES):
            end = int(messages.positions[-1]) + 1
            yield Parcel(run.partition, start, end, decode_joined(messages))
            start = end
    if start < run.end:  # transaction markers, or aborted messages
        yield Parcel(run.partition, start, run.end, Batch())
