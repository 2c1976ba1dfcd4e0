"""One board's writer: takes in batches, commits them with their offsets, and publishes rankings.

It runs in its caller's thread and knows no source. The Kafka worker, the embedded service and
replay drive it.
"""

import logging
from collections.abc import Callable

from ripplerank import times
from ripplerank.arrays import numbers, release_memory
from ripplerank.catalog import HISTORY_STEPS, BoardSpec, Catalog, Offsets
from ripplerank.decisions import Decisions
from ripplerank.engine.engine import Engine
from ripplerank.engine.erasures import erasures_in
from ripplerank.errors import StateError
from ripplerank.events.batch import Batch
from ripplerank.journal import Journal
from ripplerank.parameters import Parameters
from ripplerank.rankings import Counts
from ripplerank.snapshot import (
    HEARTBEAT,
    Snapshot,
    State,
    Status,
    board_space,
    entries,
)
from ripplerank.store import Lease, Store
from ripplerank.times import MINUTE, SECOND
from ripplerank_workers.desk import Desk
from ripplerank_workers.history import History
from ripplerank_workers.refresher import MAIN, SHARES, Load, Refresher

log = logging.getLogger("ripplerank.scorer")

_BACKLOG = 1 << 16  # events that may await a commit
_QUIET = 10 * SECOND
_BUSY = 100  # events a second, above which slow lists and history give way


def take_lease(store: Store, decisions: Decisions, name: str) -> Lease:
    return store.acquire(board_space(name), decisions.token())


def park(store: Store, lease: Lease, name: str, error: StateError) -> str:
    """Say why a board cannot run, and leave its state as it is. Gives the reason."""
    reason = (
        f"board {name} is parked: {error}. Its state is untouched. Go back to the settings or the "
        "version that wrote it, use another board, or start anew with "
        f"`ripplerank boards remove {name}`"
    )
    store.commit(lease, entries(Status(state="parked", heartbeat=times.now(), reason=reason)))
    return reason


