"""Small records in each format, and a way to compare what is read from them."""

import json

from ripplerank.events.write import native_lines
from tests import jetstream
from tests.streams import START, repost

ISO = "2020-09-13T12:26:40Z"
MICROS = START * 10**6


def events(batch, *left_out):
    found = map(json.loads, native_lines(batch.events))
    return [{key: one[key] for key in one if key not in left_out} for one in found]


def tweet_v1(id, user, text="", tags=(), **more):
    user = {"id": 1, "id_str": f"{user}-id", "screen_name": user}
    entities = {"hashtags": [{"text": tag} for tag in tags], "urls": []}
    created = "Sun Sep 13 12:26:40 +0000 2020"
    return {
        "created_at": created,
        "id_str": id,
        "user": user,
        "text": text,
        "entities": entities,
    } | more


def tweet_v2(id, user, text="", tags=(), of=None, **more):
    tweet = {"id": id, "created_at": ISO, "author_id": f"{user}-id", "text": text}
    tweet |= {"referenced_tweets": [{"type": "retweeted", "id": of}]} if of else {}
    return tweet | {"entities": {"hashtags": [{"tag": tag} for tag in tags]}} | more


def status(id, user, content="", tags=(), visibility="public", **more):
    account, tags = {"id": f"{user}-id", "acct": user}, [{"name": tag} for tag in tags]
    found = {"id": id, "created_at": ISO, "account": account, "visibility": visibility}
    return found | {"content": content, "tags": tags} | more


RECORDS = [
    repost(1, "bo", text='a "quote", a } and a \\'),
    tweet_v1("2", "bo", retweeted_status=tweet_v1("20", "ann", "é #art", ["art"])),
    {
        "data": [tweet_v2("3", "bo", of="30"), tweet_v2("4", "cy")],
        "includes": {"tweets": [tweet_v2("30", "ann", "#art", ["art"])]},
    },
    jetstream.post("ann", 5, MICROS),
    jetstream.as_v2(jetstream.repost("bo", 6, MICROS, jetstream.uri("ann", 5)), 1),
    status("7", "bo", reblog=status("70", "ann", "<p>#art</p>", ["art"])),
    {"delete": {"status": {"id": 8}, "timestamp_ms": str(START * 1000)}},
]
TABLE = [
    ["type", "id", "time", "user", "author", "of", "items", "text"],
    [
        "post",
        "801496000000000001",
        "2016-11-02T18:40:00Z",
        "Zoë",
        "",
        "",
        "",
        'say "hi";\nto #café',
    ],
    [
        "repost",
        "801496000000000002",
        "2016-11-23T08:05:00Z",
        "NA",
        "",
        "801496000000000001",
        "",
        "",
    ],
    ["repost", "801496000000000003", "2016-11-23T18:41:00Z", "bo", "Zoë", "", "#a #b", "so, so"],
]
