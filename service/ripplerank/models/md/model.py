"""`fit md`."""

from typing import Annotated, Any, NamedTuple

import numpy as np
from msgspec import Meta

from ripplerank.arrays import Array
from ripplerank.errors import InputError
from ripplerank.models.base import Fitted, best
from ripplerank.models.follows import CONTACTS, follows_of
from ripplerank.models.md.propagation import derive
from ripplerank.models.md.scores import baselines, mutual_dependency
from ripplerank.models.options import Options, Progress, silent
from ripplerank.models.stream import Follows, Stream
from ripplerank.models.tables import Cell, Table
from ripplerank.times import DAY, parse_duration


class MdOptions(Options, frozen=True):
    threshold: Annotated[
        str, Meta(description="An adoption is a followee's doing if it comes within this time.")
    ] = "1d"
    contacts: Annotated[
        int, Meta(ge=1, description="Mentions or reposts that make a follow, if none are given.")
    ] = CONTACTS
    max_items: Annotated[int, Meta(ge=1, description="Use this many, the most adopted.")] = 1000
    min_items: Annotated[
        int, Meta(ge=1, description="Rank users who adopted, or were exposed to, this many.")
    ] = 3
    iterations: Annotated[int, Meta(ge=1, le=10_000, description="Of the fixed point.")] = 20

    def __post_init__(self) -> None:
        if not parse_duration(self.threshold):
            raise InputError("the threshold cannot be none")


def learn_md(
    stream: Stream, follows: Follows, options: MdOptions, progress: Progress = silent
) -> dict[str, Array]:
    progress("tracing propagation", 0, 1)
    wanted = _most_adopted(stream, options.max_items)
    found = derive(stream, follows, wanted, parse_duration(options.threshold) or DAY)
    items, sources, targets = mutual_dependency(found, options.iterations, progress)
    return baselines(found) | {
        "item_virality": items,
        "user_virality": sources,
        "susceptibility": targets,
        "adopters": found.adopters,
        "adopted": found.adopted,
        "exposed": found.exposed,
        "ranked_items": found.adopters > 0,
        "ranked_sources": (found.introduced > 0) & (found.adopted >= options.min_items),
        "ranked_targets": found.exposed >= options.min_items,
        "follows": np.array([len(follows.since), len(stream.follows.since)]),
    }


def _most_adopted(stream: Stream, count: int) -> Array:
    if len(stream.items) <= count:
        return np.ones(len(stream.items), bool)
    rows, item = stream.item_uses()
    adoptions = np.unique(item.astype(np.int64) << 32 | stream.user[rows])
    adopters = np.bincount(adoptions >> 32, minlength=len(stream.items))
    return np.isin(np.arange(len(adopters)), best(adopters, adopters > 0, count))


class Factor(NamedTuple):
    """One of the three rankings. `columns` maps headings to arrays: md's, then its baselines'."""

    title: str
    subject: str
    ranked: str
    columns: dict[str, str]
    counts: dict[str, str]


FACTORS = (
    Factor(
        "Viral items",
        "item",
        "ranked_items",
        {
            "md": "item_virality",
            "popularity": "popularity",
            "viral coefficient": "viral_coefficient",
        },
        {"adopters": "adopters", "infected": "infected"},
    ),
    Factor(
        "Viral users",
        "user",
        "ranked_sources",
        {"md": "user_virality", "fan-out": "fan_out"},
        {"items adopted": "adopted", "propagations": "passed"},
    ),
    Factor(
        "Susceptible users",
        "user",
        "ranked_targets",
        {"md": "susceptibility", "fan-in": "fan_in"},
        {"items exposed to": "exposed"},
    ),
)


class MutualDependency(Fitted):
    """Virality and susceptibility, from how items travel along follows."""

    name, format, Options = "md", 1, MdOptions

    @classmethod
    def learn(cls, stream: Stream, options: Any, seed: int, progress: Progress) -> dict[str, Array]:
        if not len(stream.items):
            raise InputError("no post has an item; --items chooses the kinds that count")
        follows = follows_of(stream, contacts=options.contacts)
        if not len(follows.since):
            raise InputError(
                "md needs follows: the data states none, and no user mentions or reposts another "
                f"{options.contacts} times; --contacts lowers that number"
            )
        arrays = learn_md(stream, follows, options, progress)
        if not arrays["passed"].any():
            raise InputError(
                f"along the {len(follows.since):,} follows, nobody took up an item within "
                f"{options.threshold} of a followee's use; try a longer --threshold"
            )
        return arrays

    def _summary(self, top: int) -> list[Table]:
        used, stated = self.arrays["follows"].tolist()
        evidence: list[list[Cell]] = [
            ["follows" if stated else "follows, inferred from mentions and reposts", used],
            ["items", int(self.arrays["ranked_items"].sum())],
            ["adoptions", int(self.arrays["adopters"].sum())],
            ["adoptions due to a followee", int(self.arrays["infected"].sum())],
        ]
        rankings = [
            self._table(factor, best(self._scores(factor), self._ranked(factor), top))
            for factor in FACTORS
        ]
        return [*rankings, Table("Evidence", ["what", "count"], evidence)]

    def _about_user(self, user: int) -> list[Table]:
        return [self._table(one, [user]) for one in FACTORS[1:] if self._ranked(one)[user]]

    def _about_item(self, item: int) -> list[Table]:
        return [self._table(one, [item]) for one in FACTORS[:1] if self._ranked(one)[item]]

    def _scores(self, factor: Factor) -> Array:
        return self.arrays[factor.columns["md"]]

    def _ranked(self, factor: Factor) -> Array:
        shown = self.shown_items if factor.subject == "item" else self.shown_users
        ranked: Array = self.arrays[factor.ranked] & shown
        return ranked

    def _table(self, factor: Factor, picked: list[int]) -> Table:
        scores, columns = self._scores(factor), factor.columns | factor.counts
        ranks = 1 + np.searchsorted(np.sort(-scores[self._ranked(factor)]), -scores[picked])
        cell = self.item if factor.subject == "item" else self.user
        rows = [
            [rank, cell(one), *(self.arrays[name][one].item() for name in columns.values())]
            for rank, one in zip(ranks.tolist(), picked, strict=True)
        ]
        headings = ["rank", factor.subject, *columns]
        return Table(factor.title, headings, rows, susceptible=factor is FACTORS[2])


MODEL = MutualDependency
