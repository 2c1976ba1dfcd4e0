"""Mastodon: statuses as its API gives them, and the messages of its streaming websocket."""

import html
import re

import msgspec

from ripplerank.events.formats import Format, Part, Record, Row, UnusableError, fields_of, notice

_ANCHOR = re.compile(r"<a [^<>]*>")
_ADDRESS = re.compile(r'href="(https?://[^"]*)"')
_NO_LINK = re.compile(r'(?:class|rel)="[^"]*\b(?:mention|hashtag|tag)\b')
_MARKUP = re.compile(r"<[^<>]*>")
_BREAK = re.compile(r"<br ?/?>|</p><p>")


class _Account(Part):
    id: str | int = ""
    acct: str | None = None


class _Tag(Part):
    name: str


class _Status(Record):
    id: str | int = ""
    created_at: str | None = None
    account: _Account | None = None
    visibility: str | None = None
    language: str | None = None
    content: str | None = None
    tags: list[_Tag] | None = None
    reblog: _Status | None = None


class _Message(_Status):
    event: str | None = None
    payload: str | int | _Status | None = None


_decode_status = msgspec.json.Decoder(_Status).decode


def _events(message: _Message) -> Row | None:
    if message.event is None or (payload := message.payload) is None:
        return _row(message)
    if message.event == "delete" and not isinstance(payload, _Status):
        return notice("delete", None, str(payload))
    if message.event != "update":
        return None
    return _row(payload if isinstance(payload, _Status) else _decode_status(str(payload)))


def _row(status: _Status) -> Row | None:
    if not (status.account and status.visibility):
        raise UnusableError("a Mastodon status needs 'account' and 'visibility'")
    original = status.reblog
    post = original or status
    if status.visibility != "public" or post.visibility != "public":
        return None
    content = post.content or ""
    items = [f"#{tag.name}" for tag in post.tags or ()]
    for anchor in _ANCHOR.findall(content):
        if not _NO_LINK.search(anchor) and (address := _ADDRESS.search(anchor)):
            items.append(address[1].replace("&amp;", "&"))
    author = original.account if original else None
    return (
        "repost" if original else "post",
        str(status.id),
        status.created_at,
        str(status.account.id),
        status.account.acct,
        author and str(author.id),
        author and author.acct,
        original and str(original.id),
        items,
        _plain(content),
        post.language,
    )


def _plain(content: str) -> str:
    try:
        return html.unescape(_MARKUP.sub("", _BREAK.sub("\n", content)))
    except ValueError:
        raise UnusableError("the content has a character reference that is too long") from None


FORMAT = Format(msgspec.json.Decoder(_Message).decode, _events, fields_of)
