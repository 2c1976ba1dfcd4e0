"""The thread that runs one board on Kafka: loads it, fills its gaps and keeps it committed."""

import logging
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass

from ripplerank.catalog import BoardSpec, Offsets
from ripplerank.errors import FencedError, StateError, StateLostError, UnavailableError
from ripplerank.events.batch import SMALL_BATCH, Batch
from ripplerank.parameters import Parameters
from ripplerank.snapshot import State
from ripplerank.store import Lease, Store
from ripplerank_workers.inbox import Inbox
from ripplerank_workers.kafka.backfill import begin_backfill
from ripplerank_workers.kafka.cluster import Cluster
from ripplerank_workers.kafka.control import KafkaDecisions
from ripplerank_workers.kafka.parcels import Parcel
from ripplerank_workers.score_topics import Publisher, TopicSettings
from ripplerank_workers.scorer import Scorer, park, take_lease
from ripplerank_workers.watchdog import Watchdog

log = logging.getLogger("ripplerank.scorer")

_POLL_SECONDS = 0.03
_PATIENCE_SECONDS = 2  # for a parcel that should have come, before reading its events ourselves
_SHORT_GAP = 1 << 19  # messages: a second or two of reading
_LONG_QUEUE = 1 << 16  # messages that ingest has yet to decode


@dataclass
class Shared:
    """What the boards of one worker have in common."""

    cluster: Cluster
    store: Store
    decisions: KafkaDecisions
    watchdog: Watchdog
    session_seconds: float
    configured: Mapping[str, Parameters]
    topics: TopicSettings
    history_steps: int
    ends: Offsets | None = None  # of the events topic, a moment ago; None while Kafka is away


