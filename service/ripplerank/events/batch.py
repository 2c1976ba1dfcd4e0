"""The batch: checked events in columns, which is how they move everywhere after decoding."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from ripplerank.arrays import Array, Column, numbers

type Events = Any  # an Arrow record batch with SCHEMA

MAX_EVENT_BYTES = 1 << 20
MAX_PAGE_BYTES = 16 << 20  # of one JSON value or line that holds many events
MAX_ITEMS = 100
MAX_NAME_BYTES = 4096  # of an id, a handle or an item
SMALL_BATCH = 1 << 14  # events, below which a batch's fixed costs show


class Kind(IntEnum):
    """The numbers are stored, and their order is used: acts, then the rest that a ledger holds."""

    POST = 0
    REPOST = 1
    DELETE = 2
    NAME = 3  # gives a user's handle and nothing else
    ERASE = 4
    FOLLOW = 5
    UNFOLLOW = 6


SCHEMA = pa.schema(
    [
        ("kind", pa.int8()),
        ("id", pa.string()),
        ("time", pa.int64()),
        ("user", pa.string()),
        ("author", pa.string()),  # of the reposted post; for a follow, its target
        ("of", pa.string()),
        ("items", pa.list_(pa.string())),  # as spelt; null if they are to come from the post
        ("lang", pa.string()),
        ("text", pa.string()),
        ("user_name", pa.string()),
        ("author_name", pa.string()),
        ("received", pa.int64()),
        ("position", pa.int64()),  # a line number or a Kafka offset
    ]
)


class Refusal(msgspec.Struct, frozen=True):
    """An event that was set aside, with the reason and the place."""

    position: int
    reason: str
    source: str = ""
    content: bytes = b""  # the event as it came, where it came as text

    def __str__(self) -> str:
        return f"{self.source or 'event'}:{self.position}: {self.reason}"


@dataclass
class Batch:
    events: Events = field(default_factory=lambda: pa.RecordBatch.from_pylist([], SCHEMA))
    refused: list[Refusal] = field(default_factory=list)
    ignored: list[int] = field(default_factory=list)  # positions of valid records that are no event
    warnings: list[str] = field(default_factory=list)  # about the input as a whole

    @classmethod
    def join(cls, batches: Sequence[Batch]) -> Batch:
        if len(batches) <= 1:
            return batches[0] if batches else cls()
        return cls(
            pa.concat_batches([batch.events for batch in batches]),
            [refusal for batch in batches for refusal in batch.refused],
            [position for batch in batches for position in batch.ignored],
            list(dict.fromkeys(warning for batch in batches for warning in batch.warnings)),
        )

    def from_position(self, start: int) -> Batch:
        return Batch(
            select(self.events, numbers(self.events["position"]) >= start),
            [refusal for refusal in self.refused if refusal.position >= start],
            [position for position in self.ignored if position >= start],
            self.warnings,
        )


def select(events: Events, wanted: Array) -> Events:
    return events if wanted.all() else events.filter(pa.array(wanted))


def in_languages(tags: Column, languages: Sequence[str]) -> Array:
    """Which tags, such as `en-GB`, are of one of these primary languages."""
    primary = pc.list_element(pc.split_pattern_regex(pc.ascii_lower(tags), "[-_]"), 0)
    return numbers(pc.is_in(primary, pa.array(languages)))


def pack(events: Events, codec: str = "zstd") -> bytes:
    """Any record batch as a compressed Arrow IPC stream."""
    sink = pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression=codec, use_threads=False)
    with pa.ipc.new_stream(sink, events.schema, options=options) as writer:
        writer.write_batch(events)
    return bytes(sink.getvalue())


def unpack(data: bytes) -> Events:
    options = pa.ipc.IpcReadOptions(use_threads=False)
    events = pa.ipc.open_stream(data, options=options).read_next_batch()
    # Kernels index by these offsets without checking them.
    events.validate(full=True)
    return events
