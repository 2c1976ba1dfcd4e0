"""Small random streams, and ways to compare what comes of them."""

import json
from pathlib import Path

import pytest

from tests.naive import LISTS

START = 1_600_000_000
DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
needs_data = pytest.mark.skipif(
    not DATA.exists(), reason="the sample data is not beside the checkout"
)


def repost(id, user, author="ann", items=("#art",), time=START, **more):
    event = {"type": "repost", "id": str(id), "time": time, "user": user, "author": author}
    event |= {"items": items and list(items)} | more
    return {key: value for key, value in event.items() if value is not None}


def post(id, user="ann", items=("#art",), time=START, **more):
    return repost(id, user, None, items, time, **more) | {"type": "post"}


def jsonl(events):
    return "".join(json.dumps(event) + "\n" for event in events).encode()


def random_stream(random, size, span, removals=True, users=14):
    """Posts and reposts in time order, some to be joined, with deletes and erases among them."""

    def user():
        return f"u{int(users * random.random() ** 2)}"

    events, posts = [], []
    for number, time in enumerate(sorted(START + random.randrange(span) for _ in range(size))):
        roll = random.random()
        tags = [
            random.choice(["#t", "#T"]) + str(random.randrange(6))
            for _ in range(random.randrange(4))
        ]
        lang = random.choice(["en", "ja", None])
        if roll < 0.25 or not posts:
            posts.append(post(number, user(), tags, time, lang=lang))
            events.append(posts[-1])
        elif roll < 0.92 or not removals:
            original = random.choice(posts[-12:])
            author = random.choice([original["user"], None])
            items = random.choice([original["items"], None])
            events.append(repost(number, user(), author, items, time, of=original["id"], lang=lang))
        elif roll < 0.99:
            events.append(
                {"type": "delete", "id": str(number - random.randrange(-3, 25)), "time": time}
            )
        else:
            events.append({"type": "erase", "user": user(), "time": time})
    return events


def in_batches(random, events, largest):
    at = 0
    while at < len(events):
        size = random.randint(1, largest)
        yield events[at : at + size]
        at += size


def by_id(report):
    lists = report if isinstance(report, dict) else report.to_dict()
    return {name: {row["id"]: row["score"] for row in lists[name]} for name in LISTS}


def assert_same(found, expected, rel=1e-6):
    for name in LISTS:
        assert found[name] == pytest.approx(expected[name], rel=rel, abs=0), name
