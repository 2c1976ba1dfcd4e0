"""The parcels that wait for a board's thread."""

import threading

from ripplerank_workers.kafka.parcels import Parcel

_ROOM = 48 << 20
_EMPTY_PARCEL = 16 << 10  # about what its Python and Arrow objects take


class Inbox:
    """Bounded in bytes. A live stream comes as many small parcels, and if those of one refresh
    did not all fit, the board would fall behind."""

    def __init__(self, room: int = _ROOM) -> None:
        self._room, self._used = room, 0
        self._parcels: list[Parcel] = []
        self._changed = threading.Condition()

    def put(self, parcel: Parcel, seconds: float) -> bool:
        """False if no room came in that time."""
        with self._changed:
            if not self._changed.wait_for(lambda: self._used < self._room, seconds):
                return False
            self._parcels.append(parcel)
            self._used += _EMPTY_PARCEL + parcel.batch.events.get_total_buffer_size()
            self._changed.notify_all()
            return True

    def take(self, seconds: float) -> list[Parcel]:
        """All that there are, once there is one or that time has passed."""
        with self._changed:
            self._changed.wait_for(lambda: self._parcels, seconds)
            parcels, self._parcels, self._used = self._parcels, [], 0
            self._changed.notify_all()
            return parcels
