"""The messages that subscribers read. Their JSON Schemas are generated from these types."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from ripplerank.rankings import Row

ListName = Literal["viral_users", "viral_items", "susceptible_users", "rising", "suspicious"]


class _Scored(Struct, kw_only=True, frozen=True):
    schema: Literal[1] = 1
    board: Annotated[str, Meta(description="The name that the board is served as")]
    list: ListName
    model: str
    version: Annotated[int, Meta(description="Of the snapshot. For any one key it only rises")]
    as_of: Annotated[str | None, Meta(description="The board's clock, in RFC 3339")]
    complete_since: Annotated[str | None, Meta(description="Set if earlier events are missing")]


class TopRecord(_Scored, kw_only=True, frozen=True):
    """One whole list. Its key is `BOARD/LIST`."""

    results: list[Row]


class ScoreRecord(_Scored, kw_only=True, frozen=True):
    """The score of one of the top 1,000, sent when it has moved by 1% or more.

    Its key is `BOARD/LIST/ID`. A tombstone follows when the entity leaves the top 1,000.
    """

    id: str
    name: str
    score: float


class Alert(_Scored, kw_only=True, frozen=True):
    """An entity has reached the top K, or has fallen below place 1.5 K after that.

    Its key is `BOARD/LIST/ID`. A tombstone follows each `left`.
    """

    event: Literal["entered", "left"]
    id: str
    name: str
    rank: Annotated[int | None, Meta(description="Null beyond the top 1,000")]
    k: int


class DeadLetter(Struct, kw_only=True, frozen=True):
    """An event that was set aside. Its key is `PARTITION/OFFSET/N`."""

    schema: Literal[1] = 1
    partition: int
    offset: int
    reason: str
    content: str
    whole: Annotated[bool, Meta(description="False if `content` is a prefix, or was not UTF-8")]


TOPICS: dict[str, type[Struct]] = {
    "top": TopRecord,
    "scores": ScoreRecord,
    "alerts": Alert,
    "dead-letters": DeadLetter,
}
