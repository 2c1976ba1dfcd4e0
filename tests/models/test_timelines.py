from random import Random

import numpy as np
import pytest

from ripplerank.library import batches_of
from ripplerank.models.follows import follows_of
from ripplerank.models.loading import load_stream
from ripplerank.models.reposts import sightings
from ripplerank.models.reposts.options import ReaderOptions
from ripplerank.models.timelines import cut_off, timelines
from tests.streams import START, random_stream


def stream_of(seed):
    """Even seeds state follows and unfollows; for odd ones they are inferred."""
    random = Random(seed)
    events = random_stream(random, 400, 300, removals=False, users=8)
    for _ in range(0 if seed % 2 else 80):
        user, target = (f"u{one}" for one in random.sample(range(8), 2))
        kind, time = random.choice(["follow", "follow", "unfollow"]), START + random.randrange(300)
        events.append({"type": kind, "user": user, "target": target, "time": time})
    return load_stream(batches_of(events))


def naive_timeline(stream, follows, reader):
    spells = [spell[1:] for spell in zip(*follows, strict=True) if spell[0] == reader]
    shown = [
        row
        for row in range(len(stream))
        if any(
            stream.user[row] == by and since < stream.time[row] < until
            for by, since, until in spells
        )
    ]
    return shown, np.flatnonzero(stream.is_repost & (stream.user == reader))


@pytest.mark.parametrize("seed", range(4))
def test_a_reader_reads_the_last_posts_before_each_repost(seed):
    stream = stream_of(seed)
    found = list(timelines(stream, follows := follows_of(stream)))
    assert len(found) > 4
    for timeline in found:
        shown, reposts = naive_timeline(stream, follows, timeline.reader)
        read = set()
        for repost in reposts:
            read.update([row for row in shown if stream.time[row] <= stream.time[repost]][-3:])
        assert timeline.rows.tolist() == shown
        assert timeline.rows[timeline.read(stream, 3)].tolist() == sorted(read)
        reposted = np.isin(stream.message[shown], stream.message[reposts])
        assert ((timeline.reposted_at >= 0) == reposted).all()


@pytest.mark.parametrize("seed", range(2))
def test_sightings_count_copies_and_label_the_last_before_a_repost(seed):
    stream = stream_of(seed)
    seen = sightings.known(stream, follows := follows_of(stream), ReaderOptions(min_reposts=1))
    for reader in np.unique(seen.reader):
        shown, reposts = naive_timeline(stream, follows, reader)
        first = {stream.message[row]: stream.time[row] for row in reposts[::-1]}
        by_message = {}
        for row in shown:
            message = stream.message[row]
            if stream.author[row] != reader and stream.time[row] <= first.get(message, np.inf):
                by_message.setdefault(message, []).append(row)
        expected = [
            (row, copy, message in first and row == rows[-1])
            for message, rows in by_message.items()
            for copy, row in enumerate(rows, 1)
        ]
        own = seen.take(seen.reader == reader)
        assert list(zip(own.row, own.copies, own.reposted, strict=True)) == sorted(expected)


def test_what_is_learnt_from_does_not_depend_on_the_future():
    stream, options = stream_of(1), ReaderOptions(min_reposts=1)
    past = stream.between(until=(cut := cut_off(stream, 0.3)))
    before, after = sightings.split(stream, follows_of(stream), cut, options)
    assert np.array_equal(before, sightings.known(past, follows_of(past), options))
    assert before.time.max() < cut <= after.time.min()
