"""What each user was shown by those whom they follow, and what they read (thesis, 5.3.2)."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ripplerank.arrays import Array
from ripplerank.errors import InputError
from ripplerank.models.stream import Follows, Stream
from ripplerank.models.text import spans


class Timeline(NamedTuple):
    reader: int
    rows: Array  # the posts and reposts of the reader's followees, in order
    reposted_at: Array  # for each, the time of the reader's first repost of that post, or -1
    visits: Array  # the times of all the reader's reposts

    def read(self, stream: Stream, depth: int) -> Array:
        """Marks the last `depth` rows up to each visit. A depth of 0 means that all are read."""
        if not depth:
            return np.ones(len(self.rows), bool)
        ends = np.searchsorted(stream.time[self.rows], self.visits, "right")
        position = np.arange(len(self.rows))
        next_end = np.append(ends, len(position) + depth)[np.searchsorted(ends, position, "right")]
        return np.asarray(next_end - position <= depth)


def timelines(stream: Stream, follows: Follows) -> Iterator[Timeline]:
    """One for each user who reposts and was shown anything, in order of user."""
    if not stream.is_repost.any():
        raise InputError("there is no repost to learn from")
    if not len(follows.since):
        raise InputError(
            "the data states no follows, and nobody mentions or reposts another often enough "
            "to infer one: lower --contacts, or add follow events"
        )
    acts = np.sort(stream.user.astype(np.int64) << 32 | np.arange(len(stream)))
    reposts = acts[stream.is_repost[acts.astype(np.int32)]]
    # A follow shows only what comes after it. An inferred one thus never shows its own evidence.
    followee = follows.followee.astype(np.int64) << 32
    first = np.searchsorted(acts, followee | np.searchsorted(stream.time, follows.since, "right"))
    last = np.searchsorted(acts, followee | np.searchsorted(stream.time, follows.until))
    lengths = np.maximum(last - first, 0)
    readers = np.intersect1d(reposts >> 32, follows.follower[lengths > 0])
    spells = np.searchsorted(follows.follower, [readers, readers + 1]).T
    own = np.searchsorted(reposts >> 32, [readers, readers + 1]).T
    reposted_at = np.full(stream.message.max() + 1, -1)
    for reader, (begin, end), bounds in zip(readers.tolist(), spells, own, strict=True):
        rows = np.sort(acts[spans(first[begin:end], lengths[begin:end])].astype(np.int32))
        mine = reposts[slice(*bounds)].astype(np.int32)
        messages, earliest = np.unique(stream.message[mine], return_index=True)
        reposted_at[messages] = stream.time[mine[earliest]]
        yield Timeline(reader, rows, reposted_at[stream.message[rows]], stream.time[mine])
        reposted_at[messages] = -1


def cut_off(stream: Stream, share: float) -> int:
    """The time at which the newest `share` of the stream begins."""
    cut = int(stream.time[min(int(len(stream) * (1 - share)), len(stream) - 1)])
    if cut == stream.time[0]:
        raise InputError("the events cannot be split by time: too many have the earliest time")
    return cut
