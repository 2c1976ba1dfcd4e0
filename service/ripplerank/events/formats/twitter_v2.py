"""X's API v2: pages, stream messages, tweets as twarc flattens them, and compliance records."""

from collections.abc import Mapping

import msgspec

from ripplerank.events.formats import Format, Part, Record, Row, UnusableError, notice
from ripplerank.events.formats.tweets import Entities, fields_of, items_of


class _User(Part):
    id: str | int = ""
    username: str | None = None


class _Mention(_User):
    start: int | None = None


class _Entities(Entities):
    mentions: list[_Mention] | None = None


class _Note(Part):
    text: str | None = None
    entities: _Entities | None = None


class _Notice(Part):
    tweet: _User | None = None
    user: _User | None = None
    event_at: str | None = None


class _Tweet(Record):
    id: str | int = ""
    created_at: str | None = None
    author_id: str | int | None = None
    author: _User | None = None
    text: str | None = None
    lang: str | None = None
    entities: _Entities | None = None
    note_tweet: _Note | None = None
    referenced_tweets: list[_Tweet] | None = None  # whole tweets, once flattened
    delete: _Notice | None = None
    user_delete: _Notice | None = None


class _Listed(_Tweet, kw_only=True):
    id: str | int  # required, so that a page of empty objects fails at its first


class _Includes(Part):
    tweets: list[_Listed] | None = None
    users: list[_User] | None = None


class _Message(_Tweet):
    data: list[_Listed] | _Tweet | None = None
    includes: _Includes | None = None
    action: str | None = None
    reason: str | None = None
    redacted_at: str | None = None


def _events(message: _Message) -> Row | list[Row] | None:
    if (data := message.data) is None:
        if message.author_id:
            return _row(message, {}, {})
        if not (message.action and message.id):
            raise UnusableError("an X v2 tweet needs 'author_id' and 'created_at': ask for them")
        gone = message.action == "delete" and message.reason != "scrub_geo"
        return notice("delete", message.redacted_at, str(message.id)) if gone else None
    includes = message.includes or _Includes()
    tweets = {tweet.id: tweet for tweet in includes.tweets or ()}
    handles = {user.id: user.username for user in includes.users or ()}
    if isinstance(data, list):
        return [_row(tweet, tweets, handles) for tweet in data]
    if data.delete and data.delete.tweet:
        return notice("delete", data.delete.event_at, str(data.delete.tweet.id))
    if data.user_delete and data.user_delete.user:
        return notice("erase", data.user_delete.event_at, user=str(data.user_delete.user.id))
    return _row(data, tweets, handles) if data.id or data.text else None


def _row(
    tweet: _Tweet, tweets: Mapping[str | int, _Tweet], handles: Mapping[str | int, str | None]
) -> Row:
    post, of = tweet, None
    author: str | int | None = None
    author_name = None
    for reference in tweet.referenced_tweets or ():
        if reference.type == "retweeted":
            original, of = tweets.get(reference.id, reference), str(reference.id)
            post = tweet if original.text is None else original
            author = original.author_id
            author_name = original.author.username if original.author else handles.get(author or "")
            if not author_name and tweet.entities:
                for mention in tweet.entities.mentions or ():
                    if mention.start == len("RT "):
                        author, author_name = author or mention.id, mention.username
    whole = post.note_tweet or post
    text = whole.text or ""
    # Without its original, a retweet that is cut short waits for the engine to find the post.
    waits = of and post is tweet and text.endswith("…")
    user = tweet.author_id or ""
    return (
        "repost" if of else "post",
        str(tweet.id),
        tweet.created_at,
        str(user),
        tweet.author.username if tweet.author else handles.get(user),
        str(author or ""),
        author_name,
        of,
        None if waits else items_of(whole.entities, text),
        None if waits else text,
        post.lang or tweet.lang,
    )


FORMAT = Format(msgspec.json.Decoder(_Message).decode, _events, fields_of)
