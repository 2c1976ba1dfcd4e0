"""Reading a range of the events topic, for a board that is new, rebuilt, replayed or behind."""

from collections import deque
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import numpy as np

from ripplerank import times
from ripplerank.arrays import numbers
from ripplerank.catalog import Offsets
from ripplerank.errors import StateError
from ripplerank.events.batch import Batch
from ripplerank.events.lines import Lines
from ripplerank_workers.kafka.cluster import Cluster
from ripplerank_workers.kafka.parcels import Parcel, Run, parcels_of
from ripplerank_workers.kafka.reader import Reader
from ripplerank_workers.scorer import Scorer

_HELD_EVENTS = 200_000  # for one partition, while the others catch up with it in time


class Backfill:
    """Parcels from `start` up to `end`, merged so that the partitions keep step in event time."""

    def __init__(self, cluster: Cluster, start: Offsets, end: Offsets) -> None:
        self._cluster, self._end = cluster, end
        behind = {one: start.get(one, 0) for one in end if start.get(one, 0) < end[one]}
        kept = cluster.beginnings("events") if behind else {}
        self._start = {one: max(at, min(kept[one], end[one])) for one, at in behind.items()}
        # Partitions whose first wanted messages the topic has already deleted.
        self._shortened = {one for one, at in behind.items() if kept[one] > at}
        self.skipped = {one: self._start[one] for one in self._shortened}

    def complete_since(self) -> int | None:
        """If messages are missing, a time since which none is."""
        stamps = []
        for partition in self._shortened:
            start, stamp = self._start[partition], times.now()
            if start < self._end[partition]:
                with closing(Reader(self._cluster, "events", {partition: start})) as reader:
                    for found in reader.until({partition: self._end[partition]}):
                        if found:
                            stamp = found[partition][0].timestamp()[1] * 1000
                            break
            stamps.append(stamp)
        return max(stamps, default=None)

    def __iter__(self) -> Iterator[Parcel]:
        taken = {one: at for one, at in self._start.items() if at < self._end[one]}
        if not taken:
            return
        held: dict[int, deque[Parcel]] = {partition: deque() for partition in taken}
        paused: set[int] = set()
        with closing(Reader(self._cluster, "events", taken)) as reader:
            for found in reader.until(self._end):
                for partition, start in taken.items():
                    end = min(reader.positions[partition], self._end[partition])
                    if end > start:
                        held[partition] += parcels_of(_run(partition, start, end, found))
                        taken[partition] = end
                unread = {one for one, at in taken.items() if at < self._end[one]}
                while any(held.values()) and all(held[one] for one in unread):
                    yield min(filter(None, held.values()), key=_typical_time).popleft()
                for partition, parcels in held.items():
                    ahead = sum(len(parcel.batch.events) for parcel in parcels) > _HELD_EVENTS
                    wanted = ahead or partition not in unread or (partition in paused and parcels)
                    if bool(wanted) != (partition in paused):
                        reader.pause(partition, bool(wanted))
                        paused ^= {partition}


def begin_backfill(scorer: Scorer, cluster: Cluster, end: Offsets) -> Backfill:
    """Prepare to bring a board up to `end`, noting on it what the topic no longer holds."""
    origin = cluster.origin()
    if scorer.state.origin not in ("", origin):
        raise StateError("its offsets are those of an events topic that has since been replaced")
    scorer.state.origin = origin
    backfill = Backfill(cluster, scorer.state.offsets, end)
    if since := backfill.complete_since():
        scorer.state.complete_since = max(since, scorer.state.complete_since or 0)
        scorer.apply(Batch(), backfill.skipped)
    return backfill


def _run(partition: int, start: int, end: int, found: dict[int, list[Any]]) -> Run:
    messages = found.get(partition, [])
    while messages and messages[-1].offset() >= end:
        messages.pop()
    offsets = np.array([one.offset() for one in messages], np.int64)
    received = np.array([one.timestamp()[1] for one in messages], np.int64) * 1000
    values = [one.value() or b"" for one in messages]
    return Run(partition, start, end, [Lines.joined(values, offsets, received)])


def _typical_time(parcels: deque[Parcel]) -> float:
    time = numbers(parcels[0].batch.events["time"])
    return float(np.median(time)) if len(time) else 0.0
