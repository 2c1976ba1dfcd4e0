"""The peers' job: three decayed counters and the top 100 of each, printed as JSON.

Each peer is run as `PEER.py SOURCE LAST_HOUR COUNT`, where SOURCE is a file or `SERVERS/TOPIC`.
Weights are relative to the last hour, which spares the peers a landmark.
"""

import heapq
import os
import sys
from operator import itemgetter
from pathlib import Path

import orjson

SOURCE, LAST_HOUR, COUNT = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
IS_FILE = Path(SOURCE).exists()
SERVERS, _, TOPIC = SOURCE.partition("/")
LISTS = ("viral_users", "viral_items", "susceptible_users")

# Whatever a peer itself prints goes to stderr.
_OUT = os.fdopen(os.dup(1), "wb")
os.dup2(2, 1)


def increments(event):
    """(key, weight) pairs. A key is its list's index, as one character, and the id."""
    items = event.get("items")
    if not items or event["type"] != "repost" or event["author"] == event["user"]:
        return []
    weight = 2 ** ((event["time"] // 3600 - LAST_HOUR) / 24)
    each = weight * len(items)
    return [
        ("0" + event["author"], each),
        ("2" + event["user"], each),
        *[("1" + item, weight) for item in items],
    ]


def report(totals):
    """Given three iterables of (id, total)."""
    top = [heapq.nlargest(100, pairs, itemgetter(1)) for pairs in totals]
    _OUT.write(orjson.dumps(dict(zip(LISTS, top, strict=True))) + b"\n")
    _OUT.flush()


def report_keyed(pairs):
    totals = {"0": [], "1": [], "2": []}
    for key, total in pairs:
        totals[key[0]].append((key[1:], total))
    report(totals.values())


def line_batches():
    if IS_FILE:
        with Path(SOURCE).open("rb") as file:
            yield from iter(lambda: file.readlines(1 << 20), [])
        return
    from confluent_kafka import Consumer, TopicPartition

    consumer = Consumer(
        {"bootstrap.servers": SERVERS, "group.id": "peer", "fetch.queue.backoff.ms": 10}
    )
    partitions = consumer.list_topics(TOPIC).topics[TOPIC].partitions
    consumer.assign([TopicPartition(TOPIC, number, 0) for number in partitions])
    left = COUNT
    while left:
        messages = consumer.consume(min(left, 5000), 1)
        left -= len(messages)
        yield [message.value() for message in messages]
