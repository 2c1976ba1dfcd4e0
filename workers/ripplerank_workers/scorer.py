"""One board's writer: takes in batches, commits them with their offsets, and publishes rankings.

It runs in its caller's thread and knows no source. The Kafka worker, the embedded service and
replay drive it.
"""

import logging
from collections.abc import Callable, Iterable

import msgspec

from ripplerank import times
from ripplerank.arrays import numbers
from ripplerank.catalog import BoardSpec, Catalog, Offsets
from ripplerank.decisions import Decisions
from ripplerank.engine.engine import Engine
from ripplerank.engine.erasures import erasures_in
from ripplerank.errors import StateError
from ripplerank.events.batch import Batch
from ripplerank.journal import Journal
from ripplerank.parameters import TEMPORAL_MODELS, Parameters
from ripplerank.rankings import MAX_K, Counts
from ripplerank.snapshot import (
    HEARTBEAT,
    HISTORY_STEPS,
    Ranking,
    Snapshot,
    State,
    Status,
    board_space,
    entries,
)
from ripplerank.store import Lease, Store
from ripplerank.times import SECOND
from ripplerank_workers.budget import Budget
from ripplerank_workers.desk import Desk
from ripplerank_workers.hindsight import with_signals
from ripplerank_workers.history import History

log = logging.getLogger("ripplerank.scorer")

# The share of the time that each may take while events arrive. The other lists wait for them.
_SLOW_MODELS = {"forecast": 1 / 10, "t-mdu": 1 / 100}
_BACKLOG = 1 << 16  # events that may await a commit
_QUIET = 10 * SECOND
_BUSY = 100  # events a second, above which filling in history gives way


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
        self._stale = self._signals_stale = self._urgent = True
        self._slow_stale = set(_SLOW_MODELS)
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
        self._budget, self._signals_budget = Budget(), Budget()
        self._slow = {model: Budget() for model in _SLOW_MODELS}
        self._counts = Counts()
        self._clock, self._clock_moved = self.engine.clock.read().time, now()
        self._unpublished: int | None = None  # the earliest receipt not yet in a snapshot
        self._delay = self._rate = 0.0
        self._arrived, self._was_behind = 0, True  # recent events, a backlog aside
        self._unscrubbed = False  # erased events may linger in the store's files
        self._rate_mark = (now(), self.engine.arrivals.read)

    def apply(self, batch: Batch, offsets: Offsets) -> None:
        """Take in a batch, after which the input stands at these offsets."""
        erasures = erasures_in(batch.events)
        self._decisions.erase(erasures)
        self._urgent |= bool(erasures)
        self.journal.add(batch)
        self.history.erase(erasures)
        self.history.note(batch.events)
        self._desk.forget()
        self._arrived += len(batch.events)
        self.state.offsets |= offsets
        self._stale = True
        if len(batch.events) and self._unpublished is None:
            self._unpublished = int(numbers(batch.events["received"]).min())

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
            self._stale |= moved or (self._counts.waiting > 0 and self._clock != time)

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
        self._stale |= self._urgent
        self._signals_stale |= self._stale
        if self._stale:
            self._slow_stale.update(_SLOW_MODELS)
            self._desk.forget()
        turned = closing or state != self._status.state
        behind = state == "catching_up" or (lag or 0) > _BACKLOG
        # Behind a backlog, taking it in matters more than showing each stage of it.
        share = 1 / 20 if behind and not eager else 1 / 2
        snapshot, everything = None, turned or self._urgent
        if self._slow_stale and (turned or self._budget.allows(now, share)):
            if state == "live" and not behind:
                # Its cost follows the events, so waiting longer between refreshes would not cut it.
                self.engine.settle()
            snapshot = self._refresh(now, everything)
            if snapshot and not (behind or self._was_behind):
                self.history.witness(self.snapshot, self.engine.clock.read().time)
            self._was_behind = behind
        else:
            everything = turned
        quiet = self._arrived < _BUSY * HEARTBEAT / SECOND
        if self._signals_stale and (snapshot or not self._stale):
            watched, spare = eager or not behind, 1 / 4 if quiet and not behind else 1 / 48
            if everything or (watched and self._signals_budget.allows(now, spare)):
                snapshot = self._refresh_signals(snapshot)
        if behind:
            self._arrived = 0
        elif not closing:
            quiet &= now - self._desk.last_asked > HEARTBEAT
            self.history.work(1 / 4 if quiet else 1 / 20, quiet)
        overdue = not 0 <= now - self._status.heartbeat < HEARTBEAT
        overdue |= lag == 0 and self._status.lag != 0 and not self._stale
        overdue |= self.history.has_news or self.journal.backlog >= _BACKLOG
        if snapshot or durable or turned or overdue:
            self._commit(state, lag, snapshot, closing)
        self._desk.answer(share if self._stale or behind else 3 / 4)

    def _next_version(self) -> int:
        return max(self.snapshot.version, self.lease.token) + 1

    def _refresh_signals(self, fresh: Snapshot | None) -> Snapshot:
        began, models = self._now(), (fresh or self.snapshot).models
        snapshot = with_signals(self.engine, self._next_version(), models, MAX_K)
        if self.snapshot.models:  # the first time goes on loading kernels
            self._signals_budget.spent(began, self._now())
        self._signals_stale = False
        return snapshot

    def _refresh(self, now: int, everything: bool) -> Snapshot | None:
        models, clock = dict(self.snapshot.models), self.engine.clock.read().time

        def rank(some: Iterable[str], budget: Budget) -> None:
            began = self._now()
            models.update({model: Ranking(clock, self.engine.top(model, MAX_K)) for model in some})
            budget.spent(now, now + self._now() - began)

        due = [
            model
            for model, busy in _SLOW_MODELS.items()
            if model in self._slow_stale
            and (everything or self._slow[model].allows(now, busy if self._stale else 1 / 10))
        ]
        if not (self._stale or due):
            return None
        if self._stale:
            rank([model for model in TEMPORAL_MODELS if model not in _SLOW_MODELS], self._budget)
            self._counts = self.engine.counts()
        for model in due:
            rank([model], self._slow[model])
        if self._unpublished is not None:
            self._delay = max(self._now() - self._unpublished, 0) / SECOND
        self._slow_stale -= set(due)
        self._stale = self._urgent = False
        self._unpublished = None
        return msgspec.structs.replace(self.snapshot, version=self._next_version(), models=models)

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
            self._arrived //= 2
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