class Scorer:
    """After any exception a scorer is of no further use: its board must be loaded afresh."""

    def __init__(
        self,
        spec: BoardSpec,
        store: Store,
        lease: Lease,
        decisions: Decisions,
        *,
        configured: Parameters | None = None,
        now: Callable[[], int] = times.now,
        history_steps: int = HISTORY_STEPS,
    ) -> None:
        """Load the board. Raises StateError if that cannot be done with these parameters."""
        if configured and configured != spec.parameters:
            raise StateError(spec.parameters.conflict(configured))
        self.spec, self.lease = spec, lease
        self.engine = Engine(spec.parameters)
        self.snapshot = Snapshot(lease.token, {})  # the last one committed
        self._store, self._decisions, self._now = store, decisions, now
        self._catalog = Catalog(version=-1)
        self._erasures_seen = 0
        self._refresher = Refresher(self.engine, now)
        self._urgent = True  # every list must be renewed before the next commit
        erasures, stored = self._follow_decisions(), store.read_all(lease.space)
        self.journal = journal = Journal(store, lease, self.engine, stored)
        self.history = History(lease.space, store, self.engine, journal, stored, history_steps)
        self.history.erase(erasures)
        self._desk = Desk(spec.name, lease.space, store, self.engine, journal, now)
        self.state = self.journal.state
        self.state.offsets = spec.start | self.state.offsets
        if self.state.commits < spec.seeded:
            self.state.commits, self.state.complete_since = spec.seeded, now()

        self._status = Status(state="catching_up", heartbeat=0)
        self._counts = Counts()
        self._clock, self._clock_moved = self.engine.clock.read().time, now()
        self._unpublished: int | None = None  # the earliest receipt not yet in a snapshot
        self._delay = self._rate = 0.0
        self._arrived = [0, 0]  # events in the last two heartbeats, a backlog aside
        self._was_behind = True
        self._unscrubbed = False  # erased events may linger in the store's files
        self._released = now()
        self._rate_mark = (now(), self.engine.arrivals.read)

    def apply(self, batch: Batch, offsets: Offsets) -> None:
        """Take in a batch, after which the input stands at these offsets."""
        erasures = erasures_in(batch.events)
        self._decisions.erase(erasures)
        self._urgent |= bool(erasures)
        self.journal.add(batch)
        self.history.erase(erasures)
        self.history.note(batch.events)
        self._arrived[-1] += len(batch.events)
        self.state.offsets |= offsets
        self._outdate()
        if len(batch.events) and self._unpublished is None:
            self._unpublished = int(numbers(batch.events["received"]).min())

    def _outdate(self) -> None:
        self._refresher.outdate()
        self._desk.forget()

    def renew(self) -> None:
        """Take a new token, so that this board's versions rise above those of any other."""
        commits = self.lease.commits
        self._store.commit(self.lease, {})
        renewed = take_lease(self._store, self._decisions, self.spec.name)
        self.lease.token, self.lease.commits = renewed.token, commits + 1
        self._urgent = True

    def _follow_decisions(self) -> dict[int, int]:
        """Gives the erasures that are new."""
        catalog, known = self._decisions.catalog, self._catalog
        if catalog.exclusions != known.exclusions:
            self.engine.exclude(catalog.excluded("user"), catalog.excluded("item"))
            self._urgent = True
        self._catalog = catalog
        news = self._decisions.erasures[self._erasures_seen :]
        if erasures := dict(sorted(news)):
            self._erasures_seen += len(news)
            self.engine.erase(erasures)
            self._urgent = True
        return erasures

    def _follow_wall(self, now: int, caught_up: bool) -> None:
        clock, parameters = self.engine.clock, self.spec.parameters
        if (time := clock.read().time) != self._clock:
            self._clock, self._clock_moved = time, now
        elif caught_up and now - self._clock_moved > min(_QUIET, int(parameters.step_length)):
            clock.follow(now)
            self._clock = clock.read().time
            moved = parameters.step_of(self._clock or 0) != parameters.step_of(time or 0)
            if moved or (self._counts.waiting > 0 and self._clock != time):
                self._outdate()

    def tick(
        self,
        state: State,
        lag: int | None,
        *,
        durable: bool = False,
        closing: bool = False,
        eager: bool = False,
    ) -> None:
        """Refresh and commit if either is due. `durable` commits now, and `closing` does both.
        `eager` refreshes as often as a live board does, for someone who is watching a replay."""
        now = self._now()
        self.history.erase(self._follow_decisions())
        self._follow_wall(now, state == "live" and lag == 0)
        if self._urgent:
            self._outdate()
        turned = closing or state != self._status.state
        behind = state == "catching_up" or (lag or 0) > _BACKLOG
        if behind:
            self._arrived = [0, 0]
        quiet = not behind and max(self._arrived) < _BUSY * HEARTBEAT / SECOND
        load: Load = "quiet" if quiet else "behind" if behind and not eager else "busy"
        if turned and not (closing or self._urgent) and MAIN in self._refresher.stale:
            # A new state waits for every list, which the default ones need not do.
            self._commit(self._status.state, lag, self._refresh([MAIN], behind), closing)
        jobs = self._refresher.due(load)
        if turned or (self._urgent and MAIN in jobs):
            jobs = [job for job in SHARES if job in self._refresher.stale]
        snapshot = self._refresh(jobs, behind) if jobs else None

        stale = MAIN in self._refresher.stale
        overdue = not 0 <= now - self._status.heartbeat < HEARTBEAT
        overdue |= lag == 0 and self._status.lag != 0 and not stale
        overdue |= self.history.has_news or self.journal.backlog >= _BACKLOG
        if snapshot or durable or turned or overdue:
            self._commit(state, lag, snapshot, closing)
        if not (behind or closing):
            unasked = quiet and now - self._desk.last_asked > HEARTBEAT
            level = lag == 0 and not self.journal.backlog
            self.history.work(1 / 4 if unasked else 1 / 20, unasked, now, level)
        if turned or now - self._released > MINUTE:
            self._released = now
            release_memory()
        self._desk.answer(SHARES[MAIN][load] if stale or behind else 3 / 4)

    def _refresh(self, jobs: list[str], behind: bool) -> Snapshot:
        version = max(self.snapshot.version, self.lease.token) + 1
        snapshot = self._refresher.run(jobs, self.snapshot, version, behind=behind)
        if MAIN in jobs:
            if not (behind or self._was_behind):
                self.history.witness(self.snapshot, self.engine.clock.read().time)
            if self._unpublished is not None:
                self._delay = max(self._now() - self._unpublished, 0) / SECOND
            self._counts, self._unpublished = self.engine.counts(), None
            self._urgent, self._was_behind = False, behind
        return snapshot

    def _commit(
        self, state: State, lag: int | None, snapshot: Snapshot | None, closing: bool
    ) -> None:
        spans = self.journal.spans
        changes, now = self.journal.changes(closing=closing), self._now()
        self.history.add_to(changes, spans)
        since, read = self._rate_mark
        if now - since >= HEARTBEAT:
            self._rate = (self.engine.arrivals.read - read) * SECOND / (now - since)
            self._rate_mark = (now, self.engine.arrivals.read)
            self._arrived = [self._arrived[-1], 0]
        gap, reach = self.state.complete_since, self.spec.parameters.reach
        status = Status(
            state=state,
            heartbeat=now,
            version=(snapshot or self.snapshot).version,
            clock=self.state.clock.time,
            # A gap matters no more once all that it could have held has expired.
            complete_since=gap if gap and gap > self.engine.firm_start() - reach else None,
            lag=lag,
            rate=round(self._rate, 1),
            delay=self._delay,
            stored_bytes=self.journal.size,
            timeline=self.history.timeline.revision,
            erasures=self._status.erasures if self._urgent else self._erasures_seen,
            counts=self._counts,
        )
        published = entries(status, snapshot) if snapshot else entries(status)
        self._store.commit(self.lease, changes.put | published, changes.delete)
        self._status, self.snapshot = status, snapshot or self.snapshot
        self._unscrubbed |= changes.erases
        if self._unscrubbed and not self._urgent:
            self._store.scrub()
            self._unscrubbed = False

    @property
    def status(self) -> Status:
        """As last committed."""
        return self._status

    def retire(self) -> None:
        """Delete the state of a board that has been removed, unless a successor has the space."""
        self._store.commit(self.lease, {}, self._store.read_all(self.lease.space).keys())
        log.info("board %s was removed", self.spec.name)
