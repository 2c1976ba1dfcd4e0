"""Event time, which neither one misdated event nor one busy account can push forward."""

import msgspec
import numpy as np

from ripplerank.arrays import Array
from ripplerank.engine.jit import kernel


class Moment(msgspec.Struct, frozen=True):
    time: int | None = None
    firm: bool = False  # three accounts vouch for it, so it will never go back
    live: bool = False  # the event that set it was received within a half-life of its own time


class Clock:
    """The latest event time at which three accounts have acted within one half-life.

    Until there is such a time, and always without a half-life, it is the latest event's.
    """

    def __init__(self, half_life: int | None, moment: Moment) -> None:
        self._half_life = half_life
        self._moment = moment
        self._wall = 0
        # Rows of time, account and receipt: the acts that may yet move the clock or vouch for it.
        self._held = np.zeros((3, 0), np.int64)
        self._new: list[Array] = []

    @property
    def firm_time(self) -> int | None:
        """A time that the clock has reached for good. Cheap, and perhaps a little behind."""
        return self._moment.time if self._moment.firm else None

    def observe(self, time: Array, account: Array, received: Array) -> None:
        if len(time):
            self._new.append(np.stack([time, account.view(np.int64), received]))
        # Putting off the fold keeps the cost linear when many events wait.
        if 2 * sum(acts.shape[1] for acts in self._new) > self._held.shape[1]:
            self._fold()

    def follow(self, wall: int) -> None:
        """Move a live clock on to the wall clock's time."""
        moment = self.read()
        if moment.live and moment.firm:
            self.resume(Moment(wall, firm=True, live=True))
        self._wall = wall

    def resume(self, moment: Moment) -> None:
        """Go on from a firm moment, if it is no earlier than this clock's."""
        if moment.firm and (moment.time or 0) >= (self.firm_time or 0):
            self._moment = moment

    def read(self) -> Moment:
        self._fold()
        moment = self._moment
        if moment.live and not moment.firm:
            return Moment(max(moment.time or 0, self._wall), live=True)
        return moment

    def _fold(self) -> None:
        if not self._new:
            return
        acts = np.concatenate([self._held, *self._new], axis=1)
        self._new = []
        if self._half_life is None:
            self._moment = Moment(max(int(acts[0].max()), self._moment.time or 0), firm=True)
            return
        if (acts[0, 1:] < acts[0, :-1]).any():
            acts = acts.take(np.argsort(acts[0], kind="stable"), axis=1)
        time, account, received = acts
        vouched = _latest_vouched(time, account, self._half_life)
        live = bool(received[vouched] - time[vouched] <= self._half_life)
        if self.firm_time is None or (vouched >= 0 and time[vouched] > self.firm_time):
            self._moment = Moment(int(time[vouched]), firm=vouched >= 0, live=live)
        if self.firm_time is not None:
            waiting = int(np.searchsorted(time, self.firm_time, "right"))
            acts = np.concatenate([acts[:, _witnesses(account, waiting)], acts[:, waiting:]], 1)
        self._held = np.ascontiguousarray(acts)


@kernel
def _latest_vouched(time: Array, account: Array, half_life: int) -> int:
    """The index of the last act with three accounts in the half-life up to it, or -1."""
    vouched = first = second = third = -1  # the last acts of the three most recent accounts
    for act in range(len(time)):
        if first >= 0 and account[act] != account[first]:
            if second >= 0 and account[act] != account[second]:
                third = second
            second = first
        first = act
        if third >= 0 and time[act] - time[third] <= half_life:
            vouched = act
    return vouched


def _witnesses(account: Array, end: int) -> list[int]:
    """The last acts before `end` of the three most recent accounts, oldest first."""
    found: list[int] = []
    other = np.ones(end, bool)
    while len(found) < 3 and other.any():
        found.append(end - 1 - int(other[::-1].argmax()))
        other &= account[:end] != account[found[-1]]
    return found[::-1]
