"""Small tables that say what events do not: users' labels and profiles, and posts' sentiments."""

import csv
import io
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ripplerank.arrays import Array
from ripplerank.errors import InputError
from ripplerank.events.streams import as_utf8
from ripplerank.events.text import HEAD_LINES
from ripplerank.models.stream import Roster

MAX_LABELS = 100

_SEPARATORS = ",\t;|"


class Entry(NamedTuple):
    line: int
    key: str
    value: str


class Labels(NamedTuple):
    names: list[str]
    of_user: Array  # an index into `names`, or -1
    unmatched: int = 0  # rows that name no user of the stream


def read_labels(path: str, users: Roster) -> Labels:
    """From the columns `user` and `label`. `Left`, `left` and `left.` are one label."""
    entries = read_entries(path, "user", "label")
    found = find_users(path, entries, users)
    given: dict[int, Entry] = {}
    spellings: dict[str, str] = {}
    for entry, user in zip(entries, found.tolist(), strict=True):
        if user < 0:
            continue
        spellings.setdefault(_folded(entry), entry.value)
        if _folded(first := given.setdefault(user, entry)) != _folded(entry):
            raise InputError(
                f"{path}, line {entry.line}: {entry.key} is labelled {entry.value!r} here, "
                f"and {first.value!r} on line {first.line}"
            )
    if len(spellings) > MAX_LABELS:
        raise InputError(f"{path} has {len(spellings):,} labels, and the limit is {MAX_LABELS}")
    keys = sorted(spellings)
    of_user = np.full(len(users), -1)
    of_user[list(given)] = [keys.index(_folded(entry)) for entry in given.values()]
    return Labels([spellings[key] for key in keys], of_user, int((found < 0).sum()))


def _folded(entry: Entry) -> str:
    return unicodedata.normalize("NFKC", entry.value).casefold().rstrip(".\0")


def find_users(path: str, entries: list[Entry], users: Roster) -> Array:
    """The user that each row names, by id or else by handle; -1 for one who is not here."""
    by_id = users.find([entry.key for entry in entries])
    by_handle = users.by_handle.find([one.key.lower().lstrip("@") for one in entries])
    return some_found(path, entries, np.where(by_id >= 0, by_id, by_handle), "user")


def some_found(path: str, entries: list[Entry], found: Array, what: str) -> Array:
    if (found < 0).all():
        line, key, _ = entries[0]
        raise InputError(f"{path} names no {what} of these events: line {line} has {key!r}")
    return found


def read_entries(path: str, key: str, value: str) -> list[Entry]:
    """The rows of a CSV or TSV file in which both of two columns are filled."""
    try:
        text = b"".join(as_utf8([Path(path).read_bytes()], None)).decode()
        entries = list(_entries(io.StringIO(text, None).readlines(), key, value))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeError as error:
        raise InputError(f"cannot read {path}: save it as CSV in UTF-8 ({error})") from error
    except InputError as error:
        raise InputError(f"cannot read {path}: {error}") from error
    if not entries:
        raise InputError(f"{path} has no row with both a `{key}` and a `{value}`")
    return entries


def _entries(lines: list[str], key: str, value: str) -> Iterator[Entry]:
    above, separator, names = _header(lines, key, value)
    body = (line.rstrip() + "\n" for line in lines[above:])
    rows = csv.reader(body, delimiter=separator, skipinitialspace=True, strict=True)
    places = names.index(key), names.index(value)
    line = above + 1
    try:
        for cells in rows:
            if any(map(str.strip, cells[len(names) :])):
                raise InputError(f"line {line} has more cells than the header's {len(names)}")
            one, other = (cells[at].strip() if at < len(cells) else "" for at in places)
            if one and other and (one.lower(), other.lower()) != (key, value):
                yield Entry(line, one, other)
            line = above + rows.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line}: {error}") from error


def _header(lines: list[str], *wanted: str) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines[:HEAD_LINES], 1):
        for separator in _SEPARATORS:
            names = [name.strip().strip('"').lower() for name in line.split(separator)]
            if set(wanted) <= set(names):
                return number, separator, names
    raise InputError(f"it needs a header with the columns `{wanted[0]}` and `{wanted[1]}`")
