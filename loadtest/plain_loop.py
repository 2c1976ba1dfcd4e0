"""The floor: three decayed counters in dicts, with no deduplication, expiry or storage.

Usage: python loadtest/plain_loop.py FILE
"""

import heapq
import sys
from collections import defaultdict
from operator import itemgetter
from pathlib import Path

import orjson

HALF_LIFE_HOURS = 24


def main(path: str) -> None:
    authors, items, reposters = defaultdict(float), defaultdict(float), defaultdict(float)
    first = hour = None
    with Path(path).open("rb") as lines:
        for line in lines:
            event = orjson.loads(line)
            tags = event.get("items")
            if event["type"] != "repost" or not tags or event["author"] == event["user"]:
                continue
            if event["time"] // 3600 != hour:
                hour = event["time"] // 3600
                first = first or hour
                weight = 2 ** ((hour - first) / HALF_LIFE_HOURS)
            authors[event["author"]] += weight * len(tags)
            reposters[event["user"]] += weight * len(tags)
            for tag in tags:
                items[tag] += weight
    lists = {"viral_users": authors, "viral_items": items, "susceptible_users": reposters}
    top = {
        name: [
            (key, total / weight)
            for key, total in heapq.nlargest(100, totals.items(), itemgetter(1))
        ]
        for name, totals in lists.items()
    }
    sys.stdout.buffer.write(orjson.dumps(top))


if __name__ == "__main__":
    main(sys.argv[1])
