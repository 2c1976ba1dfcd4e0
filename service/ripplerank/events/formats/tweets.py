"""What every form of Twitter's data shares: how a tweet's items and text are told."""

import re
from collections.abc import Sequence
from typing import Any

import pyarrow.compute as pc

from ripplerank.arrays import Column
from ripplerank.events import formats
from ripplerank.events.dates import twitter_times
from ripplerank.events.formats import Part
from ripplerank.events.items import items_in
from ripplerank.events.native import Fields

# A tweet's own pictures, and the link to the rest of a shortened tweet, are not links it shares.
_ITS_OWN = re.compile(r"https?://(twitter|x)\.com/(i/web/status/|\w+/status/\d+/(photo|video)/)")


class Hashtag(Part):
    text: str = ""  # in v1.1
    tag: str = ""  # in v2


class Link(Part):
    url: str | None = None
    expanded_url: str | None = None


class Entities(Part):
    hashtags: list[Hashtag] | None = None
    urls: list[Link] | None = None


def items_of(entities: Entities | None, text: str) -> list[str]:
    if entities is None:
        return items_in(text) if "#" in text or "＃" in text or "://" in text else []
    items = []
    for hashtag in entities.hashtags or ():
        if (tag := hashtag.tag or hashtag.text) and not text.endswith(f"#{tag}…"):
            items.append(f"#{tag}")
    for link in entities.urls or ():
        if (address := link.expanded_url or link.url) and not _ITS_OWN.match(address):
            items.append(address)
    return items


def unescaped(texts: Column) -> Column:
    if b"&" in bytes(texts.buffers()[2] or b""):
        for entity, character in (("&lt;", "<"), ("&gt;", ">"), ("&amp;", "&")):
            texts = pc.replace_substring(texts, entity, character)
    return texts


def fields_of(cells: Sequence[Any]) -> Fields:
    fields = formats.fields_of(cells)
    return fields | {"time": twitter_times(fields["time"]), "text": unescaped(fields["text"])}
