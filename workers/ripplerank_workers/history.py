"""A board's history: a frame of its top lists for each of its last steps.

A live board's frame is its last snapshot of the step. Steps that go by behind a backlog are
`missing`, and are worked out later, in spare time, from the journal. Until then the events that the
journal lets go of are kept in a spool. Everything is written by the scorer's own commits.
"""

import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor

import msgspec
import numpy as np
import pyarrow as pa

from ripplerank.arrays import Array, numbers
from ripplerank.engine.engine import Engine
from ripplerank.engine.names import fingerprints
from ripplerank.errors import StateError, StateLostError
from ripplerank.events.batch import SCHEMA, Events, pack, select, unpack
from ripplerank.journal import Changes, Journal
from ripplerank.parameters import DEFAULT_MODEL
from ripplerank.rankings import ITEM_LISTS
from ripplerank.snapshot import (
    HISTORY_DEPTH,
    Frame,
    Snapshot,
    Timeline,
    entries,
    frame_key,
)
from ripplerank.store import Store
from ripplerank.times import MINUTE, SECOND
from ripplerank_workers.hindsight import replay

_FIRST_PASS = 24  # steps: the newest come first, and each further pass is longer
_SPELL_SECONDS = 0.25
_HEAD_START_SECONDS = 15  # of work that a quiet board may do without pausing
# A pass waits for the rest of its steps' events, which may be in partitions that lag a little.
_LEAST_WAIT, _LONGEST_WAIT = SECOND, MINUTE
_TEXT = SCHEMA.get_field_index("text")

_Past = tuple[int, Snapshot]


