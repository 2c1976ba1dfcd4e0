"""What a reader may ask a scorer about one user or item, and the answers."""

from typing import Literal

import msgspec
from typing_extensions import TypedDict

from ripplerank.rankings import Named

RoleName = Literal["author", "item", "reposter"]
ROLES: tuple[RoleName, ...] = ("author", "item", "reposter")  # in the order of the three lists


class Question(msgspec.Struct, frozen=True):
    about: Literal["user", "item", "search", "community"]
    text: str  # an id, an item's key, part of a name, or a community
    trusted: bool  # the asker may read about susceptible users
    reply_to: str = ""
    ranking: str = ""  # for a community: which list, under which model
    model: str = ""


def question_box(board: str) -> str:
    return f"questions:{board}"


class Partner(Named):
    weight: float


class Standing(TypedDict):
    """An entity under one model."""

    score: float | None
    rank: int | None  # null beyond 1,000
    factors: dict[str, float]  # their product is the score; empty if the model is no product
    discounted_by: dict[str, float]  # the discount is 1 less these


class Role(TypedDict):
    """An entity as an author, an item or a reposter. Keys name the roles on the other sides."""

    weight: float
    entropies: dict[str, float]
    accounts: int
    effective_accounts: float  # as many equally active accounts would have the same entropy
    propagation_rank: float | None
    capped: bool
    models: dict[str, Standing]
    top: dict[str, list[Partner]]


class Edge(TypedDict):
    author: Named
    reposter: Named
    weight: float


class Example(TypedDict):
    id: str
    time: str
    author: Named
    reposts: int
    text: str | None


class Share(TypedDict):
    """The live reposts that come from one community."""

    community: str | None  # null for the accounts that the fit has not placed
    weight: float
    share: float
    accounts: int


class Explanation(TypedDict):
    id: str
    name: str
    kind: str
    as_of: str | None
    first_seen: str | None
    last_seen: str | None
    roles: dict[str, Role]
    spread: list[Edge]
    spread_by_community: list[Share]
    examples: list[Example]


class Matches(TypedDict):
    users: list[Partner]
    items: list[Partner]
