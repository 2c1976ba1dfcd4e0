"""The options of the tasks on labelled users, apart so that `--help` loads no scikit-learn."""

from typing import Annotated

from msgspec import Meta

from ripplerank.models.activity import ActivityOptions, LabelsFile, RealmCount, SentimentsFile


class ProfileOptions(ActivityOptions, frozen=True):
    labels: LabelsFile = None
    sentiments: SentimentsFile = None
    realms: RealmCount = 3
    min_judged_posts: Annotated[
        int, Meta(ge=0, description="Judge the labelled users with so many posts.")
    ] = 20
