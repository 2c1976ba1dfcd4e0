"""The log of decisions. It outlives Redis: it is a compacted topic, or a table when embedded."""

import re
import secrets
import threading
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

from ripplerank import times
from ripplerank.catalog import DEFAULT_BOARD, SLOTS, AuditEntry, BoardSpec, Catalog, Subject
from ripplerank.errors import InputError, StateError
from ripplerank.parameters import Parameters

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
# A record's key is its topic, a slash and its subject. Its value is JSON of this type.
_TOPICS: dict[str, Any] = {
    "board": BoardSpec,
    "alias": str,
    "exclusion": AuditEntry,
    "audit": AuditEntry,
}


class Decisions(ABC):
    """Methods that write return once the decision is durable, or raise UnavailableError."""

    def __init__(self) -> None:
        self.catalog = Catalog()  # as of the last `sync`; replaced whole, so any thread may read it
        self.erasures: list[tuple[int, int]] = []  # fingerprint and time; only ever appended to
        self.cursors: dict[str, str] = {}  # how far each live source has been published
        self._records: dict[str, dict[str, Any]] = {topic: {} for topic in _TOPICS}
        self._erased: set[tuple[int, int]] = set()
        self._syncing = threading.Lock()

    @abstractmethod
    def _append(self, records: Mapping[str, bytes | None]) -> None: ...

    @abstractmethod
    def _catch_up(self) -> None:
        """Call `_fold` with all that has been appended since the last call."""

    @abstractmethod
    def token(self) -> int:
        """A fencing token above all earlier ones: about the time, in microseconds."""

    def sync(self) -> Catalog:
        with self._syncing:
            self._catch_up()
        return self.catalog

    def _fold(self, records: Iterable[tuple[int, str, bytes | None]]) -> None:
        """Take in records, each with a version above the last."""
        changed = 0
        for version, key, value in records:
            topic, _, subject = key.partition("/")
            try:
                if topic == "erasure":
                    account, time = map(int, subject.split("/"))
                    if (account, time) not in self._erased:
                        self._erased.add((account, time))
                        self.erasures.append((account, time))
                elif topic == "cursor" and value:
                    self.cursors[subject] = value.decode()
                elif topic in _TOPICS:
                    changed = version
                    self._records[topic].pop(subject, None)
                    if value is not None:
                        self._records[topic][subject] = msgspec.json.decode(
                            value, type=_TOPICS[topic]
                        )
            except ValueError as error:
                raise StateError(f"cannot read the decision {key!r}: {error}") from error
        if changed:
            boards, aliases, exclusions, audit = self._records.values()
            self.catalog = Catalog(
                changed, dict(boards), dict(aliases), [*exclusions.values()], [*audit.values()]
            )

    def _decide(self, key: str, value: object, entry: AuditEntry | None) -> None:
        records = {key: None if value is None else msgspec.json.encode(value)}
        if entry:
            records[f"audit/{entry.time}/{secrets.token_hex(4)}"] = msgspec.json.encode(entry)
        self._append(records)
        self.sync()

    def erase(self, erasures: Mapping[int, int]) -> None:
        if news := [erasure for erasure in erasures.items() if erasure not in self._erased]:
            self._append({f"erasure/{account}/{time}": b"{}" for account, time in news})

    def keep_cursor(self, source: str, cursor: str) -> None:
        self._append({f"cursor/{source}": cursor.encode()})

    def create_board(self, spec: BoardSpec, by: str) -> BoardSpec:
        """Register a board, in the slot that has the fewest."""
        catalog = self.sync()
        if not _NAME.fullmatch(spec.name):
            raise InputError(
                f"{spec.name!r} cannot name a board: use up to 64 letters, digits, - and _"
            )
        if spec.name in catalog.boards:
            raise InputError(
                f"there is already a board {spec.name!r}: remove it, or choose another name"
            )
        load = Counter(board.slot for board in catalog.boards.values())
        spec = msgspec.structs.replace(spec, slot=min(range(SLOTS), key=load.__getitem__))
        self._decide(f"board/{spec.name}", spec, _entry(by, "create", "board", spec.name))
        return spec

    def update_board(self, spec: BoardSpec) -> None:
        self._decide(f"board/{spec.name}", spec, None)

    def ensure_boards(self, configured: Mapping[str, Parameters], default: Parameters) -> None:
        """Register the boards of the configuration, and the default one, where they are missing."""
        catalog = self.sync()
        wanted = {} if DEFAULT_BOARD in catalog.aliases else {DEFAULT_BOARD: default}
        for name, parameters in (wanted | dict(configured)).items():
            if name not in self.catalog.boards:
                try:
                    self.create_board(BoardSpec(name=name, parameters=parameters), "configuration")
                except InputError:
                    if name not in self.catalog.boards:  # or another worker was just quicker
                        raise

    def remove_board(self, name: str, by: str) -> None:
        catalog = self.sync()
        catalog.board(name)
        if served := sorted(catalog.names_of(name) - {name}):
            raise InputError(f"{name!r} is promoted to {served[0]!r}: promote another board first")
        self._decide(f"board/{name}", None, _entry(by, "remove", "board", name))

    def promote(self, board: str, name: str, by: str) -> None:
        """Give readers of `name` this board. Promoting a board to its own name undoes that."""
        self.sync().board(board)
        if not _NAME.fullmatch(name):
            raise InputError(f"{name!r} cannot name a board")
        entry = _entry(by, "promote", "board", board, f"to {name}")
        self._decide(f"alias/{name}", None if board == name else board, entry)

    def exclude(self, subject: Subject, key: str, by: str, reason: str = "") -> AuditEntry:
        entry = _entry(by, "exclude", subject, key, reason)
        self._decide(f"exclusion/{subject}/{key}", entry, entry)
        return entry

    def restore(self, subject: Subject, key: str, by: str, reason: str = "") -> AuditEntry:
        if key not in self.sync().excluded(subject):
            raise InputError(f"the {subject} {key!r} is not excluded")
        entry = _entry(by, "restore", subject, key, reason)
        self._decide(f"exclusion/{subject}/{key}", None, entry)
        return entry


def _entry(by: str, action: Any, subject: Any, key: str, reason: str = "") -> AuditEntry:
    return AuditEntry(times.format_time(times.now()), by, action, subject, key, reason)
