"""What each reader's model learns from: the posts that followees showed them, with labels."""

from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from ripplerank.arrays import Array
from ripplerank.errors import InputError
from ripplerank.models.reposts.options import ReaderOptions
from ripplerank.models.stream import Follows, Stream
from ripplerank.models.text import Bags
from ripplerank.models.timelines import Timeline, timelines
from ripplerank.models.topics.topics import Topics

DEVELOPMENT_SHARE = 1 / 8  # the paper's 10% beside its 70%


class Sightings(NamedTuple):
    """In order of reader, then of time. A post is sighted once for each followee who shows it,
    until it is reposted: then the last sighting has the label, and so none knows the future."""

    reader: Array
    row: Array  # in the stream
    author: Array  # the followee who showed it
    time: Array
    copies: Array  # followees who had shown it by then, this one included
    reposted: Array

    def take(self, chosen: Array | slice) -> Sightings:
        return Sightings(*(column[chosen] for column in self))

    def each_reader(self, readers: Array) -> list[slice]:
        bounds = np.searchsorted(self.reader, [readers, readers + 1]).T.tolist()
        return [slice(*one) for one in bounds]


def known(stream: Stream, follows: Follows, options: ReaderOptions) -> Sightings:
    """The newest sightings of the readers who repost enough."""
    newest = slice(-options.history, None)
    each = [_sightings(stream, one).take(newest) for one in timelines(stream, follows)]
    most = max((int(one.reposted.sum()) for one in each), default=0)
    if most < options.min_reposts:
        raise InputError(
            f"no user has reposted {options.min_reposts} posts of those whom they follow (the most "
            f"is {most}): lower --min-reposts or --contacts, or give more events"
        )
    return _joined([one for one in each if one.reposted.sum() >= options.min_reposts])


def split(
    stream: Stream, follows: Follows, cut: int, options: ReaderOptions
) -> tuple[Sightings, Sightings]:
    """What was known at the cut-off, and the same readers' sightings from then on."""
    before = known(stream.between(until=cut), follows, options)
    readers = set(np.unique(before.reader).tolist())
    each = (_sightings(stream, one) for one in timelines(stream, follows) if one.reader in readers)
    after = _joined([one.take(one.time >= cut) for one in each])
    if after.reposted.all() or not after.reposted.any():
        raise InputError(
            f"the newest events are kept back as a check, and there the {len(readers):,} learnt "
            f"readers repost {after.reposted.sum():,} of the {len(after.row):,} posts that they "
            "are shown: lower --min-reposts or --contacts, or give more events"
        )
    return before, after


def bags_by_row(stream: Stream, topics: Topics, *needed: Sightings) -> Bags:
    """A bag for each row of the stream, left empty unless it was sighted."""
    sighted = np.zeros(len(stream), bool)
    for sightings in needed:
        sighted[sightings.row] = True
    return topics.encode(pc.if_else(sighted, stream.text, None).to_pylist())


def _sightings(stream: Stream, timeline: Timeline) -> Sightings:
    rows, reposted = timeline.rows, timeline.reposted_at >= 0
    open_ = ~reposted | (stream.time[rows] <= timeline.reposted_at)
    open_ &= stream.author[rows] != timeline.reader  # nobody reposts their own post
    rows, reposted = rows[open_], reposted[open_]
    order = np.argsort(stream.message[rows], kind="stable")
    message = stream.message[rows[order]]
    copies = np.empty(len(rows), np.int32)
    copies[order] = np.arange(len(rows)) - np.searchsorted(message, message) + 1
    reposted[order] &= np.diff(message, append=-1) != 0
    reader = np.full(len(rows), timeline.reader, np.int32)
    return Sightings(reader, rows, stream.user[rows], stream.time[rows], copies, reposted)


def _joined(parts: list[Sightings]) -> Sightings:
    return Sightings(*map(np.concatenate, zip(*parts, strict=True)))
