"""The floor: orjson and three dicts, with no deduplication, expiry or storage."""

from collections import defaultdict
from itertools import chain

import job
import orjson


def main():
    authors, items, reposters = defaultdict(float), defaultdict(float), defaultdict(float)
    hour = None
    for line in chain.from_iterable(job.line_batches()):
        event = orjson.loads(line)
        tags = event.get("items")
        if not tags or event["type"] != "repost" or event["author"] == event["user"]:
            continue
        if event["time"] // 3600 != hour:
            hour = event["time"] // 3600
            weight = 2 ** ((hour - job.LAST_HOUR) / 24)
        authors[event["author"]] += weight * len(tags)
        reposters[event["user"]] += weight * len(tags)
        for tag in tags:
            items[tag] += weight
    job.report([authors.items(), items.items(), reposters.items()])


main()
