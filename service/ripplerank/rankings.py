"""Top lists, as the engine gives them and as readers see them."""

from collections.abc import Iterable, Mapping
from typing import Any, NotRequired, TypedDict

import msgspec

MAX_K = 1000
SIGNALS = ("rising", "suspicious")  # the lists that are the same under every model


class Named(TypedDict):
    id: str
    name: str


class Row(TypedDict):
    """One place in a list."""

    rank: int
    id: str
    name: str
    score: float
    weight: float  # the decayed count of its instances
    reach: int  # distinct accounts on the other side: reposters, or for a reposter, authors
    kind: NotRequired[str]  # items only
    baseline: NotRequired[float]  # rising only: the `reach` that is usual for it
    members: NotRequired[list[Named]]  # suspicious only


def flat(row: Mapping[str, Any]) -> dict[str, object]:
    """A row for a spreadsheet: the ids of a group share one cell."""
    groups = {key: row[key] for key in ("members", "grouped") if key in row}
    return dict(row) | {key: " ".join(one["id"] for one in all) for key, all in groups.items()}


class TopList(msgspec.Struct, frozen=True):
    """One list, best first, in columns: it is written far more often than it is read."""

    ids: list[str]
    names: list[str]
    scores: list[float]
    weights: list[float]
    reach: list[int]
    kinds: list[str] | None = None
    baselines: list[float] | None = None
    members: list[list[Named]] | None = None

    def rows(self, k: int | None = None) -> list[Row]:
        columns = zip(self.ids[:k], self.names, self.scores, self.weights, self.reach, strict=False)
        rows: list[Any] = [
            Row(rank=rank, id=key, name=name, score=score, weight=weight, reach=reach)
            for rank, (key, name, score, weight, reach) in enumerate(columns, 1)
        ]
        optional = {"kind": self.kinds, "baseline": self.baselines, "members": self.members}
        for field, column in optional.items():
            for row, value in zip(rows, column or (), strict=False):
                row[field] = value
        return rows

    def head(self, k: int) -> TopList:
        return TopList(*(column and column[:k] for column in msgspec.structs.astuple(self)))

    def take(self, places: list[int]) -> TopList:
        columns = msgspec.structs.astuple(self)
        return TopList(*(column and [column[place] for place in places] for column in columns))

    def named(self) -> Iterable[str]:
        """The ids of all whom it shows."""
        return [one["id"] for group in self.members for one in group] if self.members else self.ids

    def without(self, ids: set[str]) -> TopList:
        """A group goes with any of its members."""
        if not ids or ids.isdisjoint(self.named()):
            return self
        places = range(len(self.ids))
        return self.take([at for at in places if ids.isdisjoint(self.take([at]).named())])


ITEM_LISTS = ("viral_items", "rising")  # the others are of users


class Counts(msgspec.Struct, kw_only=True):
    """What became of the input. The fields from `counted` to `ignored` add up to `read`."""

    read: int = 0
    counted: int = 0  # posts and reposts that are in the scores now
    outside_window: int = 0  # expired, or too old on arrival
    waiting: int = 0  # dated after the clock
    no_item: int = 0
    unresolved: int = 0  # reposts that need a post which has not been seen
    self_reposts: int = 0
    filtered: int = 0  # in another language
    removed: int = 0  # deleted, erased or excluded
    duplicates: int = 0
    refused: int = 0
    retractions: int = 0  # delete and erase events
    ignored: int = 0  # follows, names, and valid records that are no event, such as likes

    late: int = 0  # of `outside_window`, those that were too old on arrival
    live_instances: int = 0
    reposts_without_item: float = 0.0  # their share of the reposts in the window

    def why_empty(self) -> str:
        """Why no instance is live, for a reader who is looking at empty lists."""
        if not self.read:
            return "no events have been read"
        causes = {
            "refused": "were refused",
            "no_item": "had no item (items 'hashtag,link,post' makes every repost count)",
            "unresolved": "were reposts of posts that have not been seen",
            "outside_window": "were older than the retention",
            "waiting": "are dated after the clock",
            "self_reposts": "were reposts of the user's own post",
            "filtered": "were in another language",
            "removed": "were deleted, erased or excluded",
            "counted": "were original posts",
            "retractions": "were deletes or erases",
            "ignored": "were neither posts nor reposts",
        }
        found = [
            f"{getattr(self, key):,} {why}" for key, why in causes.items() if getattr(self, key)
        ]
        return f"no repost counts: of {self.read:,} events, {'; '.join(found)}"
