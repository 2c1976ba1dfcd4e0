"""What scorers publish in the store for readers: rankings, a status and a copy of the catalog."""

from typing import Literal, TypeVar

import msgspec

from ripplerank.catalog import Catalog
from ripplerank.errors import StateError
from ripplerank.rankings import Counts, TopList
from ripplerank.store import Store
from ripplerank.times import SECOND

State = Literal["catching_up", "live", "finished", "parked"]

CATALOG_SPACE = "catalog"
HEARTBEAT = 2 * SECOND
STALE_AFTER = 3 * HEARTBEAT

_AUDIT_MIRRORED = 1000


class Ranking(msgspec.Struct, frozen=True):
    """The lists of one model."""

    as_of: int | None
    lists: dict[str, TopList]


class Snapshot(msgspec.Struct, frozen=True):
    """Immutable. Its version is never used again, even after the store has been wiped."""

    version: int
    models: dict[str, Ranking]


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
    counts: Counts = msgspec.field(default_factory=Counts)


_Published = TypeVar("_Published", Snapshot, Status, Catalog)


def board_space(name: str) -> str:
    return f"board:{name}"


def entries(*published: Snapshot | Status | Catalog) -> dict[str, bytes]:
    return {type(one).__name__.lower(): msgspec.msgpack.encode(one) for one in published}


def fetch(store: Store, space: str, form: type[_Published]) -> _Published | None:
    key = form.__name__.lower()
    [value] = store.read(space, [key])
    try:
        return None if value is None else msgspec.msgpack.decode(value, type=form)
    except msgspec.DecodeError as error:
        raise StateError(f"cannot read the {key} of {space}: {error}") from error


def mirror(store: Store, catalog: Catalog) -> None:
    """Copy the catalog to the store if it is behind, so that readers need nothing else."""
    if store.holder(CATALOG_SPACE) != catalog.version:
        recent = msgspec.structs.replace(catalog, audit=catalog.audit[-_AUDIT_MIRRORED:])
        store.offer(CATALOG_SPACE, catalog.version, entries(recent))
