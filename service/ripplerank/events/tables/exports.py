"""The habits of the tools that export tweets as tables."""

import re
from contextlib import suppress

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from ripplerank.arrays import Column
from ripplerank.events.formats import Part
from ripplerank.events.formats.tweets import Entities, Hashtag, Link, items_of, unescaped
from ripplerank.events.native import Fields
from ripplerank.events.tables.cells import ITEMS, each, listed_texts, matches

_R_ESCAPE = re.compile(r"<U\+(?!D[89A-F]..>)([0-9A-F]{4}|000[01][0-9A-F]{4})>")
_UNREADABLE = (msgspec.DecodeError, RecursionError)


class _Mention(Part):
    screen_name: str = ""
    id_str: str | None = None


class _Entities(Entities):
    user_mentions: list[_Mention] | None = None


_decode_entities = msgspec.json.Decoder(_Entities).decode
_decode_hashtags = msgspec.json.Decoder(list[Hashtag]).decode
_decode_links = msgspec.json.Decoder(list[Link]).decode


def retweeted_handles(texts: Column) -> Column:
    return pc.struct_field(pc.extract_regex(texts, r"^\s*RT @(?P<name>\w+)(?:[:\s]|$)"), 0)


def undress(cells: Fields, format: str) -> None:
    """Undo, in place, what the tool did to ids and texts."""
    if format == "rtweet":
        for role in cells.keys() & {"id", "user", "author", "of"}:
            cells[role] = pc.utf8_ltrim(cells[role], "x")
    if (text := cells.get("text")) is None:
        return
    if format == "twarc-csv":
        text = pc.replace_substring(text, "\\n", "\n")
    elif matches(text, r"<U\+").any():
        text = each(text, lambda one: _R_ESCAPE.sub(_character, one), pa.string())
    cells["text"] = unescaped(text)


def _character(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16))


def tags_entities(cells: Fields, handles: Column) -> tuple[Column, Column]:
    """The items, and the id of the retweeted author, from the entities that TAGS keeps as JSON."""
    items: list[list[str] | None] = []
    authors: list[str | None] = []
    rows = (column.to_pylist() for column in (cells["entities"], cells["text"], handles))
    for cell, text, handle in zip(*rows, strict=True):
        try:
            entities = _decode_entities(cell or "")
        except _UNREADABLE:
            items.append(None)
            authors.append(None)
            continue
        items.append(items_of(entities, text or ""))
        mentions = (handle and entities.user_mentions) or ()
        named = (one.id_str for one in mentions if one.screen_name.lower() == handle.lower())
        authors.append(next(named, None))
    return pa.array(items, ITEMS), pa.array(authors, pa.string())


def twarc_items(cells: Fields, nothing: Column) -> Column:
    roles = ("tag_entities", "link_entities", "text")
    columns: list[Column] = [cells.get(role, nothing) for role in roles]
    rows = zip(*(column.to_pylist() for column in columns), strict=True)
    return pa.array(
        [items_of(_twarc_entities(tags, links), text or "") for tags, links, text in rows], ITEMS
    )


def _twarc_entities(tags: str | None, links: str | None) -> Entities | None:
    """Early versions write the API's objects, and later ones plain lists."""
    if not (tags or links):
        return None
    with suppress(*_UNREADABLE):
        return Entities(_decode_hashtags(tags or "[]"), _decode_links(links or "[]"))
    words, addresses = listed_texts(tags or "[]"), listed_texts(links or "[]")
    if words is None or addresses is None:
        return None
    return Entities([Hashtag(word.lstrip("#")) for word in words], list(map(Link, addresses)))


def rtweet_items(items: Column) -> Column:
    """Its columns are the whole truth, and NA stands in a list for an entity that it lacks."""
    rows = (row or () for row in items.to_pylist())
    return pa.array([[one for one in row if one != "NA"] for row in rows], ITEMS)
