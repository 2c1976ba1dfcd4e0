"""The embedded service: one thread feeds every board and commits to SQLite.

There is no topic to reread, so a board that is new, or has missed events, takes them from the
stored events of another. Boards store events before filtering them, so any board will do.
"""

import logging
import queue
import sqlite3
import threading
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ripplerank import times
from ripplerank.catalog import HISTORY_STEPS, BoardSpec
from ripplerank.errors import FencedError, StateError, StateLostError, UnavailableError
from ripplerank.events.batch import Batch
from ripplerank.journal import read_chunks, read_state
from ripplerank.parameters import Parameters
from ripplerank.snapshot import State, board_space, mirror
from ripplerank.store.sqlite import SqliteDecisions, SqliteStore
from ripplerank_workers.scorer import Scorer, park, take_lease

log = logging.getLogger("ripplerank.embedded")

_POLL_SECONDS = 0.05
_QUEUED = 8


@dataclass
class Delivery:
    batch: Batch
    cursors: dict[str, str] = field(default_factory=dict)  # stored in the same commit
    catching_up: bool | None = None  # a source says here whether it is still behind
    receipt: Future[None] | None = None


class Runner:
    """Offsets here have one partition, 0, and count deliveries."""

    def __init__(
        self,
        folder: Path,
        configured: Mapping[str, Parameters],
        default: Parameters,
        history_steps: int = HISTORY_STEPS,
    ) -> None:
        self.store = SqliteStore(folder)
        self._lock = _lock(folder)
        self.decisions = SqliteDecisions(self.store)
        self.decisions.ensure_boards(configured, default)
        self.stopping = threading.Event()
        self.failure: BaseException | None = None  # what stopped it, if it was not asked to stop
        self._configured, self._history_steps = configured, history_steps
        self._scorers: dict[str, Scorer] = {}
        self._parked: dict[str, BoardSpec] = {}
        self._inbox: queue.Queue[Delivery] = queue.Queue(_QUEUED)
        self._thread = threading.Thread(target=self._guarded, args=(self._run,), name="runner")
        self._catching_up = False
        self._offset = 0
        self.cursors: dict[str, str] = {}
        for name in self.decisions.catalog.boards:
            [stored] = self.store.read(board_space(name), ["state"])
            with suppress(StateError):
                state = read_state({"state": stored} if stored else {})
                if state and state.offsets.get(0, 0) > self._offset:
                    self._offset, self.cursors = state.offsets[0], state.cursors
        mirror(self.store, self.decisions.catalog)

    def start(self, source: Iterable[Delivery] | None = None) -> None:
        self._catching_up = source is not None
        self._thread.start()
        if source is not None:
            # A daemon, because a read of standard input cannot be interrupted.
            feed = (lambda: self._feed(source),)
            threading.Thread(target=self._guarded, args=feed, name="source", daemon=True).start()

    def stop(self) -> None:
        """Commit what has been delivered and close the store."""
        self.stopping.set()
        if self._thread.is_alive():
            self._thread.join()
        self.store.close()
        self._lock.close()

    def submit(self, batch: Batch) -> None:
        receipt: Future[None] = Future()
        self._deliver(Delivery(batch, receipt=receipt))
        while self._thread.is_alive() or receipt.done():
            with suppress(TimeoutError):
                return receipt.result(timeout=1)
        raise UnavailableError("the service has stopped")

    def _deliver(self, delivery: Delivery) -> None:
        while not self.stopping.is_set():
            with suppress(queue.Full):
                self._inbox.put(delivery, timeout=0.5)
                return self.store.knock.set()
        raise UnavailableError("the service is stopping")

    def _feed(self, source: Iterable[Delivery]) -> None:
        for delivery in source:
            self._deliver(delivery)
        self._deliver(Delivery(Batch(), catching_up=False))

    def _guarded(self, work: Callable[[], None]) -> None:
        try:
            work()
        except BaseException as error:
            if not self.stopping.is_set() or threading.current_thread() is self._thread:
                self.failure = error
            self.stopping.set()

    def _run(self) -> None:
        while True:
            closing = self.stopping.is_set()
            self._load_boards()
            if self._inbox.empty():
                self.store.knock.wait(_POLL_SECONDS)
            self.store.knock.clear()
            deliveries: list[Delivery] = []
            with suppress(queue.Empty):
                while len(deliveries) <= _QUEUED:
                    deliveries.append(self._inbox.get_nowait())
            self._take(deliveries, closing)
            if closing:
                return

    def _take(self, deliveries: list[Delivery], closing: bool) -> None:
        receipts = [delivery.receipt for delivery in deliveries if delivery.receipt]
        followers = {name for name, scorer in self._scorers.items() if scorer.spec.stop is None}
        if not followers and len(receipts) < len(deliveries):
            raise StateError("no board can take the events; see the reasons above")
        for delivery in deliveries:
            self._offset += 1
            self.cursors = self.cursors | delivery.cursors
            if delivery.catching_up is not None:
                self._catching_up = delivery.catching_up
        for name, scorer in list(self._scorers.items()):
            state: State = "finished"
            if name in followers:
                state = "catching_up" if self._catching_up else "live"
                for delivery in deliveries:
                    scorer.apply(delivery.batch, {0: self._offset})
                scorer.state.cursors = self.cursors
            try:
                scorer.tick(state, self._inbox.qsize(), durable=bool(receipts), closing=closing)
            except StateLostError, FencedError:  # a command has just removed or replaced it
                del self._scorers[name]
                followers.discard(name)
        for receipt in receipts:
            if followers:
                receipt.set_result(None)
            else:
                receipt.set_exception(UnavailableError("no board can take events: see /v1/status"))

    def _load_boards(self) -> None:
        catalog = self.decisions.sync()
        mirror(self.store, catalog)
        for name, scorer in list(self._scorers.items()):
            if not scorer.spec.is_same_board(catalog.boards.get(name)):
                with suppress(StateLostError, FencedError):
                    self._scorers.pop(name).retire()
        self._parked = {
            name: spec for name, spec in self._parked.items() if catalog.boards.get(name) is spec
        }
        loaded = []
        for name, spec in catalog.boards.items():
            if not (spec.held or name in self._scorers or name in self._parked):
                lease = take_lease(self.store, self.decisions, name)
                try:
                    scorer = Scorer(
                        spec,
                        self.store,
                        lease,
                        self.decisions,
                        configured=self._configured.get(name),
                        history_steps=self._history_steps,
                    )
                    self._scorers[name] = scorer
                    loaded.append(scorer)
                except StateError as error:
                    log.error("%s", park(self.store, lease, name, error))
                    self._parked[name] = spec
        for scorer in loaded:
            if scorer.spec.stop is None and scorer.state.offsets.get(0, 0) < self._offset:
                self._catch_up(scorer)

    def _catch_up(self, scorer: Scorer) -> None:
        current = [
            other for other in self._scorers.values() if other.state.offsets.get(0) == self._offset
        ]
        donor = max(current, key=lambda other: other.spec.parameters.reach, default=None)
        gap = None
        if donor:
            donor.tick(donor.status.state, 0, durable=True)
            for _, events in read_chunks(self.store.read_all(donor.lease.space), donor.state):
                scorer.apply(Batch(events), {})
                scorer.tick("catching_up", None)
            gap = donor.state.complete_since
            shorter = donor.spec.parameters.reach < scorer.spec.parameters.reach
            if shorter and donor.engine.counts().outside_window:
                gap = max(gap or 0, donor.engine.firm_start())
        scorer.state.complete_since = gap if donor else times.now()
        scorer.apply(Batch(), {0: self._offset})


def _lock(folder: Path) -> sqlite3.Connection:
    """SQLite's own lock works on every system and ends with the process."""
    lock = sqlite3.connect(folder / "serve.lock", timeout=0, check_same_thread=False)
    try:
        lock.execute("BEGIN EXCLUSIVE")
    except sqlite3.OperationalError:
        raise UnavailableError(f"another `ripplerank serve` is using {folder}") from None
    return lock
