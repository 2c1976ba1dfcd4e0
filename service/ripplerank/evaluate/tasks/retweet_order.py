"""Thesis, 3.5.3: of two items that an author posts, does a follower repost the more viral more?"""

from typing import Annotated

import numpy as np
from msgspec import Meta

from ripplerank.arrays import Array
from ripplerank.engine.jit import kernel
from ripplerank.errors import InputError
from ripplerank.evaluate.task import Findings, Plot, Task, Trial
from ripplerank.models.follows import follows_of
from ripplerank.models.md.model import FACTORS, MdOptions, learn_md
from ripplerank.models.stream import Follows, Stream
from ripplerank.models.tables import Cell, Table
from ripplerank.times import DAY, format_duration, format_time, parse_duration

_MODELS = FACTORS[0].columns


class OrderOptions(MdOptions, frozen=True):
    period: Annotated[
        str, Meta(description="The length of each test, after training on twice as long.")
    ] = "7d"


def run(trial: Trial, options: OrderOptions) -> Findings:
    stream, period = trial.stream, parse_duration(options.period) or 7 * DAY
    first = int(stream.time[0])
    periods = np.unique((stream.time[stream.is_repost] - first) // period)
    cuts = (first + periods[periods >= 2] * period).tolist()
    starts, tallies = [], []
    for done, cut in enumerate(cuts):
        trial.progress("testing the order of items", done, len(cuts))
        follows = follows_of(stream, before=cut, contacts=options.contacts)
        learnt = learn_md(stream.between(cut - 2 * period, cut), follows, options)
        scores = np.stack([learnt[name] for name in _MODELS.values()])
        tally = judge(stream.between(cut, cut + period), follows, learnt["ranked_items"], scores)
        if tally[-1]:
            starts.append(cut)
            tallies.append(tally)
    if not tallies:
        raise InputError(
            f"no test period of {format_duration(period)} has a follower who reposted one of an "
            "author's known items more than another; the stream must span three of --period, and "
            "hold the reposted posts"
        )
    labels = [*map(format_time, starts), "all"]
    rows: list[list[Cell]] = [
        [label, int(tally[-1]), *(tally[:-1] / tally[-1]).tolist()]
        for label, tally in zip(labels, [*tallies, np.sum(tallies, axis=0)], strict=True)
    ]
    note = (
        "The share of (author, follower, item, item) tuples whose order of repost rates the model "
        "gets right. Tuples with equal rates are left out, and equal scores count half, so chance "
        "is 0.5. Scores and follows come from before each period."
    )
    lines = {name: [one[at] / one[-1] for one in tallies] for at, name in enumerate(_MODELS)}
    days = [(start - first) / DAY for start in starts]
    return Findings(
        [Table("Retweet order", ["period from", "tuples", *_MODELS], rows, note)],
        [Plot("Retweet order", "day", "share right", days, _plain(lines))],
    )


def _plain(lines: dict[str, list[float]]) -> dict[str, list[float | None]]:
    return {name: [float(value) for value in values] for name, values in lines.items()}


def judge(test: Stream, follows: Follows, known: Array, scores: Array) -> Array:
    """How many tuples support each row of `scores`, and then how many there are."""
    rows, item = test.item_uses()
    posted = ~test.is_repost[rows] & known[item]
    order = np.argsort(test.user[rows[posted]], kind="stable")
    rows, item = rows[posted][order], item[posted][order]
    bounds = np.searchsorted(test.user[rows], np.arange(len(test.users) + 1))

    reposts = np.flatnonzero(test.is_repost & (test.original >= 0))
    reposter, post = test.user[reposts].astype(np.int64) << 32, test.original[reposts]
    pairs = np.intersect1d(
        reposter | test.user[post],
        (follows.follower.astype(np.int64) << 32 | follows.followee)[follows.until > test.time[0]]
        if len(test)
        else [],
    ).astype(np.int64)
    reposted, tally = np.unique(reposter | post), np.zeros(len(scores) + 1)
    for follower, author in zip(pairs >> 32, pairs & 0xFFFFFFFF, strict=True):
        own = slice(bounds[author], bounds[author + 1])
        wanted = follower << 32 | rows[own]
        hit = reposted[np.searchsorted(reposted, wanted).clip(max=len(reposted) - 1)] == wanted
        _tally(rows[own], item[own], hit, scores, tally)
    return tally


@kernel
def _tally(post: Array, item: Array, hit: Array, scores: Array, tally: Array) -> None:
    """Add one follower's tuples, given each use of an item in one author's posts."""
    items = np.unique(item)
    column = np.searchsorted(items, item)
    # Posts with both of two items; on the diagonal, with the one.
    posts, hits = np.zeros((len(items), len(items))), np.zeros((len(items), len(items)))
    first = 0
    for use in range(len(post)):
        first = first if post[first] == post[use] else use
        for other in range(first, use + 1):
            low, high = min(column[use], column[other]), max(column[use], column[other])
            posts[low, high] += 1
            hits[low, high] += hit[use]
    for one in range(len(items)):
        for other in range(one + 1, len(items)):
            # Rates over the posts that have only one of the two, compared without dividing.
            both, both_hits = posts[one, other], hits[one, other]
            lead = (hits[one, one] - both_hits) * (posts[other, other] - both)
            lead -= (hits[other, other] - both_hits) * (posts[one, one] - both)
            if lead:
                tally[-1] += 1
                for model in range(len(scores)):
                    gap = scores[model, items[one]] - scores[model, items[other]]
                    tally[model] += (1 + np.sign(gap * lead)) / 2


TASK = Task("Whether md's item virality orders what followers repost.", run, OrderOptions)
