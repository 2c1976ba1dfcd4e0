"""`fit communities`."""

from functools import cached_property
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from ripplerank.arrays import Array
from ripplerank.errors import InputError
from ripplerank.models import behaviours
from ripplerank.models.activity import (
    ActivityOptions,
    LabelsFile,
    SentimentsFile,
    activity_of,
    amounts,
    evidence,
    interests,
)
from ripplerank.models.base import Fitted, best
from ripplerank.models.communities.learning import learn_communities
from ripplerank.models.communities.sentiment import NEGATIVE, POSITIVE, sentiments_of
from ripplerank.models.estimates import smoothed
from ripplerank.models.options import Progress
from ripplerank.models.sampling import tally
from ripplerank.models.side_files import MAX_LABELS, Labels, read_labels
from ripplerank.models.stream import Stream
from ripplerank.models.tables import Cell, Table

BASES = ("own acts", "label", "who reposts them")
_OWN, _LABEL, _AUDIENCE = range(len(BASES))

_FELT_TOPICS = 3  # at each end
_FELT_POSTS = 10  # fewer say nothing of a community's feeling


class CommunityOptions(ActivityOptions, frozen=True):
    communities: Annotated[
        Annotated[int, Meta(ge=2, le=MAX_LABELS)] | None,
        Meta(description="How many: 2, or one for each label, unless given."),
    ] = None
    labels: LabelsFile = None
    sentiments: SentimentsFile = None


