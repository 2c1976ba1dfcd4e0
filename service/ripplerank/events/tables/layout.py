"""Which column holds what, in our own tables and in those that other tools write."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ripplerank.errors import InputError
from ripplerank.events.reading import COLUMNS, TABLE_FORMATS, Reading

# For each tool: the headers that give it away, and the header (or a|choice) that holds each role.
_TOOLS = {
    "twarc-csv": (
        "id author_id created_at",
        """
        id=id time=created_at user=author_id user_name=author.username text=text lang=lang
        of=referenced_tweets.retweeted.id author=retweeted_user_id author_name=retweeted_username
        tag_entities=entities.hashtags link_entities=entities.urls
        """,
    ),
    "tags": (
        "id_str from_user text",
        """
        id=id_str time=created_at|time user=from_user_id_str user_name=from_user text=text
        entities=entities_str address=status_url lang=iso_language_code
        """,
    ),
    "rtweet": (
        "status_id screen_name created_at",
        """
        id=status_id time=created_at user=user_id user_name=screen_name text=text lang=lang
        flag=is_retweet of=retweet_status_id author=retweet_user_id author_name=retweet_screen_name
        hashtags=hashtags links=urls_expanded_url address=status_url
        """,
    ),
    "twitter-r": (
        "screenName created text",
        "id=id time=created user_name=screenName text=text flag=isRetweet",
    ),
    "csv": ("time user", " ".join(f"{name}={name}" for name in COLUMNS)),
}


@dataclass(frozen=True)
class Layout:
    format: str
    places: dict[str, int]  # the column of each role
    date_order: str | None
    by_handle: bool = False  # users are keyed by their handles in lower case

    @property
    def is_tweets(self) -> bool:
        return self.format != "csv"


def _plain(header: str) -> str:
    return re.sub(r"[\W_]", "", header.casefold())


def layout_of(header: Sequence[str], reading: Reading) -> Layout:
    places: dict[str, list[int]] = {}
    for place, name in enumerate(header):
        places.setdefault(_plain(name), []).append(place)

    shown = ", ".join(name[:30] for name in header[:12]) + (", ..." if len(header) > 12 else "")
    for name in reading.columns.values():
        if _plain(name) not in places:
            raise InputError(f"there is no column called {name!r}, only: {shown}")
    format = reading.format if reading.format in TABLE_FORMATS else None
    format = format or next(
        (
            name
            for name in ("csv", *_TOOLS)
            if all(_plain(sign) in places for sign in _TOOLS[name][0].split())
        ),
        "csv",
    )

    def place_of(name: str) -> int:
        found = places[_plain(name)]
        if len(found) > 1:
            found = [place for place in found if header[place].strip() == name] or found
        # In an export such twins say the same, as author_id and author.id do.
        if len(found) > 1 and format == "csv":
            raise InputError(f"more than one column is called {name!r}")
        return found[0]

    roles = {role: place_of(name) for role, name in reading.columns.items()}
    taken = set(roles.values())
    for entry in _TOOLS[format][1].split():
        role, _, choices = entry.partition("=")
        name = next((one for one in choices.split("|") if _plain(one) in places), "")
        if name and role not in roles and place_of(name) not in taken:
            roles[role] = place_of(name)
    missing = [] if "time" in roles else ["time"]
    missing += [] if roles.keys() & {"user", "user_name"} else ["user"]
    if missing:
        hint = " ".join(f"--column {role}=HEADER" for role in missing)
        raise InputError(
            f"no column gives the {' or the '.join(missing)}: use {hint}; found: {shown}"
        )
    return Layout(format, roles, reading.date_order)
