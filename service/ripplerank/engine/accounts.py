"""Users: their numbers, the handle that each is shown by, and who is excluded."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ripplerank.arrays import Array, Column, grown, records
from ripplerank.engine.names import Names

_HANDLE = np.dtype([("name", np.int32), ("time", np.int64)])


class Accounts:
    def __init__(self) -> None:
        self.ids = Names()
        self.exclusions: frozenset[str] = frozenset()
        self._names = Names()
        self._handles = records(_HANDLE)

    def number(self, ids: Column, handles: Column, time: Array) -> Array:
        """Number the ids, and note for each the handle that it had most recently."""
        users = self.ids.number(ids)
        self._handles = grown(self._handles, len(self.ids))
        if handles.null_count < len(handles):
            names = self._names.number(handles)
            named = (names > 0) & (users > 0)
            whose, names, time = users[named], names[named], time[named]
            np.maximum.at(self._handles.time, whose, time)
            latest = self._handles.time[whose] == time
            self._handles.name[whose[latest]] = names[latest]
        return users

    def excluded(self) -> Array:
        excluded = np.zeros(len(self.ids), bool)
        if self.exclusions:
            excluded[self.ids.find(pa.array(self.exclusions, pa.string()))] = True
            excluded[0] = False
        return excluded

    def labels(self, users: Array) -> Column:
        handles = self._names.column().take(self._handles.name[users])
        return pc.if_else(pc.equal(handles, ""), self.ids.column().take(users), handles)

    def forget_handles(self, until: Array) -> None:
        """Drop each handle that was last seen no later than its user's entry in `until`."""
        handles = self._handles[: len(until)]
        handles.name[handles.time <= until] = 0

    def keep(self, *uses: Array) -> Array:
        renumbered = self.ids.keep(*uses)
        handles = records(_HANDLE, len(self.ids))
        handles[renumbered] = self._handles[: len(renumbered)]
        handles[0] = (0, 0)
        handles.name = self._names.keep(handles.name)[handles.name]
        self._handles = handles
        return renumbered
