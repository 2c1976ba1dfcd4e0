from typing import Annotated

from msgspec import Meta

from ripplerank import times
from ripplerank.models.topics.options import TimelineOptions


class ReaderOptions(TimelineOptions, frozen=True):
    min_reposts: Annotated[
        int, Meta(ge=1, description="Learn the readers who reposted so many posts of followees.")
    ] = 3
    history: Annotated[
        int, Meta(ge=10, description="The newest posts of each reader's timeline to learn from.")
    ] = 5000
    reader_sweeps: Annotated[int, Meta(ge=1, description="Gibbs sweeps for each reader.")] = 30
    recent: Annotated[str, Meta(description="How long an interest counts as recent.")] = "30d"

    def __post_init__(self) -> None:
        times.parse_duration(self.recent)
