"""How fast each input format is scored by the real command, against orjson merely parsing it.

    python -m loadtest.formats [--megabytes N] [--keep FOLDER] [CASE...]

One simulated stream is written in each format, with the bulk that the services' records have.
Both sides are timed as whole processes, start-up included, and the best of two runs is given.
"""

import argparse
import csv
import multiprocessing
import os
import subprocess
import sys
import tempfile
import threading
import time
from datetime import UTC, datetime
from pathlib import Path

import orjson

from ripplerank.simulate.stream import Shape, Simulation
from tests import jetstream

COMMAND = [sys.executable, "-m", "ripplerank_cli"]
PARSE = "import orjson, sys\nfor line in open(sys.argv[1], 'rb', 1 << 20): orjson.loads(line)"
COLUMNS = ("type", "id", "time", "user", "author", "of", "items", "text")
PROFILE = {
    f"profile_setting_{n}": ["https://example.org/a.png", False, 12345][n % 3] for n in range(32)
}
FLAGS = {f"in_reply_or_count_{n}": [None, False, 17][n % 3] for n in range(15)}


def stream(size):
    for line in Simulation(Shape.of(size), 0).lines():
        yield from map(orjson.loads, line.splitlines())


def when(event, form="%Y-%m-%dT%H:%M:%S.000Z"):
    return datetime.fromtimestamp(event["time"], UTC).strftime(form)


def original(event):
    return event | {"type": "post", "id": event["of"], "user": event["author"]}


def text(event):
    return event.get("text") or "Worth passing on to everyone " + " ".join(event["items"])


def twitter_v1(event):
    tags = [{"text": tag[1:], "indices": [1, 9]} for tag in event["items"]]
    tweet = FLAGS | {"created_at": when(event, "%a %b %d %H:%M:%S +0000 %Y"), "lang": "en"}
    tweet |= {"id": int(event["id"]), "id_str": event["id"], "text": text(event)}
    tweet["user"] = PROFILE | {"id_str": event["user"], "screen_name": event["user"]}
    tweet["entities"] = {"hashtags": tags, "urls": [], "user_mentions": [], "symbols": []}
    if event["type"] == "repost":
        tweet["retweeted_status"] = twitter_v1(original(event))
    return tweet


def twitter_v2(event):
    tags = [{"tag": tag[1:], "start": 1, "end": 9} for tag in event["items"]]
    tweet = FLAGS | {"id": event["id"], "created_at": when(event), "author_id": event["user"]}
    tweet |= {"text": text(event), "lang": "en", "entities": {"hashtags": tags}}
    tweet["author"] = PROFILE | {"id": event["user"], "username": event["user"]}
    if event["type"] == "repost":
        tweet["referenced_tweets"] = [{"type": "retweeted"} | twitter_v2(original(event))]
    return tweet


def mastodon(event):
    status = FLAGS | {"id": event["id"], "created_at": when(event), "visibility": "public"}
    status["account"] = PROFILE | {"id": event["user"], "acct": event["user"]}
    if event["type"] == "repost":
        return status | {"content": "", "tags": [], "reblog": mastodon(original(event))}
    tags = [
        {"name": tag[1:], "url": f"https://example.org/tags/{tag[1:]}"} for tag in event["items"]
    ]
    return status | {"content": f"<p>{text(event)}</p>", "tags": tags, "language": "en"}


def jetstream_v1(event):
    time_us = event["time"] * 10**6
    if event["type"] == "repost":
        of = jetstream.uri(event["author"], event["of"])
        return jetstream.repost(event["user"], event["id"], time_us, of)
    tags = [tag[1:] for tag in event["items"]]
    return jetstream.post(event["user"], event["id"], time_us, tags, text=text(event))


def jetstream_unfiltered(event):
    """Most of a whole Jetstream is likes, so four events in five become one."""
    frame = jetstream_v1(event)
    if int(event["id"]) % 5:
        frame["commit"]["collection"] = frame["commit"]["record"]["$type"] = jetstream.LIKE
    return frame


# How each is written, and about how many bytes an event takes.
JSON = {
    "native": (lambda event: event, 170),
    "twitter-v1": (twitter_v1, 3000),
    "twitter-v2": (twitter_v2, 3000),
    "mastodon": (mastodon, 3000),
    "jetstream-v1": (jetstream_v1, 500),
    "jetstream-all": (jetstream_unfiltered, 500),
    "jetstream-v2": (lambda event: jetstream.as_v2(jetstream_v1(event), int(event["id"])), 600),
}


def written(name, folder, megabytes):
    path = folder / f"{name}-{megabytes}"
    if path.exists():
        return path
    write, size = JSON.get(name, JSON["native"])
    events = stream(megabytes * 10**6 // size)
    with path.open("w", newline="", encoding="utf-8") as file:
        if name == "csv":
            table = csv.DictWriter(file, COLUMNS, extrasaction="ignore")
            table.writeheader()
            table.writerows(event | {"items": " ".join(event["items"])} for event in events)
        else:
            file.writelines(orjson.dumps(write(event)).decode() + "\n" for event in events)
    return path


def timed(command):
    best = float("inf")
    for _ in range(2):
        start = time.perf_counter()
        output = subprocess.run(command, check=True, capture_output=True).stdout
        best = min(best, time.perf_counter() - start)
    return best, output


def scored(path):
    seconds, output = timed([*COMMAND, "score", "--json", os.fspath(path)])
    report = orjson.loads(output)
    assert report["viral_users"] and not report["counts"]["refused"], report["counts"]
    return seconds, report["counts"]["read"]


def serve_frames(size, urls, done):
    with jetstream.Jetstream(map(jetstream_v1, stream(size))) as server:
        urls.put((server.url(), len(server.events)))
        done.wait()


def live(size=300_000):
    """From a local server, in another process, through the websocket client into a board."""
    from ripplerank import Board
    from ripplerank_workers.bluesky import follow

    urls, done = multiprocessing.Queue(), multiprocessing.Event()
    server = multiprocessing.Process(target=serve_frames, args=(size, urls, done))
    server.start()
    try:
        board, stop = Board(), threading.Event()
        Board().update(map(jetstream_v1, stream(1000)))  # loads the kernels
        (url, size), read, start = urls.get(), 0, time.perf_counter()
        for batch, _ in follow(url, None, stop):
            board.update([batch])
            board.top()
            if (read := read + len(batch.events)) >= size:
                stop.set()
        print(f"live          {size / (time.perf_counter() - start):>11,.0f} frames/s")
    finally:
        done.set()
        server.join()


def measure(name, folder, megabytes):
    path = written(name, folder, megabytes)
    seconds, events = scored(path)
    if name == "csv":
        other, against = scored(written("native", folder, megabytes))[0], "native JSON Lines"
    else:
        other, against = timed([sys.executable, "-c", PARSE, os.fspath(path)])[0], "orjson"
    print(
        f"{name:<13} {events / seconds:>11,.0f} events/s  {seconds:5.2f} s  "
        f"{other / seconds:.2f} of {against} ({other:.2f} s)",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=[*JSON, "csv", "live"], metavar="CASE")
    parser.add_argument("--megabytes", type=int, default=400, help="the size of each JSON file")
    parser.add_argument("--keep", type=Path, help="keep the files in this folder, and reuse them")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.cases:
            if name == "live":
                live()
            else:
                measure(name, options.keep or Path(scratch), options.megabytes)


if __name__ == "__main__":
    main()
