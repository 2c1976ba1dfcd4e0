"""Bluesky's Jetstream, v1 and v2. Posts and reposts are known by their at:// addresses."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from ripplerank.arrays import Array, numbers
from ripplerank.errors import InputError
from ripplerank.events.formats import (
    ROW,
    Format,
    Part,
    Record,
    Row,
    UnusableError,
    fields_of,
    notice,
)
from ripplerank.events.native import Fields
from ripplerank.times import FOREVER, parse_time

POST, REPOST = "app.bsky.feed.post", "app.bsky.feed.repost"

# Rows here have one more cell: the time that the client claims.
_ROW = [*(None if name == "time" else name for name in ROW), None]


class _Feature(Part):
    tag: str | None = None
    uri: str | None = None


class _Facet(Part):
    features: list[_Feature] | None = None


class _Embed(Part):
    external: _Feature | None = None
    media: _Embed | None = None


class _Content(Part, rename="camel"):
    created_at: str | None = None
    subject: _Feature | None = None
    text: str | None = None
    langs: list[str] | None = None
    facets: list[_Facet] | None = None
    tags: list[str] | None = None
    embed: _Embed | None = None


class _Identity(Part):
    handle: str | None = None


class _Account(Part):
    active: bool = True
    status: str | None = None


class Frame(Record):
    """A v1 message, its commit, a v2 envelope or its payload: they share their fields' names."""

    did: str | None = None
    time_us: int | None = None
    kind: str | None = None
    commit: Frame | None = None
    operation: str | None = None
    collection: str | None = None
    rkey: str | None = None
    record: msgspec.Raw = msgspec.Raw()  # any shape at all, in other collections
    identity: _Identity | None = None
    account: _Account | None = None
    form: str | None = msgspec.field(default=None, name="$type")
    payload: Frame | None = None
    seq: int | None = None
    time: str | None = None


decode_frame = msgspec.json.Decoder(Frame).decode
_decode_content = msgspec.json.Decoder(_Content).decode


def _events(frame: Frame) -> Row | None:
    if not (frame.form or (frame.did and frame.kind)):
        raise UnusableError("a Jetstream message needs 'did' and 'kind', or '$type'")
    frame = frame.payload or frame
    commit = frame.commit or frame
    collection = commit.collection
    if collection != POST and collection != REPOST:
        return None if collection else _account_event(frame)
    did, seen = frame.did, frame.time_us or frame.time
    if not (did and commit.rkey):
        raise UnusableError("a commit needs 'did' and 'rkey'")
    uri = f"at://{did}/{collection}/{commit.rkey}"
    if commit.operation != "create":
        return (*notice("delete", seen, uri), None) if commit.operation == "delete" else None
    if not commit.record:
        raise UnusableError(f"a create in {collection} has no record")
    try:
        record = _decode_content(commit.record)
    except msgspec.ValidationError as error:
        raise UnusableError(f"the record cannot be read: {error}") from None
    made = record.created_at
    if collection == POST:
        lang = record.langs[0] if record.langs else None
        items, text = _items(record), record.text
        return ("post", uri, seen, did, None, None, None, None, items, text, lang, made)
    of = (record.subject and record.subject.uri) or ""
    parts = of.split("/", 4)
    if len(parts) < 5 or parts[0] != "at:":
        raise UnusableError("a repost's record needs the at:// address of its post in subject.uri")
    if parts[3] != POST:
        return None
    return ("repost", uri, seen, did, None, parts[2], None, of, None, None, None, made)


def _account_event(frame: Frame) -> Row | None:
    time = frame.time_us or frame.time
    if frame.identity and frame.identity.handle not in (None, "", "handle.invalid"):
        return (*notice("name", time, user=frame.did, name=frame.identity.handle), None)
    # An account that is deactivated, suspended or taken down may come back.
    if frame.account and not frame.account.active and frame.account.status == "deleted":
        return (*notice("erase", time, user=frame.did), None)
    if frame.kind == "commit" or (frame.form or "").endswith("#commit"):
        raise UnusableError("a commit needs 'collection'")
    return None


def _items(record: _Content) -> list[str]:
    items = []
    for facet in record.facets or ():
        for feature in facet.features or ():
            if feature.tag:
                items.append(f"#{feature.tag.removeprefix('#')}")
            elif feature.uri:
                items.append(feature.uri)
    for tag in record.tags or ():
        if tag and (tag := f"#{tag.removeprefix('#')}") not in items[:100]:
            items.append(tag)
    card = record.embed and (record.embed.media or record.embed).external
    if card and card.uri and card.uri not in items:
        items.append(card.uri)
    return items


def _fields(cells: Sequence[Any]) -> Fields:
    """An event's time is the earlier of when the relay saw it and when its client claims it."""
    width = len(_ROW)
    seen, claimed = cells[ROW.index("time") :: width], cells[width - 1 :: width]
    time = np.minimum(_microseconds(seen), _microseconds(claimed))
    return fields_of(cells, _ROW) | {
        "time": pa.array(time, pa.timestamp("us"), mask=time >= FOREVER)
    }


def _microseconds(values: Sequence[int | str | None]) -> Array:
    """A time that is missing or cannot be read is for ever away, so that the other one stands."""
    with suppress(pa.ArrowException, OverflowError):
        if any(type(value) is int for value in values[:1]):
            return numbers(pa.array(values, pa.int64()).fill_null(FOREVER))
        column = pa.array(values, pa.string()).cast(pa.timestamp("us", "UTC"))
        return numbers(column.cast(pa.int64()).fill_null(FOREVER))
    return np.array([_one_time(value) for value in values], np.int64)


def _one_time(value: int | str | None) -> int:
    if isinstance(value, int):
        return max(-1, min(value, FOREVER))
    try:
        return parse_time(datetime.fromisoformat(value or ""))
    except ValueError, InputError:
        return FOREVER


FORMAT = Format(decode_frame, _events, _fields)