class Communities(Fitted):
    """Which camp each user is in, from words, sentiment and behaviours (CBS)."""

    name, format, Options = "communities", 1, CommunityOptions

    @classmethod
    def learn(cls, stream: Stream, options: Any, seed: int, progress: Progress) -> dict[str, Array]:
        labels = Labels([], np.full(len(stream.users), -1))
        if options.labels:
            labels = read_labels(options.labels, stream.users)
        names = _names(labels.names, options.communities)
        activity = activity_of(stream, options)
        sentiment = sentiments_of(stream, activity.posts.rows, options.sentiments, progress)
        arrays = learn_communities(
            activity, sentiment, labels.of_user, len(names), options, seed, progress
        )
        own = arrays.pop("belief")
        belief = np.where(own.any(axis=1, keepdims=True), own, _audiences(stream, own))
        community = np.where(belief.any(axis=1), belief.argmax(axis=1), -1).astype(np.int8)
        rows, item = stream.item_uses()
        spreader = np.where(stream.is_repost, community[stream.user], -1)[rows]
        spread = item[spreader >= 0], spreader[spreader >= 0]
        basis = np.select([labels.of_user >= 0, own.any(axis=1)], [_LABEL, _OWN], _AUDIENCE)
        return (arrays | activity.behaviours.arrays()) | {
            "names": np.array(names),
            "community": community,
            "confidence": belief.max(axis=1).astype(np.float32),
            "basis": basis.astype(np.int8),
            "spread": tally(spread, (len(stream.items), len(names))),
            "amounts": amounts(activity),
            "unmatched": np.array(labels.unmatched),
        }

    @cached_property
    def names(self) -> list[str]:
        return list(map(str, self.arrays["names"]))

    def _summary(self, top: int) -> list[Table]:
        placed = self.shown_users & (self.arrays["community"] >= 0)
        more = {
            "labelled users": int((placed & (self.arrays["basis"] == _LABEL)).sum()),
            "labels for users who are not in these events": int(self.arrays["unmatched"]),
            "users with too little to place them": int((self.shown_users & ~placed).sum()),
        }
        tables = [
            self._sizes(placed),
            *(self._behaviours(community, top) for community in range(len(self.names))),
            self._feelings(min(top, _FELT_TOPICS)),
            self._crossing(top),
            evidence(self.arrays["amounts"], more),
        ]
        return [table for table in tables if table.rows]

    def _about_user(self, user: int) -> list[Table]:
        community, confidence, basis = (
            self.arrays[name][user].item() for name in ("community", "confidence", "basis")
        )
        if community < 0:
            return []
        row: list[Cell] = [self.names[community], confidence, BASES[basis]]
        own = Table("Community", ["community", "confidence", "placed by"], [row])
        return [own, *interests(self.arrays, user, "Interests")]

    def _about_item(self, item: int) -> list[Table]:
        counts = self.arrays["spread"][item].tolist()
        if not (total := sum(counts)):
            return []
        rows = [
            [name, count, count / total] for name, count in zip(self.names, counts, strict=True)
        ]
        return [Table("Reposts by community, when fitted", ["community", "reposts", "share"], rows)]

    def _sizes(self, placed: Array) -> Table:
        active = self.arrays["basis"] != _AUDIENCE
        rows: list[list[Cell]] = []
        for community, name in enumerate(self.names):
            members = placed & (self.arrays["community"] == community)
            sure = self.arrays["confidence"][members & active]
            mean = float(sure.mean()) if len(sure) else None
            rows.append([name, len(sure), mean, int((members & ~active).sum())])
        note = "An account with no acts to go by is placed by who reposts it."
        return Table(
            "Communities", ["community", "users", "confidence", "only reposted"], rows, note
        )

    def _behaviours(self, community: int, top: int) -> Table:
        adopters, kind = self.arrays["adopters"], self.arrays["kind"]
        telling = behaviours.telling(adopters, community)
        eligible = behaviours.shown(self) & (telling > 0)
        rows: list[list[Cell]] = [
            [
                behaviours.KINDS[kind[one]],
                behaviours.cell(self, one),
                round(float(adopters[one, community])),
                float(adopters[one, community] / adopters[one].sum()),
            ]
            for one in best(telling, eligible, top)
        ]
        columns = ["behaviour", "of", "users", "share of adopters"]
        return Table(f"What marks out community {self.names[community]}", columns, rows)

    def _feelings(self, top: int) -> Table:
        feelings, words = self.arrays["feelings"], self.arrays["topic_words"]
        posts = feelings.sum(axis=0)
        net = (feelings[POSITIVE] - feelings[NEGATIVE]) / posts.clip(min=1)
        rows: list[list[Cell]] = []
        for at, name in enumerate(self.names):
            ranked = best(net[at], posts[at] >= _FELT_POSTS, len(words))
            ends = {"positive": ranked[: (len(ranked) + 1) // 2][:top]}
            ends["negative"] = ranked[(len(ranked) + 1) // 2 :][::-1][:top]
            rows += [
                [name, end, str(words[topic]), float(net[at, topic]), round(posts[at, topic])]
                for end, topics in ends.items()
                for topic in topics
            ]
        columns = ["community", "most", "topic", "sentiment", "posts"]
        note = "Sentiment is the share of positive posts less the share of negative ones."
        return Table("Most positive and negative topics", columns, rows, note)

    def _crossing(self, top: int) -> Table:
        spread = self.arrays["spread"]
        outside = spread.sum(axis=1) - spread.max(axis=1)
        picked = best(outside, self.shown_items & (outside > 0), top)
        rows = [[self.item(item), *spread[item].tolist()] for item in picked]
        note = "The items with the most reposts from outside the community that leads them."
        columns = ["item", *(f"reposts by {name}" for name in self.names)]
        return Table("Items that cross communities", columns, rows, note)


def _names(labels: list[str], wanted: int | None) -> list[str]:
    """The labels, and then numbers."""
    count = wanted or max(2, len(labels))
    if count < len(labels):
        raise InputError(f"there are {len(labels)} labels, so --communities cannot be {count}")
    numbers = [name for name in map(str, range(1, count + 1)) if name not in labels]
    return [*labels, *numbers][:count]


def _audiences(stream: Stream, belief: Array) -> Array:
    """For each user, the mean belief about their distinct reposters, drawn towards even odds as
    if by one more. It is zero where no reposter has a community."""
    pairs = np.unique((stream.author.astype(np.int64) << 32 | stream.user)[stream.is_repost])
    sums = np.zeros_like(belief)
    np.add.at(sums, pairs >> 32, belief[pairs.astype(np.int32)])
    return np.asarray(smoothed(sums, 1 / belief.shape[1], axis=1) * sums.any(axis=1, keepdims=True))


MODEL = Communities