class History:
    def __init__(
        self,
        space: str,
        store: Store,
        engine: Engine,
        journal: Journal,
        stored: Mapping[str, bytes],
        steps: int,
    ) -> None:
        try:
            data = stored.get("timeline")
            self.timeline = msgspec.msgpack.decode(data, type=Timeline) if data else Timeline()
        except msgspec.DecodeError as error:
            raise StateError(f"its history cannot be read ({error})") from error
        self._space, self._store, self._engine, self._journal = space, store, engine, journal
        self._kept_steps, self._step_of = steps, engine.parameters.step_of
        self._erasures: dict[int, int] = {}
        self._unchecked: list[int] = []  # accounts erased since the last commit
        self._accounts: dict[str, Array] = {}  # fingerprints by key, from the first erasure on
        self._applied: list[Events] = []
        self._fresh: list[Frame] = []
        self._worker = ThreadPoolExecutor(1, "history")
        self._awaited: tuple[int, set[int]] | None = None  # since when, and the steps missing then
        self._pass: Iterator[_Past | None] | None = None
        self._spell: Future[tuple[list[_Past], float, bool]] | None = None
        self._pass_steps, self._worked, self._rest_until = _FIRST_PASS, 0.0, 0.0

    @property
    def has_news(self) -> bool:
        return bool(self._fresh)

    def note(self, events: Events) -> None:
        """These are being given to the journal."""
        if len(events) and self._kept_steps:
            self._applied.append(events)

    def erase(self, erasures: Mapping[int, int]) -> None:
        for account, until in erasures.items():
            self._erasures[account] = max(until, self._erasures.get(account, until))
        self._unchecked += erasures

    def witness(self, last: Snapshot, clock: int | None) -> None:
        """Keep a live board's last snapshot if the clock has gone on to the next step."""
        ranking = last.models.get(DEFAULT_MODEL)
        as_of = ranking.as_of if ranking else None
        if as_of and clock and self._step_of(clock) == self._step_of(as_of) + 1:
            top = last.edited(lambda _, whole: whole.head(HISTORY_DEPTH))
            self._fresh.append(_frame(as_of, top))

    def work(self, share: float, quiet: bool, now: int, level: bool) -> None:
        """Collect what the worker has found, and set it going again if it has rested enough.
        `level` tells that the store holds all of the board's input, for a pass reads it there."""
        if self._spell:
            if not self._spell.done():
                return
            (found, cost, ended), self._spell = self._spell.result(), None
            self._fresh += [_frame(*past) for past in found]
            self._pass = None if ended else self._pass
            self._worked += cost
            eager = quiet and self._worked < _HEAD_START_SECONDS
            self._rest_until = time.monotonic() + (0 if eager else cost / share - cost)
        if time.monotonic() < self._rest_until:
            return
        if not self._pass and self.timeline.missing and not self._fresh:
            since, steps = self._awaited = self._awaited or (now, set(self.timeline.missing))
            if not 0 <= now - since < (_LEAST_WAIT if level else _LONGEST_WAIT):
                self._awaited, steps = None, steps & self.timeline.missing
                self._pass = self._begin_pass(steps) if steps else None
        if self._pass:
            self._spell = self._worker.submit(_advance, self._pass)

    def _begin_pass(self, missing: set[int]) -> Iterator[_Past | None]:
        steps = sorted(missing)[-self._pass_steps :]
        self._pass_steps = min(4 * self._pass_steps, self._kept_steps)
        spans = self.timeline.spool | self._journal.spans
        chunks = [(*spans[key], data) for key, data in self._read(list(spans)).items()]
        engine, ledger = Engine(self._engine.parameters), self._engine.ledger
        engine.erase(self._erasures)
        engine.exclude(ledger.accounts.exclusions, ledger.vocabulary.exclusions)
        return replay(engine, chunks, steps)

    def _read(self, keys: list[str]) -> dict[str, bytes]:
        values = self._store.read(self._space, keys) if keys else []
        found = {key: value for key, value in zip(keys, values, strict=True) if value}
        if len(found) < len(keys):
            raise StateLostError(f"the store no longer holds the history of {self._space}")
        return found

    def add_to(self, changes: Changes, spans: Mapping[str, tuple[int, int]]) -> None:
        """Add history's part to the journal's next commit. `spans` are of its chunks until now."""
        timeline, revision = self.timeline, self.timeline.revision + 1
        before = timeline.steps, len(changes.put), len(changes.delete)
        self._follow_clock()
        first = timeline.steps[1] - self._kept_steps if timeline.steps else 0
        timeline.missing = {step for step in timeline.missing if step >= first}
        for step in [step for step in timeline.frames if step < first]:
            del timeline.frames[step]
            changes.delete.add(frame_key(step))
        for frame in self._fresh:
            timeline.missing.discard(step := self._step_of(frame.as_of))
            if step >= first:
                timeline.frames[step] = frame.as_of, revision
                changes.put[frame_key(step)] = self._struck(frame).pack()
        self._spool(changes, spans)
        self._fresh, self._applied = [], []
        for key in changes.delete | changes.put.keys():
            self._accounts.pop(key, None)
        self._strike_out(changes)
        if before != (timeline.steps, len(changes.put), len(changes.delete)):
            timeline.revision = revision
            changes.put |= entries(timeline)
        if not timeline.missing:
            self._pass_steps = _FIRST_PASS

    def _follow_clock(self) -> None:
        timeline, clock = self.timeline, self._engine.clock.firm_time
        if clock is None:
            return
        step = self._step_of(clock)
        first, last = timeline.steps or (step, step)
        passed = [range(last, step)]
        if self._applied and not timeline.frames:  # a file need not begin with its oldest event
            oldest = min(int(numbers(events["time"]).min()) for events in self._applied)
            passed.append(range(min(self._step_of(oldest), first), first))
            first = passed[-1].start
        for steps in passed:
            timeline.missing.update(range(max(steps.start, step - self._kept_steps), steps.stop))
        timeline.steps = first, step

    def _spool(self, changes: Changes, spans: Mapping[str, tuple[int, int]]) -> None:
        """Hold on to what the journal drops, for as long as a missing step needs it."""
        timeline, engine, parameters = self.timeline, self._engine, self._engine.parameters
        start = needed_from = engine.firm_start()
        if timeline.missing:
            earliest = parameters.start_of(min(timeline.missing))
            needed_from = parameters.window_start(earliest) - parameters.reach
        for key, (_, newest) in list(timeline.spool.items()):
            if newest < needed_from or not timeline.missing:
                del timeline.spool[key]
                changes.delete.add(key)
        if not timeline.missing:
            return

        def keep(data: bytes, span: tuple[int, int]) -> None:
            key = f"spool/{timeline.revision}/{len(changes.put)}"
            changes.put[key], timeline.spool[key] = data, span

        dropped = {key: spans[key] for key in changes.delete & spans.keys()}
        needed = [key for key, (old, new) in dropped.items() if old < start and new >= needed_from]
        outlived = []
        for key, data in self._read(sorted(needed)).items():
            if engine.erasures:
                outlived.append(unpack(data))
            else:
                keep(data, spans[key])
        for events in self._applied:
            when = numbers(events["time"])
            if (wanted := (when >= needed_from) & (when < start)).any():
                outlived.append(select(events, wanted))
        for events in outlived:
            if len(events := select(events, ~engine.erasures.cover(events))):
                when, blank = numbers(events["time"]), pa.nulls(len(events), pa.string())
                events = events.set_column(_TEXT, SCHEMA.field(_TEXT), blank)
                keep(pack(events), (int(when.min()), int(when.max())))

    def _struck(self, frame: Frame) -> Frame:
        """Without the rows of accounts that were erased at or after the start of its window,
        and so may have been counted in it."""
        if not self._erasures:
            return frame
        users = _users(frame)
        until = self._engine.erasures.until(pa.array(users, pa.string()))
        start = max(self._engine.parameters.window_start(frame.as_of), 0)
        gone = {users[at] for at in np.flatnonzero(until >= start)}
        kept = frame.snapshot.edited(
            lambda name, top: top if name in ITEM_LISTS else top.without(gone)
        )
        return Frame(frame.as_of, kept)

    def _strike_out(self, changes: Changes) -> None:
        if not self._unchecked:
            return
        erased, self._unchecked = np.array(self._unchecked, np.uint64), []
        timeline = self.timeline
        steps = {frame_key(step): step for step in timeline.frames}
        suspects = [
            key
            for key in (*steps, *timeline.spool)
            if key not in changes.put
            and (key not in self._accounts or _meet(self._accounts[key], erased))
        ]
        for key, data in self._read(suspects).items():
            if key in steps:
                frame = self._struck(old := Frame.unpack(data))
                columns = [pa.array(_users(frame), pa.string())]
                if frame != old:
                    changes.put[key] = frame.pack()
                    timeline.frames[steps[key]] = frame.as_of, timeline.revision + 1
            else:
                covered = self._engine.erasures.cover(events := unpack(data))
                columns = [events["user"], events["author"]]
                if covered.any():
                    changes.put[key] = pack(select(events, ~covered))
            self._accounts[key] = np.unique(np.concatenate([*map(fingerprints, columns)]))
            changes.erases |= key in changes.put


def _frame(as_of: int, snapshot: Snapshot) -> Frame:
    items = {key for name, _, top in snapshot.lists() if name in ITEM_LISTS for key in top.ids}
    alike = [kept for keys in snapshot.companions if len(kept := sorted(items & {*keys})) > 1]
    return Frame(as_of, msgspec.structs.replace(snapshot, companions=alike))


def _users(frame: Frame) -> list[str]:
    lists = frame.snapshot.lists()
    return list({id for name, _, top in lists if name not in ITEM_LISTS for id in top.named()})


def _meet(ordered: Array, others: Array) -> bool:
    return bool(
        (np.searchsorted(ordered, others) < np.searchsorted(ordered, others, "right")).any()
    )


def _advance(work: Iterator[_Past | None]) -> tuple[list[_Past], float, bool]:
    """One spell of a pass: what it found, how long it took, and whether the pass has ended."""
    found, began = [], time.monotonic()
    for past in work:
        found += [past] if past else []
        if (cost := time.monotonic() - began) > _SPELL_SECONDS:
            return found, cost, False
    return found, time.monotonic() - began, True
