"""What a user may say about how to read an input. Nearly always it is recognised unaided."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from ripplerank.errors import InputError

JSON_FORMATS = ("native", "twitter-v1", "twitter-v2", "jetstream", "mastodon")
TABLE_FORMATS = ("csv", "twarc-csv", "tags", "rtweet", "twitter-r")
FORMATS = JSON_FORMATS + TABLE_FORMATS
DATE_ORDERS = ("dmy", "mdy", "ymd")
COLUMNS = (
    *("type", "id", "time", "user", "author", "of", "target", "items", "hashtags", "links"),
    *("text", "lang", "user_name", "author_name"),
)


@dataclass(frozen=True)
class Reading:
    format: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)  # the header that holds each field
    date_order: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        choices = [("format", self.format, FORMATS), ("date order", self.date_order, DATE_ORDERS)]
        choices += [("field", name, COLUMNS) for name in self.columns]
        for what, value, known in choices:
            if value is not None and value not in known:
                raise InputError(f"{what} {value!r} is not one of {', '.join(known)}")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError, ValueError:
            raise InputError(f"there is no text encoding called {self.encoding!r}") from None


UNAIDED = Reading()


def parse_columns(pairs: Iterable[str]) -> dict[str, str]:
    """
    >>> parse_columns(["User=Screen name"])
    {'user': 'Screen name'}
    """
    columns = {}
    for pair in pairs:
        name, _, header = pair.partition("=")
        if not header:
            raise InputError(f"a column is given as FIELD=HEADER, such as user=Name, not {pair!r}")
        columns[name.strip().lower()] = header
    return columns
