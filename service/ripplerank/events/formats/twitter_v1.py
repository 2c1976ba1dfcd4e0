"""Twitter's API v1.1: tweets, pages of search results, and the notices of its streams."""

import msgspec

from ripplerank.events.formats import Format, Part, Record, Row, UnusableError, notice
from ripplerank.events.formats.tweets import Entities, fields_of, items_of


class _Known(Part):
    """A user, or the tweet in a notice."""

    id: int | float | str = ""
    id_str: str | None = None
    screen_name: str | None = None
    timestamp_ms: int | str | None = None


class _Delete(Part):
    status: _Known | None = None
    timestamp_ms: int | str | None = None


class _Extended(Part):
    full_text: str | None = None
    entities: Entities | None = None


class _Tweet(Record):
    id: int | float | str = ""
    id_str: str | None = None
    created_at: str | None = None
    user: _Known | None = None
    text: str | None = None
    full_text: str | None = None
    lang: str | None = None
    entities: Entities | None = None
    extended_tweet: _Extended | None = None
    retweeted_status: _Tweet | None = None


class _Message(_Tweet):
    delete: _Delete | None = None
    user_delete: _Known | None = None
    statuses: list[_Tweet] | None = None
    results: list[_Tweet] | None = None


def _key(known: _Known | _Tweet) -> str:
    """JavaScript rounds `id`, and one with a point or an exponent has surely lost digits."""
    return known.id_str or ("" if isinstance(known.id, float) else str(known.id))


def _events(message: _Message) -> Row | list[Row] | None:
    if message.user and message.created_at:
        return _row(message)
    if delete := message.delete:
        time = str(delete.timestamp_ms or "") or None
        return notice("delete", time, _key(delete.status)) if delete.status else None
    if user := message.user_delete:
        return notice("erase", str(user.timestamp_ms or "") or None, user=_key(user))
    if message.statuses is None and message.results is None:
        raise UnusableError("a Twitter v1.1 tweet needs 'user' and 'created_at'")
    return [_row(tweet) for tweet in message.statuses or message.results or ()]


def _row(tweet: _Tweet) -> Row:
    original = tweet.retweeted_status
    post = original or tweet
    whole = post.extended_tweet or post
    text = whole.full_text or post.text or ""
    user, author = tweet.user, original.user if original else None
    return (
        "repost" if original else "post",
        _key(tweet),
        tweet.created_at,
        user and _key(user),
        user and user.screen_name,
        author and _key(author),
        author and author.screen_name,
        original and _key(original),
        items_of(whole.entities, text),
        text,
        post.lang or tweet.lang,
    )


FORMAT = Format(msgspec.json.Decoder(_Message).decode, _events, fields_of)