class Owner:
    def __init__(self, spec: BoardSpec, shared: Shared) -> None:
        self.spec = spec
        self._shared = shared
        self._label = f"board {spec.name}"
        self._inbox = Inbox()
        self._following = False
        self._stopping = threading.Event()
        self.thread = threading.Thread(target=self._run, name=self._label, daemon=True)
        self.thread.start()

    def offer(self, parcel: Parcel) -> None:
        """Waits for room while the board follows the stream. Otherwise a gap does no harm."""
        while not self._inbox.put(parcel, 0.2 if self._following else 0):
            if not (self._following and self.thread.is_alive()):
                return

    def stop(self) -> None:
        """Ask the thread to commit what it has and end."""
        self._stopping.set()

    def _run(self) -> None:
        with self._shared.watchdog.watching(self._label):
            while not self._stopping.is_set():
                try:
                    self._own()
                    return
                except _Interrupted:
                    return
                except (StateLostError, UnavailableError) as error:
                    log.warning("%s will be loaded again: %s", self._label, error)
                    pause = 0.5
                except FencedError as error:
                    # By then the group will have said whether the board is still ours.
                    log.warning("%s", error)
                    pause = self._shared.session_seconds
                self._following = False
                self._rest(pause)

    def _rest(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while time.monotonic() < until and not self._stopping.wait(0.2):
            self._shared.watchdog.beat(self._label)

    def _own(self) -> None:
        shared, name = self._shared, self.spec.name
        if not self.spec.is_same_board(shared.decisions.sync().boards.get(name)):
            return
        lease = take_lease(shared.store, shared.decisions, name)
        publisher = Publisher(
            shared.cluster, shared.topics, lambda served: self._serves(lease, served)
        )
        drained = False
        try:
            scorer = Scorer(
                self.spec,
                shared.store,
                lease,
                shared.decisions,
                configured=shared.configured.get(name),
                history_steps=shared.history_steps,
            )
            log.info("%s loaded, with %d events read", self._label, scorer.engine.arrivals.read)
            drained = self._follow(scorer, publisher)
        except StateError as error:
            log.error("%s", park(shared.store, lease, name, error))
            self._following = False
            # Until the state is removed or mended, which ends this lease.
            while not self._stopping.is_set():
                self._rest(2)
                park(shared.store, lease, name, error)
        finally:
            publisher.stop(drain=drained)

    def _serves(self, lease: Lease, name: str) -> bool:
        shared = self._shared
        catalog = shared.decisions.sync()
        ours = self.spec.name in catalog.boards and catalog.resolve(name) == self.spec.name
        return ours and shared.store.holder(lease.space) == lease.token

    def _follow(self, scorer: Scorer, publisher: Publisher) -> bool:
        """Run until asked to stop. False if the board has been removed."""
        shared, offsets = self._shared, scorer.state.offsets
        follows = self.spec.stop is None
        goal = shared.cluster.ends("events") if follows else self.spec.stop or {}
        self._fill(scorer, self._own_share(goal) if follows else goal, "catching_up")

        def state() -> State:
            if _distance(offsets, goal):
                return "catching_up"
            return "live" if follows else "finished"

        names = shared.decisions.catalog.names_of(self.spec.name)
        moved: dict[int, float] = {}  # when each partition was last level with its end, or advanced
        while True:
            closing, self._following = self._stopping.is_set(), follows
            catalog = shared.decisions.catalog
            if not self.spec.is_same_board(catalog.boards.get(self.spec.name)):
                scorer.retire()
                return False
            if catalog.names_of(self.spec.name) - names:
                scorer.renew()
            names = catalog.names_of(self.spec.name)

            parcels = self._inbox.take(_POLL_SECONDS) if follows else self._idle()
            self._take(scorer, parcels, state())
            moved |= {parcel.partition: time.monotonic() for parcel in parcels}
            overdue, patience = {}, _PATIENCE_SECONDS
            if (self._lag(scorer) or 0) > _LONG_QUEUE:
                patience *= 5  # ingest takes the partitions in turn, and long runs of each
            for partition, end in (shared.ends or {}).items() if follows else ():
                if offsets.get(partition, 0) >= end:
                    moved.pop(partition, None)
                elif time.monotonic() - moved.setdefault(partition, time.monotonic()) > patience:
                    overdue[partition] = end
            if overdue:
                self._fill(scorer, overdue, state())
            scorer.tick(state(), self._lag(scorer), closing=closing)
            if state() != "catching_up":
                publisher.offer(scorer.snapshot, scorer.status.complete_since, names)
            shared.watchdog.beat(self._label)
            if closing:
                return True

    def _own_share(self, goal: Offsets) -> Offsets:
        """How far to read the events topic itself. A long queue before ingest is left to come
        as parcels, or it would be decoded twice."""
        forwarded = self._shared.cluster.forwarded()
        if _distance(forwarded, goal) < _LONG_QUEUE:
            return goal
        return {one: min(end, forwarded.get(one, 0)) for one, end in goal.items()}

    def _idle(self) -> list[Parcel]:
        self._stopping.wait(0.2)
        return []

    def _take(self, scorer: Scorer, parcels: list[Parcel], state: State) -> None:
        """Apply what is new in these, small ones together, and fill any gap before one."""
        held: list[Batch] = []
        reached: Offsets = {}

        def needed(parcel: Parcel) -> int:
            return (scorer.state.offsets | reached).get(parcel.partition, 0)

        def apply() -> None:
            if held:
                scorer.apply(Batch.join(held), reached)
            held.clear()
            reached.clear()

        for parcel in parcels:
            if parcel.start > needed(parcel):
                apply()
                self._fill(scorer, {parcel.partition: parcel.start}, state)
            if parcel.start <= needed(parcel) < parcel.end:
                held.append(parcel.batch.from_position(needed(parcel)))
                reached[parcel.partition] = parcel.end
            if sum(len(batch.events) for batch in held) >= SMALL_BATCH:
                apply()
        apply()

    def _fill(self, scorer: Scorer, end: Offsets, state: State) -> None:
        """Read the events topic itself up to `end`, unless asked to stop before that."""
        # Parcels wait for a short gap to be filled. To drop them would open the next one.
        self._following &= _distance(scorer.state.offsets, end) < _SHORT_GAP
        for parcel in begin_backfill(scorer, self._shared.cluster, end):
            scorer.apply(parcel.batch, {parcel.partition: parcel.end})
            scorer.tick(state, self._lag(scorer))
            self._shared.watchdog.beat(self._label)
            if self._stopping.is_set():
                scorer.tick(state, self._lag(scorer), durable=True)
                raise _Interrupted

    def _lag(self, scorer: Scorer) -> int | None:
        ends = self._shared.ends if self.spec.stop is None else self.spec.stop
        return None if ends is None else _distance(scorer.state.offsets, ends)


def _distance(start: Offsets, end: Offsets) -> int:
    return sum(max(0, at - start.get(partition, 0)) for partition, at in end.items())


class _Interrupted(Exception):
    """The thread was asked to stop in the middle of a backfill."""
