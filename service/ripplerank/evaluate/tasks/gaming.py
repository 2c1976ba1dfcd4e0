"""How high a spammer, or a ring of accounts, can push itself under each scorer."""

from typing import Annotated

import numpy as np
import pyarrow as pa
from msgspec import Meta

from ripplerank.evaluate.rivals import RIVALS, Rivals
from ripplerank.evaluate.task import Findings, Task, Trial
from ripplerank.evaluate.timeline import ROLES, Replay, Scored, Timeline
from ripplerank.models.options import Options
from ripplerank.models.tables import Cell, Table
from ripplerank.parameters import TEMPORAL_MODELS, Parameters
from ripplerank.times import DAY, format_duration, format_time

ATTACKS = {"one spammer": 1, "ring of 2": 2, "ring of 5": 5, "ring of 50": 50}

_STEPS = 24  # that an attack lasts
_TREND_MEMORY = 5 * DAY  # after which Mastodon's peaks have faded away
_TAGS = 3  # that it spreads its posts over, to look broad


class GamingOptions(Options, frozen=True):
    attack_reposts: Annotated[
        int, Meta(ge=1, le=1_000_000, description="Reposts that each attack makes.")
    ] = 2000


def run(trial: Trial, options: GamingOptions) -> Findings:
    timeline, parameters = Timeline.of(trial.stream), trial.parameters
    time = timeline.spread.time
    step = parameters.step_of(int(time[len(time) // 2]))
    start, clock = max(0, parameters.end_of(step - _STEPS) + 1), parameters.end_of(step)
    needed = [min(parameters.window_start(clock), start - _TREND_MEMORY), clock + 1]
    honest = timeline.take(np.arange(*np.searchsorted(timeline.time, needed)))

    ranks = []
    for done, accounts in enumerate(ATTACKS.values()):
        trial.progress("planting attacks", done, len(ATTACKS))
        attacked = plant(honest, accounts, options.attack_reposts, start, clock)
        scores = _scores(attacked, parameters, step)
        ranks.append(
            {
                name: list(map(_best_rank, roles, honest.sizes, strict=True))
                for name, roles in scores.items()
            }
        )
    note = (
        f"The best place reached by {options.attack_reposts:,} planted reposts in the "
        f"{format_duration(clock + 1 - start)} up to {format_time(clock + 1)}, the middle of the "
        "stream. The spammer reposts one otherwise unknown author; a ring's members repost each "
        "other. 1 is first place, and an empty cell is not listed at all."
    )
    tables = []
    for role, name in enumerate(ROLES):
        rows: list[list[Cell]] = [[one, *(rank[one][role] for rank in ranks)] for one in ranks[0]]
        tables.append(Table(f"Gaming: {name}", ["scorer", *ATTACKS], rows, "" if role else note))
    return Findings(tables)


def plant(timeline: Timeline, accounts: int, reposts: int, start: int, end: int) -> Timeline:
    """New accounts take turns to post, and all the others repost each post once.
    A single account has one more, which only posts."""
    members = max(accounts, 2)
    posts = -(-reposts // (members - 1))
    post, turn = np.divmod(np.arange(posts + reposts), members)
    poster = post % accounts + timeline.users
    user = (post % accounts + turn) % members + timeline.users
    time = start + (np.arange(len(post)) / len(post) * (end - start)).astype(np.int64)
    tags = (timeline.items + post % _TAGS).astype(np.int32)
    lists = pa.LargeListArray.from_arrays(np.arange(len(post) + 1), tags)
    both = Timeline(
        np.append(timeline.time, time),
        np.append(timeline.user, user.astype(np.int32)),
        np.append(timeline.author, np.where(turn > 0, poster, -1).astype(np.int32)),
        np.append(timeline.message, timeline.message.max() + 1 + post),
        pa.concat_arrays([timeline.item_lists, lists]),
        timeline.users + members,
        timeline.items + _TAGS,
    )
    return both.take(np.argsort(both.time, kind="stable"))


def _scores(timeline: Timeline, parameters: Parameters, step: int) -> dict[str, list[Scored]]:
    replay, rivals = Replay(timeline, parameters, walks_from=np.inf), Rivals(timeline, parameters)
    replay.advance(parameters.end_of(step))
    rivals.advance(parameters.end_of(step))
    return replay.scores(TEMPORAL_MODELS) | {rival: rivals.scores(rival) for rival in RIVALS}


def _best_rank(scored: Scored, first_planted: int) -> int | None:
    ranked = np.flatnonzero((scored.live > 0) & (scored.values >= 0))
    values, planted = scored.values[ranked], scored.entity[ranked] >= first_planted
    return 1 + int(np.count_nonzero(values > values[planted].max())) if planted.any() else None


TASK = Task("The places that a spammer and rings of accounts can buy.", run, GamingOptions)
