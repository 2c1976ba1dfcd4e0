"""The store in one SQLite file, which also holds the embedded service's decisions."""

import sqlite3
import threading
import time
from collections import deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from ripplerank import times
from ripplerank.decisions import Decisions
from ripplerank.errors import FencedError, StateError, UnavailableError
from ripplerank.store import MAIL_KEPT, MAIL_SECONDS, Lease, Store

FILE_NAME = "ripplerank.db"

_SET_UP = """
PRAGMA page_size = 16384;
PRAGMA journal_mode = WAL;
PRAGMA journal_size_limit = 4194304;
PRAGMA wal_autocheckpoint = 256;
PRAGMA synchronous = FULL;  -- a commit is on the disk when it returns
PRAGMA secure_delete = ON;  -- erased data does not linger in free pages
CREATE TABLE IF NOT EXISTS spaces (space TEXT PRIMARY KEY, token INTEGER, commits INTEGER);
CREATE TABLE IF NOT EXISTS entries (space TEXT, key TEXT, value BLOB, PRIMARY KEY (space, key));
CREATE TABLE IF NOT EXISTS decisions (
    position INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT UNIQUE, value BLOB
);
"""


class SqliteStore(Store):
    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        # Messages stay in memory: whoever asks and whoever answers are in this one process.
        self._boxes: dict[str, tuple[float, deque[bytes]]] = {}
        self._mail = threading.Condition()
        self.knock = threading.Event()  # set by each message, to wake a scorer that has no events
        try:
            # The susceptible list is nobody else's business.
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Readers have a connection of their own, so they never wait for a sync.
            self._connections = {
                writes: (self._connect(), threading.Lock()) for writes in (True, False)
            }
        except (OSError, sqlite3.Error) as error:
            raise StateError(
                f"cannot open {self.path}: {error}; it is untouched, and --data-dir chooses another"
            ) from error

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self.path, timeout=30, isolation_level=None, check_same_thread=False
        )
        connection.executescript(_SET_UP)
        return connection

    @contextmanager
    def transaction(self, *, writes: bool) -> Iterator[sqlite3.Connection]:
        connection, lock = self._connections[writes]
        try:
            with lock, connection:
                connection.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
                yield connection
        except sqlite3.DatabaseError as error:
            raise UnavailableError(f"cannot use {self.path}: {error}") from error

    def acquire(self, space: str, token: int) -> Lease:
        with self.transaction(writes=True) as db:
            held, commits = _fence(db, space)
            if held >= token:
                raise FencedError(f"another process has taken over {space}")
            db.execute("REPLACE INTO spaces VALUES (?, ?, ?)", (space, token, commits))
        return Lease(space, token, commits)

    def holder(self, space: str) -> int:
        with self.transaction(writes=False) as db:
            return _fence(db, space)[0]

    def commit(self, lease: Lease, put: Mapping[str, bytes], delete: Collection[str] = ()) -> None:
        with self.transaction(writes=True) as db:
            lease.verify(*_fence(db, lease.space))
            gone = [(lease.space, key) for key in delete]
            db.executemany("DELETE FROM entries WHERE space = ? AND key = ?", gone)
            _put(db, lease.space, lease.token, lease.commits + 1, put)
        lease.commits += 1

    def offer(self, space: str, version: int, put: Mapping[str, bytes]) -> None:
        with self.transaction(writes=True) as db:
            if _fence(db, space)[0] <= version:
                _put(db, space, version, 0, put)

    def read(self, space: str, keys: Sequence[str]) -> list[bytes | None]:
        query = "SELECT value FROM entries WHERE space = ? AND key = ?"
        with self.transaction(writes=False) as db:
            return [(db.execute(query, (space, key)).fetchone() or [None])[0] for key in keys]

    def read_all(self, space: str) -> dict[str, bytes]:
        with self.transaction(writes=False) as db:
            return dict(db.execute("SELECT key, value FROM entries WHERE space = ?", (space,)))

    def drop(self, space: str) -> None:
        with self.transaction(writes=True) as db:
            db.execute("DELETE FROM entries WHERE space = ?", (space,))
            db.execute("DELETE FROM spaces WHERE space = ?", (space,))

    def send(self, box: str, message: bytes) -> None:
        with self._mail:
            now = time.monotonic()
            self._boxes = {name: held for name, held in self._boxes.items() if held[0] > now}
            _, messages = self._boxes.get(box, (0, deque(maxlen=MAIL_KEPT)))
            messages.append(message)
            self._boxes[box] = now + MAIL_SECONDS, messages
            self._mail.notify_all()
        self.knock.set()

    def receive(self, box: str, wait: float = 0) -> bytes | None:
        with self._mail:
            if not self._mail.wait_for(lambda: box in self._boxes, wait):
                return None
            _, messages = self._boxes[box]
            if len(messages) == 1:
                del self._boxes[box]
            return messages.popleft()

    def scrub(self) -> None:
        connection, lock = self._connections[True]
        with lock:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        for connection, lock in self._connections.values():
            with lock:
                connection.close()


def _fence(db: sqlite3.Connection, space: str) -> tuple[int, int]:
    found = db.execute("SELECT token, commits FROM spaces WHERE space = ?", (space,)).fetchone()
    return found or (0, 0)


def _put(
    db: sqlite3.Connection, space: str, token: int, commits: int, put: Mapping[str, bytes]
) -> None:
    db.execute("REPLACE INTO spaces VALUES (?, ?, ?)", (space, token, commits))
    db.executemany(
        "REPLACE INTO entries VALUES (?, ?, ?)", [(space, *entry) for entry in put.items()]
    )


class SqliteDecisions(Decisions):
    def __init__(self, store: SqliteStore) -> None:
        super().__init__()
        self._store = store
        self._position = 0

    def _append(self, records: Mapping[str, bytes | None]) -> None:
        with self._store.transaction(writes=True) as db:
            db.executemany("REPLACE INTO decisions (key, value) VALUES (?, ?)", records.items())

    def _catch_up(self) -> None:
        query = "SELECT position, key, value FROM decisions WHERE position > ? ORDER BY position"
        with self._store.transaction(writes=False) as db:
            if rows := db.execute(query, (self._position,)).fetchall():
                self._position = rows[-1][0]
                self._fold(rows)

    def token(self) -> int:
        with self._store.transaction(writes=False) as db:
            (highest,) = db.execute("SELECT max(token) FROM spaces").fetchone()
        # Versions count up from a token, so stay clear of them even if the wall clock goes back.
        now = times.now()
        return now if now > (highest or 0) else int(highest) + times.HOUR
