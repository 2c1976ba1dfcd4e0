from typing import Annotated

from msgspec import Meta

from ripplerank.models.topics.options import TimelineOptions


def _weight(of: str) -> Meta:
    return Meta(ge=0, le=1e9, description=f"The weight of {of}.")


class V2SOptions(TimelineOptions, frozen=True):
    timeline: Annotated[
        int, Meta(ge=0, le=10**9, description="Posts read before each repost; 0 for all.")
    ] = 200
    min_topic_posts: Annotated[
        int, Meta(ge=1, description="Posts on a topic, written or read, to be ranked in it.")
    ] = 5
    iterations: Annotated[int, Meta(ge=1, description="The most steps of L-BFGS-B.")] = 100
    user_shape: Annotated[float, _weight("users' scores following their reposts")] = 1e-4
    topic_shape: Annotated[float, _weight("topics' scores following their reposts")] = 1e-4
    user_size: Annotated[float, _weight("the squares of users' scores")] = 1.0
    topic_size: Annotated[float, _weight("the squares of topics' scores")] = 1.0
