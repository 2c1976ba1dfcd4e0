"""A board's stored state: its events in chunks, its walks, and where it stands in its input.

The engine's arrays are a working copy, made by adding the chunks to an empty engine. A commit
appends one small chunk. Sixteen of a size are merged into one, so an event is written four times
at the most, and a chunk is dropped whole once all its events have outlived the window.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import msgspec
import numpy as np
import pyarrow as pa

from ripplerank import times
from ripplerank.arrays import Array, numbers
from ripplerank.catalog import Offsets
from ripplerank.engine.checkpoint import adopt_walks, dump_walks
from ripplerank.engine.clock import Moment
from ripplerank.engine.engine import Engine
from ripplerank.engine.ledger import outlived
from ripplerank.engine.names import fingerprints
from ripplerank.engine.walks import Walks
from ripplerank.errors import StateError, StateLostError
from ripplerank.events.batch import SCHEMA, Batch, Events, pack, select, unpack
from ripplerank.events.excerpts import with_excerpts
from ripplerank.parameters import Parameters
from ripplerank.rankings import Counts
from ripplerank.store import Lease, Store

FORMAT = 1

_CHUNK = "chunk/"
_FULL = 1 << 15  # events in a chunk that is merged no more
_FAN_IN = 16
_WALKS_EVERY = times.MINUTE
# In a chunk this column holds the number of the commit that first wrote each event.
_COMMIT = SCHEMA.get_field_index("position")


class StoredState(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    parameters: Parameters
    origin: str = ""  # the id of the topic that the offsets belong to
    offsets: Offsets = {}
    cursors: dict[str, str] = {}  # of live sources
    complete_since: int | None = None
    clock: Moment = Moment()
    arrivals: Counts = msgspec.field(default_factory=Counts)
    commits: int = 0  # that added events
    chunks: int = 0
    next_chunk: int = 0
    walks_commit: int = 0  # the stored walks have seen the events up to this one


class _Versioned(msgspec.Struct):
    format: int


@dataclass
class _Chunk:
    events: int
    size: int
    oldest: int
    newest: int
    accounts: Array  # sorted fingerprints, cut to 32 bits: which erasures may touch it

    @classmethod
    def of(cls, events: Events, size: int) -> _Chunk:
        accounts = np.concatenate([fingerprints(events[role]) for role in ("user", "author")])
        accounts = np.sort(accounts.astype(np.uint32))
        distinct = accounts[np.diff(accounts, prepend=~accounts[:1]) != 0]
        time = numbers(events["time"])
        return cls(len(events), size, int(time.min()), int(time.max()), distinct)

    @property
    def tier(self) -> int:
        return self.events.bit_length() // 4

    def may_hold(self, accounts: Array) -> bool:
        places = np.searchsorted(self.accounts, accounts).clip(max=len(self.accounts) - 1)
        return bool((self.accounts[places] == accounts).any())


@dataclass
class Changes:
    put: dict[str, bytes] = field(default_factory=dict)
    delete: set[str] = field(default_factory=set)
    erases: bool = False


def read_state(stored: Mapping[str, bytes]) -> StoredState | None:
    if "state" not in stored:
        if any(key.startswith(_CHUNK) for key in stored):
            raise StateError("it has stored events but no state")
        return None
    try:
        found = msgspec.json.decode(stored["state"], type=_Versioned).format
        if found != FORMAT:
            raise StateError(f"its state has format {found}, and this version reads {FORMAT}")
        return msgspec.json.decode(stored["state"], type=StoredState)
    except ValueError as error:
        raise StateError(f"its state cannot be read ({error})") from error


def read_chunks(stored: Mapping[str, bytes], state: StoredState) -> Iterator[tuple[str, Events]]:
    keys = sorted(key for key in stored if key.startswith(_CHUNK))
    if len(keys) != state.chunks:
        raise StateError(f"it has {len(keys)} of its {state.chunks} chunks")
    return ((key, _unpack(key, stored[key])) for key in keys)


def _unpack(key: str, data: bytes) -> Events:
    try:
        return unpack(data).cast(SCHEMA)
    except (pa.ArrowException, OSError, ValueError, StopIteration) as error:
        raise StateError(f"its {key} cannot be read ({error})") from error


class Journal:
    """After any exception, this journal and its engine are of no further use: load afresh."""

    def __init__(
        self, store: Store, lease: Lease, engine: Engine, stored: Mapping[str, bytes]
    ) -> None:
        """Fill an empty `engine`, which already knows the erasures and the exclusions."""
        self.state = state = read_state(stored) or StoredState(parameters=engine.parameters)
        if state.parameters != engine.parameters:
            raise StateError(state.parameters.conflict(engine.parameters))
        self._store, self._lease, self._engine = store, lease, engine
        self._chunks: dict[str, _Chunk] = {}
        self._pending: list[Events] = []
        self._suspects: set[str] = set()  # chunks that hold erased events
        self._walks_saved: tuple[Walks | None, int, int] = (None, 0, times.now())

        engine.clock.resume(state.clock)
        engine.erasures.take_news()
        later = []
        for key, events in read_chunks(stored, state):
            self._chunks[key] = _Chunk.of(events, len(stored[key]))
            if engine.erasures.cover(events).any():
                self._suspects.add(key)
            walked = (numbers(events[_COMMIT]) <= state.walks_commit) | ("walks" not in stored)
            engine.add(Batch(select(events, walked)))
            if not walked.all():
                later.append(select(events, ~walked))
        if "walks" in stored:
            try:
                adopt_walks(engine, stored["walks"])
            except (pa.ArrowException, OSError) as error:
                raise StateError(f"its walks cannot be read ({error})") from error
        for events in later:
            engine.add(Batch(events))
        engine.arrivals = state.arrivals

    @property
    def size(self) -> int:
        return sum(chunk.size for chunk in self._chunks.values())

    @property
    def spans(self) -> dict[str, tuple[int, int]]:
        """The times of each stored chunk's oldest and newest events, by its key."""
        return {key: (chunk.oldest, chunk.newest) for key, chunk in self._chunks.items()}

    @property
    def backlog(self) -> int:
        """Events that have been added and not yet committed."""
        return sum(map(len, self._pending))

    def add(self, batch: Batch) -> None:
        if len(news := self._engine.add(batch)):
            self._pending.append(news)

    def changes(self, *, closing: bool = False) -> Changes:
        """What the next commit must write. The caller must commit it, or else load afresh."""
        state, engine, changes = self.state, self._engine, Changes()
        state.clock, state.arrivals = engine.clock.read(), engine.arrivals
        kept_from = engine.firm_start() - engine.parameters.reach
        for key in [key for key, chunk in self._chunks.items() if chunk.newest < kept_from]:
            self._remove(key, changes)

        if len(erased := engine.erasures.take_news().astype(np.uint32)):
            self._suspects |= {key for key, chunk in self._chunks.items() if chunk.may_hold(erased)}
        for key in self._suspects & self._chunks.keys():
            if engine.erasures.cover(events := self._read([key])).any():
                self._remove(key, changes)
                self._write(events, changes)
                changes.erases = True
        self._suspects.clear()

        small = {key: chunk.tier for key, chunk in self._chunks.items() if chunk.events < _FULL}
        for tier in set(small.values()):
            keys = [key for key in small if small[key] == tier and key not in changes.put]
            if len(keys) >= _FAN_IN:
                self._write(self._read(keys), changes)
                for key in keys:
                    self._remove(key, changes)

        if self._pending:
            state.commits += 1
            events, self._pending = with_excerpts(pa.concat_batches(self._pending)), []
            commit = pa.array(np.full(len(events), state.commits))
            self._write(events.set_column(_COMMIT, SCHEMA.field(_COMMIT), commit), changes)
        self._save_walks(changes, closing)
        state.chunks = len(self._chunks)
        changes.put["state"] = msgspec.json.encode(state)
        return changes

    def _read(self, keys: list[str]) -> Events:
        values = self._store.read(self._lease.space, keys)
        found = [_unpack(key, value) for key, value in zip(keys, values, strict=True) if value]
        if len(found) < len(keys):
            raise StateLostError(f"the store no longer holds the chunks of {self._lease.space}")
        return pa.concat_batches(found)

    def _remove(self, key: str, changes: Changes) -> None:
        del self._chunks[key]
        changes.delete.add(key)

    def _write(self, events: Events, changes: Changes) -> None:
        engine = self._engine
        kind, time = numbers(events["kind"]), numbers(events["time"])
        gone = outlived(kind, time, engine.firm_start(), engine.parameters)
        events = select(events, ~(gone | engine.erasures.cover(events)))
        for start in range(0, len(events), 2 * _FULL):
            part, key = events[start : start + 2 * _FULL], f"{_CHUNK}{self.state.next_chunk:012}"
            self.state.next_chunk += 1
            changes.put[key] = pack(part)
            self._chunks[key] = _Chunk.of(part, len(changes.put[key]))

    def _save_walks(self, changes: Changes, closing: bool) -> None:
        """They are written whole, so only once a good part of them has been redrawn."""
        engine, (saved, redrawn, saved_at) = self._engine, self._walks_saved
        if changes.erases:
            changes.delete.add("walks")
            self._walks_saved = (None, 0, saved_at)
        elif closing or times.now() - saved_at > _WALKS_EVERY:
            engine.settle()
            if (walks := engine.walks) and (
                closing or walks is not saved or 4 * (walks.redrawn - redrawn) > len(walks)
            ):
                changes.put["walks"] = dump_walks(engine)
                self.state.walks_commit = self.state.commits
                saved, redrawn = walks, walks.redrawn
            self._walks_saved = (saved, redrawn, times.now())
