"""What scorers publish in the store for readers: rankings and their past, a status, the catalog."""

import zlib
from collections.abc import Callable, Iterator
from typing import Literal

import msgspec

from ripplerank.catalog import AUDIT_SHOWN, Catalog
from ripplerank.errors import StateError
from ripplerank.rankings import SIGNALS, Counts, TopList
from ripplerank.store import Store
from ripplerank.times import SECOND

State = Literal["catching_up", "live", "finished", "parked"]

CATALOG_SPACE = "catalog"
HEARTBEAT = 2 * SECOND
STALE_AFTER = 3 * HEARTBEAT

HISTORY_DEPTH = 100


class Ranking(msgspec.Struct, frozen=True):
    """The lists of one model."""

    as_of: int | None
    lists: dict[str, TopList]


class Snapshot(msgspec.Struct, frozen=True):
    """Immutable. Its version is never used again, even after the store has been wiped."""

    version: int
    models: dict[str, Ranking]
    signals: Ranking = Ranking(None, {})
    companions: list[list[str]] = []  # sets of listed items that have spread alike

    def ranking(self, name: str, model: str) -> Ranking:
        """The one that holds this list."""
        return self.signals if name in SIGNALS else self.models[model]

    def lists(self) -> Iterator[tuple[str, str, TopList]]:
        """Each list with its name and its model, which for a signal is empty."""
        for model, ranking in (self.models | {"": self.signals}).items():
            yield from ((name, model, top) for name, top in ranking.lists.items())

    def edited(self, edit: Callable[[str, TopList], TopList]) -> Snapshot:
        def each(old: Ranking) -> Ranking:
            return Ranking(old.as_of, {name: edit(name, top) for name, top in old.lists.items()})

        models = {model: each(ranking) for model, ranking in self.models.items()}
        return Snapshot(self.version, models, each(self.signals), self.companions)


class Frame(msgspec.Struct, frozen=True):
    """The top of every list as one step ended."""

    as_of: int
    snapshot: Snapshot

    def pack(self) -> bytes:
        return zlib.compress(msgspec.msgpack.encode(self), 1)

    @classmethod
    def unpack(cls, data: bytes) -> Frame:
        try:
            return msgspec.msgpack.decode(zlib.decompress(data), type=cls)
        except (zlib.error, msgspec.DecodeError) as error:
            raise StateError(f"its history cannot be read ({error})") from error


def frame_key(step: int) -> str:
    return f"frame/{step}"


class Timeline(msgspec.Struct):
    """Which frames a board has, and which it still means to work out."""

    revision: int = 0
    frames: dict[int, tuple[int, int]] = {}  # by step: `as_of`, and the revision that wrote it
    missing: set[int] = set()
    steps: tuple[int, int] | None = None  # the first and the last that the board has seen
    spool: dict[str, tuple[int, int]] = {}  # events kept for the missing steps, with their spans


class Status(msgspec.Struct, frozen=True, kw_only=True):
    """Written with every commit, and every few seconds besides as a sign of life."""

    state: State
    heartbeat: int
    version: int = 0  # of the snapshot
    clock: int | None = None
    complete_since: int | None = None  # events received before this may be missing
    reason: str | None = None  # why it is parked, and the way out
    lag: int | None = None  # messages in the events topic that it has yet to take in
    rate: float = 0.0  # events a second
    delay: float = 0.0  # seconds from receipt to snapshot, for the slowest event of the last one
    stored_bytes: int = 0
    timeline: int = 0  # its revision
    erasures: int = 0  # how many the snapshot knows of
    counts: Counts = msgspec.field(default_factory=Counts)


def board_space(name: str) -> str:
    return f"board:{name}"


def entries(*published: Snapshot | Status | Timeline | Catalog) -> dict[str, bytes]:
    return {type(one).__name__.lower(): msgspec.msgpack.encode(one) for one in published}


def fetch[Published: (Snapshot, Status, Timeline, Catalog)](
    store: Store, space: str, form: type[Published]
) -> Published | None:
    key = form.__name__.lower()
    [value] = store.read(space, [key])
    try:
        return None if value is None else msgspec.msgpack.decode(value, type=form)
    except msgspec.DecodeError as error:
        raise StateError(f"cannot read the {key} of {space}: {error}") from error


def mirror(store: Store, catalog: Catalog) -> None:
    """Copy the catalog to the store if it is behind, so that readers need nothing else."""
    if store.holder(CATALOG_SPACE) != catalog.version:
        recent = msgspec.structs.replace(catalog, audit=catalog.audit[-AUDIT_SHOWN:])
        store.offer(CATALOG_SPACE, catalog.version, entries(recent))
