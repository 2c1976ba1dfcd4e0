"""The API's copy of a board's history: enough of each frame to draw a series, 12 bytes a row.

Whole frames stay in the store, and the few that readers ask for are cached.
"""

from bisect import bisect_right
from collections.abc import Callable, Collection
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from ripplerank.arrays import Array
from ripplerank.errors import UnavailableError
from ripplerank.snapshot import HISTORY_DEPTH, Frame, Timeline, fetch, frame_key
from ripplerank.store import Store

_LINE = np.dtype([("id", np.int64), ("score", np.float32)])  # an id is known by its hash
_BLANK = np.zeros(HISTORY_DEPTH, _LINE)


class _Digest(NamedTuple):
    step: int
    as_of: int
    revision: int
    lists: dict[tuple[str, str], Array]  # by name and model


class Past:
    """Immutable. Frames are known by their place in `times`."""

    def __init__(
        self,
        timeline: Timeline | None = None,
        digests: Collection[_Digest] = (),
        load: Callable[[int, int], Frame] | None = None,
    ) -> None:
        self.timeline = timeline or Timeline()
        self._digests, self._load = sorted(digests, key=lambda digest: digest.step), load

    @cached_property
    def times(self) -> list[int]:
        return [digest.as_of for digest in self._digests]

    def brought_up_to_date(self, store: Store, space: str) -> Past:
        timeline = fetch(store, space, Timeline) or Timeline()

        def read(step: int, revision: int) -> Frame:
            [data] = store.read(space, [frame_key(step)])
            if data is None:
                raise UnavailableError("that step has just left the history")
            return Frame.unpack(data)

        known = {digest[:3]: digest for digest in self._digests}
        digests = [
            known.get((step, as_of, revision)) or _digest(step, revision, read(step, revision))
            for step, (as_of, revision) in timeline.frames.items()
        ]
        return Past(timeline, digests, self._load or lru_cache(16)(read))

    def up_to(self, time: int) -> int:
        """How many frames are no later than this."""
        return bisect_right(self.times, time)

    def frame(self, place: int) -> Frame:
        """This may block on the store."""
        assert self._load
        digest = self._digests[place]
        return self._load(digest.step, digest.revision)

    def _table(self, name: str, model: str, frames: slice) -> Array:
        lines = [one.lists.get((name, model), _BLANK).data for one in self._digests[frames]]
        return np.frombuffer(b"".join(lines), _LINE).reshape(-1, HISTORY_DEPTH)

    def series(
        self, name: str, model: str, id: str, hidden: set[str]
    ) -> tuple[list[float | None], list[int | None]]:
        """An entity's score and rank in each frame, or None where it was not near the top."""
        table = self._table(name, model, slice(None))
        ranks = np.cumsum(~np.isin(table["id"], [*map(hash, hidden)]), axis=1)
        score: list[float | None] = [None] * len(table)
        rank: list[int | None] = [None] * len(table)
        for frame, place in zip(*np.nonzero(table["id"] == hash(id)), strict=True):
            score[frame], rank[frame] = (
                _short(table["score"][frame, place]),
                int(ranks[frame, place]),
            )
        return score, rank

    def trends(
        self, name: str, model: str, ids: list[str], frames: slice
    ) -> list[list[float | None]]:
        lines = [dict(line.tolist()) for line in self._table(name, model, frames)]
        return [
            [_short(line[id]) if id in line else None for line in lines] for id in map(hash, ids)
        ]


def _short(score: float) -> float:
    return float(f"{score:.6g}")


def _digest(step: int, revision: int, frame: Frame) -> _Digest:
    lists = {}
    for name, model, top in frame.snapshot.lists():
        lists[name, model] = line = _BLANK.copy()
        line["id"][: len(top.ids)], line["score"][: len(top.ids)] = (
            [*map(hash, top.ids)],
            top.scores,
        )
    return _Digest(step, frame.as_of, revision, lists)
