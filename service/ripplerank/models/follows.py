"""Who follows whom: as the data states it or, where it does not, as inferred (thesis, 3.5.1)."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ripplerank.arrays import Array, numbers
from ripplerank.models.stream import Follows, Stream
from ripplerank.times import FOREVER

CONTACTS = 3  # mentions or reposts that make a follow

# With Bluesky's dots and Mastodon's host, but not an e-mail address.
_MENTION = re.compile(r"(?<![\w@/])[@＠](\w+(?:[.@-]\w+)*)")


def mentions(stream: Stream) -> tuple[Array, Array]:
    """The row and the user of each mention, in an original post, of another user of the stream."""
    marked = numbers(pc.match_substring_regex(stream.text, "[@＠]").fill_null(False))
    rows = np.flatnonzero(marked & ~stream.is_repost)
    texts = stream.text.take(rows).to_pylist()
    found = pa.array(
        [list(dict.fromkeys(_MENTION.findall(text.lower()))) for text in texts],
        pa.list_(pa.string()),
    )
    rows = np.repeat(rows, numbers(pc.list_value_length(found)))
    users = stream.users.by_handle.find(found.flatten())
    known = (users >= 0) & (users != stream.user[rows])
    return rows[known], users[known]


def follows_of(stream: Stream, *, before: int = FOREVER, contacts: int = CONTACTS) -> Follows:
    """The follows as known before a cut-off. If the data states none by then, a user follows
    another from the time of their `contacts`-th mention or repost of them."""
    stream = stream if before == FOREVER else stream.between(until=before)
    if len(stream.follows.since):
        return stream.follows
    rows, mentioned = mentions(stream)
    reposts = np.flatnonzero(stream.is_repost)
    rows = np.concatenate([rows, reposts])
    pair = stream.user[rows].astype(np.int64) << 32 | np.append(mentioned, stream.author[reposts])
    order = np.lexsort((rows, pair))
    pairs, first, count = np.unique(pair[order], return_index=True, return_counts=True)
    pairs, deciding = pairs[count >= contacts], first[count >= contacts] + contacts - 1
    return Follows(
        (pairs >> 32).astype(np.int32),
        pairs.astype(np.int32),
        stream.time[rows[order[deciding]]],
        np.full(len(pairs), FOREVER),
    )
