"""Each user's posts and behaviours: what communities and realms are learnt from."""

from collections.abc import Mapping
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta

from ripplerank.arrays import Array
from ripplerank.errors import InputError
from ripplerank.models.base import best
from ripplerank.models.behaviours import KINDS, Behaviours, behaviours_of, parse_kinds
from ripplerank.models.options import Options, a_file
from ripplerank.models.stream import Stream
from ripplerank.models.tables import Cell, Table
from ripplerank.models.text import Bags
from ripplerank.models.text_filters import build_corpus

_INTERESTS = 5

LabelsFile = Annotated[str | None, a_file("A CSV file with the columns user and label.")]
SentimentsFile = Annotated[str | None, a_file("A CSV file with the columns id and sentiment.")]
RealmCount = Annotated[int, Meta(ge=1, le=100, description="The number of realms.")]


class ActivityOptions(Options, frozen=True):
    topics: Annotated[int, Meta(ge=1, le=1000, description="The number of topics.")] = 40
    sweeps: Annotated[int, Meta(ge=1, description="Gibbs sweeps for the topics.")] = 100
    behaviours: Annotated[str, Meta(description="The kinds to use, or none.")] = ",".join(KINDS)
    profiles: Annotated[str | None, a_file("A CSV file with the columns user and profile.")] = None
    min_adopters: Annotated[int, Meta(ge=1, description="Drop behaviours of fewer users.")] = 2
    min_word_posts: Annotated[int, Meta(ge=1, description="Drop words in fewer posts.")] = 3
    min_post_words: Annotated[int, Meta(ge=1, description="Drop posts with fewer words.")] = 3
    min_user_posts: Annotated[int, Meta(ge=1, description="Learn from users with so many.")] = 5

    def __post_init__(self) -> None:
        parse_kinds(self.behaviours)


class Posts(NamedTuple):
    """In order of author."""

    vocabulary: list[str]
    bags: Bags
    rows: Array  # in the stream
    author: Array

    @classmethod
    def none(cls) -> Posts:
        nothing = np.zeros(0, np.int32)
        return cls([], Bags.of(nothing, nothing, 0), nothing, nothing)


class Activity(NamedTuple):
    posts: Posts
    behaviours: Behaviours


def posts_of(stream: Stream, rows: Array, options: ActivityOptions) -> Posts:
    """Those of these rows that pass the filters. Raises InputError if none does."""
    rows = rows[np.argsort(stream.user[rows], kind="stable")]
    filters = options.min_word_posts, options.min_post_words, options.min_user_posts
    corpus = build_corpus(stream.text.take(rows).to_pylist(), stream.user[rows], *filters)
    rows = rows[corpus.kept]
    return Posts(corpus.vocabulary, corpus.bags.take(corpus.kept), rows, stream.user[rows])


def activity_of(stream: Stream, options: ActivityOptions) -> Activity:
    """Either posts or behaviours will do, so that a stream without text can be fitted."""
    kinds = parse_kinds(options.behaviours)
    behaviours = behaviours_of(stream, kinds, options.min_adopters, options.profiles)
    try:
        posts = posts_of(stream, np.flatnonzero(~stream.is_repost), options)
    except InputError as error:
        if not len(behaviours.user):
            raise InputError(
                f"there is no behaviour that {options.min_adopters} users share, and {error}"
            ) from error
        posts = Posts.none()
    return Activity(posts, behaviours)


def amounts(activity: Activity) -> Array:
    """The numbers of posts, and of adoptions of each kind."""
    kind = activity.behaviours.kind[activity.behaviours.adopted]
    return np.append(activity.posts.bags.size, np.bincount(kind, minlength=len(KINDS)))


def evidence(amounts: Array, more: dict[str, int]) -> Table:
    posts, *adoptions = amounts.tolist()
    counts = {f"{kind} behaviours": count for kind, count in zip(KINDS, adoptions, strict=True)}
    counts = {"posts with usable text": posts} | counts | more
    note = "" if posts else "Too few posts have text, so this rests on behaviours alone."
    return Table("Evidence", ["what", "count"], [[*row] for row in counts.items() if row[1]], note)


def interests(arrays: Mapping[str, Array], user: int, title: str) -> list[Table]:
    """A user's main topics, if the fit learnt any."""
    rows: list[list[Cell]] = [
        [str(arrays["topic_words"][topic]), float(mix[topic])]
        for mix in arrays["interests"][arrays["writers"] == user]
        for topic in best(mix, mix >= 1 / len(mix), _INTERESTS)
    ]
    return [Table(title, ["topic", "share"], rows)] if rows else []
