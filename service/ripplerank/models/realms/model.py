"""`fit realms`."""

from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta

from ripplerank.arrays import Array
from ripplerank.models import behaviours
from ripplerank.models.activity import (
    ActivityOptions,
    RealmCount,
    activity_of,
    amounts,
    evidence,
    interests,
)
from ripplerank.models.base import Fitted, best
from ripplerank.models.options import Progress
from ripplerank.models.realms.learning import active, entropies, learn_realms
from ripplerank.models.realms.qblda import POST_TYPES, learn_qblda
from ripplerank.models.stream import Stream
from ripplerank.models.tables import Cell, Table

_REALM_TOPICS = 5
_TOPIC_BEHAVIOURS = 3


class RealmOptions(ActivityOptions, frozen=True):
    realms: RealmCount = 3
    sparsity: Annotated[
        Annotated[float, Meta(ge=0, le=10_000)] | None,
        Meta(
            description="The regulariser's weight: 0 is none and 1 the thesis's. "
            "Unless given, it grows with the data.",
        ),
    ] = None
    variant: Annotated[
        Literal["gbt", "qblda"], Meta(description="qblda has types of post, and no realms.")
    ] = "gbt"


class Realms(Fitted):
    """The interests that users share, and those that are their own (GBT)."""

    name, format, Options = "realms", 1, RealmOptions

    @classmethod
    def learn(cls, stream: Stream, options: Any, seed: int, progress: Progress) -> dict[str, Array]:
        if options.variant == "qblda":
            return learn_qblda(stream, options, seed, progress)
        activity = active(activity_of(stream, options), options.min_user_posts)
        arrays = learn_realms(activity, options.realms, options.sparsity, options, seed, progress)
        return arrays | activity.behaviours.arrays() | {"amounts": amounts(activity)}

    def _summary(self, top: int) -> list[Table]:
        if self.options.variant == "qblda":
            return [self._post_types(top)]
        tables = [
            self._realms(min(top, _REALM_TOPICS)),
            *self._topics(top),
            self._separation(),
            evidence(self.arrays["amounts"], {"users": len(self.arrays["writers"])}),
        ]
        return [table for table in tables if table.rows]

    def _about_user(self, user: int) -> list[Table]:
        own = interests(self.arrays, user, "Personal interests")
        if not own or self.options.variant == "qblda":
            return own
        at = np.searchsorted(self.arrays["writers"], user)
        dependence = float(self.arrays["dependence"][at])
        rows: list[list[Cell]] = [["own interests", 1 - dependence]]
        for realm, share in enumerate(self.arrays["user_realms"][at].tolist(), 1):
            rows.append([f"realm {realm}: {self._main_topic(realm)}", dependence * share])
        return [Table("Dependence on realms", ["source", "share of acts"], rows), *own]

    def _main_topic(self, realm: int) -> str:
        return str(self.arrays["topic_words"][self.arrays["source_topics"][realm].argmax()])

    def _realms(self, top: int) -> Table:
        counts, words = self.arrays["source_topics"], self.arrays["topic_words"]
        rows: list[list[Cell]] = [
            [realm, float(own.sum() / counts.sum()), str(words[one]), float(own[one] / own.sum())]
            for realm, own in enumerate(counts[1:], 1)
            for one in best(own, own > 0, top)
        ]
        return Table("Realms", ["realm", "share of acts", "topic", "share of realm"], rows)

    def _topics(self, top: int) -> list[Table]:
        counts, words = self.arrays["source_topics"], self.arrays["topic_words"]
        sizes, adopters = counts.sum(axis=0), self.arrays["topic_behaviours"]
        shown = behaviours.shown(self)
        topics: list[list[Cell]] = []
        habits: list[list[Cell]] = []
        for topic in best(sizes, sizes > 0, top):
            name, source = str(words[topic]), int(counts[:, topic].argmax())
            lead = [f"realm {source}" if source else "own interests"]
            shares = [sizes[topic] / sizes.sum(), counts[source, topic] / sizes[topic]]
            topics.append([name, float(shares[0]), *lead, float(shares[1])])
            users, telling = adopters[:, topic].round(), behaviours.telling(adopters, topic)
            for one in best(telling, shown & (users > 0), _TOPIC_BEHAVIOURS):
                kind = behaviours.KINDS[self.arrays["kind"][one]]
                habits.append([name, kind, behaviours.cell(self, one), int(users[one])])
        return [
            Table("Largest topics", ["topic", "share of acts", "mostly from", "its share"], topics),
            Table("Their behaviours", ["topic", "behaviour", "of", "users"], habits),
        ]

    def _separation(self) -> Table:
        coin, realm = entropies(self.arrays["source_topics"])
        rows: list[list[Cell]] = [["own interests and realms", coin], ["realms", realm]]
        note = "The mean over the topics, in nats: 0 if each topic has one source."
        return Table("Separation", ["between", "entropy"], rows, note)

    def _post_types(self, top: int) -> Table:
        counts, words = self.arrays["type_topics"], self.arrays["topic_words"]
        sizes = counts.sum(axis=0)
        rows: list[list[Cell]] = [
            [
                str(words[one]),
                float(sizes[one] / sizes.sum()),
                *(counts[:, one] / sizes[one]).tolist(),
            ]
            for one in best(sizes, sizes > 0, top)
        ]
        return Table("Largest topics", ["topic", "share of posts", *POST_TYPES], rows)


MODEL = Realms
