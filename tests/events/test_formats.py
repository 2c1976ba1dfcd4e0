import json
from random import Random

import pytest

import ripplerank
from ripplerank.events.decode import decode_messages
from tests import jetstream
from tests.events.samples import ISO, MICROS, RECORDS, events, status, tweet_v1, tweet_v2
from tests.streams import jsonl

BO_REPOSTS_ANN = {"type": "repost", "user": "bo-id", "author": "ann-id", "of": "1", "time": ISO}


def test_a_retweet_takes_all_from_the_whole_original_which_is_no_event(read):
    links = [{"expanded_url": "https://example.org"}, {"url": "https://x.com/ann/status/1/photo/1"}]
    whole = {"full_text": "a &amp; b", "entities": {"hashtags": [{"text": "art"}], "urls": links}}
    original = tweet_v1("1", "ann", "a…", extended_tweet=whole)
    assert events(read(jsonl([tweet_v1("2", "bo", "RT", retweeted_status=original)]))) == [
        BO_REPOSTS_ANN
        | {"id": "2", "items": ["#art", "https://example.org"], "text": "a & b"}
        | {"user_name": "bo", "author_name": "ann"}
    ]


def test_a_quote_is_a_post(read):
    quotes = [
        tweet_v1("2", "bo", quoted_status=tweet_v1("1", "ann", tags=["art"])),
        tweet_v2("2", "bo", referenced_tweets=[{"type": "quoted", "id": "1"}]),
    ]
    assert [(one["type"], one["items"]) for one in events(read(jsonl(quotes)))] == [
        ("post", [])
    ] * 2


def test_a_cut_retweet_without_its_original_waits_for_the_post():
    retweet = {"data": tweet_v2("2", "bo", "RT @ann: #a…", ["a"], of="1")}
    board = ripplerank.Board()
    board.update(retweet)
    assert board.top().counts.unresolved == 1
    board.update({"data": tweet_v2("1", "ann", "#art", ["art"])})
    assert [row["id"] for row in board.top(model="t-count").viral_items] == ["#art"]


def test_half_an_emoji_does_not_cost_the_tweet(read):
    [event] = events(read(jsonl([tweet_v1("1", "ann", "\U0001f600 \\ud83d \ud83d")])))
    assert event["text"] == "\U0001f600 \\ud83d \ufffd"


def account(**state):
    return jetstream.about("ann", MICROS, "account", active=False, **state)


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        ({"delete": {"status": {"id": 2**53 + 1}}}, ("delete", str(2**53 + 1))),
        ({"user_delete": {"id": 7, "timestamp_ms": "1600000000000"}}, ("erase", "7")),
        ({"id": "1", "action": "delete", "reason": "deleted"}, ("delete", "1")),
        ({"data": {"delete": {"tweet": {"id": "1"}, "event_at": ISO}}}, ("delete", "1")),
        ({"data": {"user_delete": {"user": {"id": "7"}, "event_at": ISO}}}, ("erase", "7")),
        ({"event": "delete", "payload": "1"}, ("delete", "1")),
        ({"event": "update", "payload": json.dumps(status("1", "ann"))}, ("post", "1")),
        (
            jetstream.commit("ann", 1, MICROS, jetstream.REPOST, operation="delete"),
            ("delete", jetstream.uri("ann", 1, jetstream.REPOST)),
        ),
        (account(status="deleted"), ("erase", "did:plc:ann")),
        (jetstream.as_v2(account(status="deleted"), 1), ("erase", "did:plc:ann")),
        (account(status="deactivated"), None),
        (account(status="takendown"), None),
        (account(), None),
        (jetstream.about("ann", MICROS, "identity", handle="handle.invalid"), None),
        (jetstream.commit("ann", 1, MICROS, "org.example.other", {"text": [1]}), None),
        ({"data": {"user_suspend": {"user": {"id": "7"}}}}, None),
        ({"id": "1", "action": "delete", "reason": "scrub_geo"}, None),
        ({"limit": {"track": 5}}, None),
        ({"meta": {"result_count": 0}}, None),
        (status("1", "ann", visibility="unlisted"), None),
        (status("2", "bo", reblog=status("1", "ann", visibility="private")), None),
    ],
)
def test_notices(read, record, expected):
    batch = read(jsonl([record]))
    found = [(one["type"], one.get("id") or one["user"]) for one in events(batch)]
    assert (found, batch.ignored, batch.refused) == (
        ([expected], [], []) if expected else ([], [1], [])
    )


@pytest.mark.parametrize(
    ("claimed", "expected"),
    [
        ("2020-09-13T12:00:00.000Z", "2020-09-13T12:00:00Z"),
        ("2999-01-01T00:00:00Z", ISO),
        ("soon", ISO),
    ],
)
def test_a_bluesky_client_cannot_date_a_post_after_the_relay_saw_it(read, claimed, expected):
    post = jetstream.post("ann", 1, MICROS, createdAt=claimed)
    assert [one["time"] for one in events(read(jsonl([post, jetstream.as_v2(post, 1)])))] == [
        expected
    ] * 2


def test_mastodon_links_are_the_anchors_that_are_no_mention_or_hashtag(read):
    content = (
        '<p><a href="https://example.org/@bo" class="u-url mention">@bo</a> &lt;3<br>'
        '<a href="https://example.org/?a=1&amp;b=2" rel="nofollow">link</a></p>'
    )
    [event] = events(read(jsonl([status("1", "ann", content, ["art"])])))
    assert (event["items"], event["text"]) == (
        ["#art", "https://example.org/?a=1&b=2"],
        "@bo <3\nlink",
    )


@pytest.mark.parametrize("seed", range(10))
def test_a_message_is_read_the_same_whatever_its_neighbours(seed):
    pool = [*RECORDS, {"limit": {}}, {"hello": 1}, jetstream.commit("a", 1, MICROS, jetstream.POST)]
    values = [json.dumps(record).encode() for record in Random(seed).choices(pool, k=30)]
    together = decode_messages(values, range(100, 130), [MICROS] * 30)
    alone = [decode_messages([value], [at], [MICROS]) for at, value in enumerate(values, 100)]
    assert together == together.join(alone)
    assert all(one.content == values[one.position - 100] for one in together.refused)


def test_a_named_format_overrides(read):
    tweet = jsonl([tweet_v1("1", "ann", type="tweet")])
    assert read(tweet).refused
    assert [one["user"] for one in events(read(tweet, format="twitter-v1"))] == ["ann-id"]
