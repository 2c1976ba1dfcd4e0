"""Real files in outside formats, against a plain second reading of each."""

import csv
import gzip
import json
import re
from contextlib import suppress

import pytest
import yaml

from ripplerank.events.batch import Batch
from ripplerank.events.decode import decode_body, decode_messages
from ripplerank.events.files import read_files
from ripplerank.events.items import items_in
from ripplerank.times import now
from tests.events.samples import events
from tests.streams import DATA, needs_data

pytestmark = needs_data
FORMATS = DATA / "formats"
FILES = sorted(
    path
    for path in FORMATS.glob("*/*")
    if path.name not in ("extract.yml", "jetstream_v2_lexicon.json")
)


def read(name):
    return Batch.join(list(read_files([FORMATS / name])))


def records(path):
    text = path.read_text("utf-8")
    with suppress(ValueError):
        whole = json.loads(text)
        return whole if isinstance(whole, list) else [whole]
    return [json.loads(line) for line in text.splitlines() if line.strip().endswith("}")]


def entity_items(entities):
    tags = ["#" + (tag.get("tag") or tag["text"]) for tag in entities.get("hashtags", [])]
    links = [link.get("expanded_url") or link["url"] for link in entities.get("urls", [])]
    own = ("/i/web/status/", "/photo/1", "/video/1")
    return tags + [
        one for one in links if not ("//twitter.com" in one and any(p in one for p in own))
    ]


def plain_v1(record):
    for tweet in record.get("results", [record]):
        if "user" in tweet:
            post = tweet.get("retweeted_status", tweet)
            whole = post.get("extended_tweet", post)
            found = re.findall(r"#\w+|http\S+", post.get("text", ""))
            yield (
                post is not tweet,
                entity_items(whole["entities"]) if "entities" in whole else found,
            )


def plain_v2(record):
    data = record.get("data", [record] if "author_id" in record else [])
    included = {tweet["id"]: tweet for tweet in record.get("includes", {}).get("tweets", [])}
    for tweet in data if isinstance(data, list) else [data]:
        refs = [one for one in tweet.get("referenced_tweets", []) if one["type"] == "retweeted"]
        post = included.get(refs[0]["id"], refs[0]) if refs else tweet
        yield bool(refs), entity_items(post.get("entities", {}))


def plain_bluesky(record):
    post = record.get("commit", {}).get("record", {})
    if post.get("$type") == "app.bsky.feed.repost":
        yield True, []
    elif post.get("$type") == "app.bsky.feed.post":
        features = [one for facet in post.get("facets", []) for one in facet["features"]]
        items = ["#" + one["tag"] for one in features if "tag" in one]
        items += ["#" + tag for tag in post.get("tags", [])]
        items += [one["uri"] for one in features if "uri" in one]
        yield False, items + re.findall(r'"uri": "(http[^"]+)"', json.dumps(post.get("embed")))


def plain_mastodon(status):
    if status["visibility"] == "public":
        yield (
            bool(status["reblog"]),
            ["#" + tag["name"] for tag in (status["reblog"] or status)["tags"]],
        )


def plain_row(row):
    if "entities_str" in row:
        yield row["text"].startswith("RT @"), entity_items(json.loads(row["entities_str"]))
    elif "is_retweet" in row:
        tags = ["#" + tag for tag in row["hashtags"].split() if tag != "NA"]
        yield row["is_retweet"] == "TRUE", tags + re.findall(r"http\S+", row["urls_expanded_url"])
    else:
        entities = {key: json.loads(row[f"entities.{key}"] or "[]") for key in ("hashtags", "urls")}
        yield bool(row["referenced_tweets.retweeted.id"]), entity_items(entities)


def plain_reading(path):
    if ".csv" in path.suffixes:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
            return [found for row in csv.DictReader(file) for found in plain_row(row)]
    readers = {"twitter_v1": plain_v1, "bluesky": plain_bluesky, "mastodon": plain_mastodon}
    reader = readers.get(path.parent.name, plain_v2)
    return [found for record in records(path) for found in reader(record)]


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_posts_reposts_and_items(path):
    batch = read(path)
    acts = [one for one in events(batch) if one["type"] in ("post", "repost")]
    assert len(batch.events)
    assert [(one["type"] == "repost", set(one.get("items", []))) for one in acts] == [
        (is_repost, set(items)) for is_repost, items in plain_reading(path)
    ]
    cut_short = path.name == "streaming_output_with_error.jsonl"
    assert [refusal.position for refusal in batch.refused] == [8] * cut_short


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_a_request_and_a_message_give_what_the_file_does(path):
    def acts(batch):
        return [one for one in events(batch) if one["type"] != "delete"]

    assert acts(decode_body(path.read_bytes(), now())) == acts(read(path))
    if ".csv" not in path.suffixes:
        assert acts(decode_messages([path.read_bytes()], [0], [now()])) == acts(read(path))


def test_an_export_gives_the_events_of_its_source():
    # This version of the export has no column for the retweeted account's handle.
    assert events(read("csv/twarc.csv")) == events(read("csv/twarc_source.jsonl"), "author_name")


def test_an_export_with_its_headers_in_capitals():
    header, _, rows = (FORMATS / "csv/twarc.csv").read_bytes().partition(b"\n")
    assert events(decode_body(header.upper() + b"\n" + rows, now())) == events(
        read("csv/twarc.csv")
    )


def test_flattened_tweets_give_the_events_of_their_page():
    assert events(read("twitter_v2/flat.jsonl")) == events(read("twitter_v2/noflat.jsonl"))


def test_retweets_take_their_hashtags_from_the_original():
    [page] = records(FORMATS / "twitter_v2/brexit.jsonl")
    gained = [
        sum(item[0] == "#" for item in event["items"]) > len(tweet["entities"].get("hashtags", []))
        for event, tweet in zip(events(read("twitter_v2/brexit.jsonl")), page["data"], strict=True)
        if event["type"] == "repost"
    ]
    assert (sum(gained), len(gained)) == (50, 67)


def test_hashtags_in_text_conform():
    suite = yaml.safe_load((FORMATS / "hashtags/extract.yml").read_text("utf-8"))["tests"]
    cases = [case for name in suite if name.startswith("hashtags") for case in suite[name]]
    assert len(cases) > 50
    for case in cases:
        expected = [one if isinstance(one, str) else one["hashtag"] for one in case["expected"]]
        found = [item[1:] for item in items_in(case["text"]) if item[0] in "#＃"]
        assert found == expected, case["description"]
