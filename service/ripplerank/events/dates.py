"""Dates as Twitter, people and spreadsheets write them, put in a form that `check` reads."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
lazy from dateutil import parser

from ripplerank.arrays import Column
from ripplerank.errors import InputError
from ripplerank.events.check import typed_times
from ripplerank.times import format_time, parse_time

SERIAL = "serial"  # in place of an order: the numbers are a spreadsheet's days, not Unix time

_NUMERIC = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)(?!\d)")
_NUMBER = re.compile(r"-?\d+(,\d+|\.\d*)?([eE][+-]?\d+)?")
_SERIAL_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_SERIAL_DAYS = (36_526, 73_051)  # the years 2000 to 2099
_LONGEST = 80


def twitter_times(texts: Column) -> Column:
    """Reads `Sun Apr 19 19:22:23 +0000 2020`, and leaves other texts as they are."""
    if not pc.any(pc.match_substring(texts, " +0000 ")).as_py():
        return texts
    times = pc.strptime(texts, "%a %b %d %H:%M:%S +0000 %Y", "s", error_is_null=True)
    if times.null_count == texts.null_count:
        return times
    return pc.coalesce(times.cast(pa.string()), texts)


def read_times(column: Column, order: str | None) -> Column:
    """A text that cannot be read is left for `check` to refuse."""
    for step in (typed_times, twitter_times):
        column = step(column) if column.type == pa.string() else column
    if order == SERIAL and not pa.types.is_timestamp(column.type):
        return _each(column.cast(pa.string()), _from_serial)
    return _each(column, partial(_read, order=order)) if column.type == pa.string() else column


def _each(texts: Column, read: Callable[[str], str]) -> Column:
    coded = texts.dictionary_encode()
    values = pa.array([read(text) for text in coded.dictionary.to_pylist()], pa.string())
    return typed_times(values).take(coded.indices)


def order_shown(column: Column) -> tuple[str | None, str | None]:
    """The order that these dates settle, or else one of them that could be read in two ways."""
    column = read_times(column, None) if column.type != pa.string() else typed_times(column)
    if pa.types.is_timestamp(column.type) or column.null_count == len(column):
        return None, None
    if column.type != pa.string() or _NUMBER.fullmatch(column.drop_null()[0].as_py()):
        with suppress(pa.ArrowInvalid):
            days = pc.replace_substring(column[:1000].cast(pa.string()), ",", ".").cast(
                pa.float64()
            )
            low, high = pc.min_max(days).as_py().values()
            fractional = pc.any(pc.not_equal(days, pc.floor(days))).as_py()
            if fractional and _SERIAL_DAYS[0] <= low <= high < _SERIAL_DAYS[1]:
                return SERIAL, None
        return None, None
    doubtful = None
    for text in pc.unique(column.drop_null()).to_pylist():
        if date := _NUMERIC.match(text):
            first, second = int(date[1]), int(date[2])
            if min(first, second) <= 12 < max(first, second):
                return "dmy" if first > 12 else "mdy", None
            doubtful = doubtful or (text if first != second else None)
    return None, doubtful


def _from_serial(text: str) -> str:
    with suppress(ValueError, OverflowError):
        seconds = round(float(text.replace(",", ".")) * 86_400)
        return (_SERIAL_EPOCH + timedelta(seconds=seconds)).isoformat()
    return text


def _read(text: str, order: str | None) -> str:
    if len(text) > _LONGEST:
        return text
    spelt = text.replace(",", ".") if _NUMBER.fullmatch(text) else text
    if date := _NUMERIC.match(text):
        first, second, third = map(int, date.groups())
        if not (order or first == second or max(first, second) > 12):
            return f"{text} (give --date-order)"
        order = order or ("dmy" if first > 12 else "mdy")
        parts = dict(zip(order, (first, second, third), strict=True))
        if parts["m"] > 12:
            return f"{text} (not {order})"
        year = parts["y"] + (2000 if parts["y"] < 100 else 0)
        clock = text[date.end() :].lstrip(" ,T")
        clock = "0" + clock if clock[1:2] == ":" else clock
        spelt = f"{year:04}-{parts['m']:02}-{parts['d']:02} {clock}"
    with suppress(InputError, OverflowError):
        return format_time(parse_time(spelt))
    with suppress(ValueError, ArithmeticError):
        if not _NUMBER.fullmatch(text):
            return format_time(parse_time(_in_words(spelt)))
    return text


def _in_words(text: str) -> datetime:
    # The parser guesses at missing parts and at the order. Two readings give any guess away.
    year_first = text[:4].isdigit()
    one, other = (
        parser.parse(
            text, default=datetime(2000 + n, n, n), dayfirst=n > 1 and not year_first, tzinfos=_zone
        )
        for n in (1, 3)
    )
    if one != other:
        raise ValueError("the date is not certain")
    return one  # type: ignore[no-any-return]


def _zone(name: str | None, offset: int | None) -> Any:
    """Names such as CST mean different zones to different people, and GMT+2 to different tools."""
    if name and offset != 0:
        raise ValueError("the zone is not certain")
    return offset or UTC
