"""The options that the models with topics share. Importing them loads nothing slow."""

from typing import Annotated

from msgspec import Meta

from ripplerank.models.follows import CONTACTS
from ripplerank.models.options import Options

TestShare = Annotated[
    float, Meta(gt=0, lt=1, description="The newest share of the events, on which to test.")
]


class TopicOptions(Options, frozen=True):
    topics: Annotated[int, Meta(ge=1, le=1000, description="The number of topics.")] = 40
    sweeps: Annotated[int, Meta(ge=1, description="Gibbs sweeps for the topics.")] = 100
    background: Annotated[bool, Meta(description="Keep everyday words out of the topics.")] = True
    min_word_posts: Annotated[int, Meta(ge=1, description="Drop words in fewer posts.")] = 3
    min_post_words: Annotated[int, Meta(ge=1, description="Drop posts with fewer words.")] = 3
    min_user_posts: Annotated[int, Meta(ge=1, description="Learn from users with so many.")] = 20


class TimelineOptions(TopicOptions, frozen=True):
    contacts: Annotated[
        int, Meta(ge=1, description="Mentions or reposts that make a follow, if none is stated.")
    ] = CONTACTS
