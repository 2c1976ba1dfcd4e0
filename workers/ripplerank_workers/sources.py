"""What feeds a board besides requests: the demo, and files played at a pace."""

import threading
import time
from collections.abc import Iterable, Iterator

import numpy as np

from ripplerank import times
from ripplerank.arrays import numbers
from ripplerank.events.batch import Batch
from ripplerank.events.lines import Lines
from ripplerank.events.records import decode_lines
from ripplerank.simulate.stream import Shape, Simulation

# The default board of the demo and of Bluesky. Twenty days of Bluesky would not fit a laptop.
LIVE_HALF_LIFE = "1h"

_DEMO_HOURS = 8
_DEMO_EVENTS = 200_000
_TICK_SECONDS = 0.2


def demo(stop: threading.Event) -> Iterator[tuple[Batch, bool]]:
    """An endless simulated stream that began some hours ago, and whether it is still behind.

    It is a function of the wall clock, so a restart repeats events and invents none.
    """
    span = _DEMO_HOURS * 3600
    played_to = int(time.time()) - span
    period = played_to // span
    while True:
        simulation = Simulation(Shape.of(_DEMO_EVENTS, _DEMO_HOURS), period, period * span)
        sent = int(np.searchsorted(simulation.time, played_to))
        while sent < len(simulation):
            due = int(np.searchsorted(simulation.time, time.time(), "right"))
            for block in simulation.lines(sent, due):
                yield decode_lines(Lines.numbered(block, 1, times.now())), due - sent > 1000
            sent = max(sent, due)
            if sent < len(simulation) and stop.wait(_TICK_SECONDS):
                return
        period += 1


class Pace:
    """Holds events back so that `speed` seconds of their time pass each second."""

    def __init__(self, speed: float | None) -> None:
        self._speed = speed
        self._origin: tuple[int, int] | None = None  # an event time, and the wall time it was sent

    def of(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        for batch in batches:
            yield from self.split(batch)

    def split(self, batch: Batch) -> Iterator[Batch]:
        """The batch in parts, each when it is due. A long wait yields empty parts."""
        if not self._speed or not len(batch.events):
            yield batch
            return
        # The earliest time still to come, so that one misdated event holds nothing up.
        upcoming = np.minimum.accumulate(numbers(batch.events["time"])[::-1])[::-1]
        first, began = self._origin = self._origin or (int(upcoming[0]), times.now())
        yield Batch(refused=batch.refused, ignored=batch.ignored)
        sent = 0
        while True:
            due = int(
                np.searchsorted(upcoming, first + (times.now() - began) * self._speed, "right")
            )
            yield Batch(batch.events[sent : max(sent, due)])
            if (sent := max(sent, due)) == len(upcoming):
                return
            time.sleep(0.02)
