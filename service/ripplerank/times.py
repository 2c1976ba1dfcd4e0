"""Instants and durations. Inside the product both are whole microseconds, from the Unix epoch."""

import re
import time
from datetime import UTC, datetime, timedelta
from typing import overload

from ripplerank.errors import InputError

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
# Further than any date, yet safe to add to one.
FOREVER = 1 << 61

Duration = str | float | timedelta | None
Instant = str | float | datetime

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_UNITS = {"w": 7 * DAY, "d": DAY, "h": HOUR, "m": MINUTE, "s": SECOND, "ms": 1000, "us": 1}
_SPAN = re.compile(r"(\d+(?:\.\d+)?) *(ms|us|[wdhms]) *")
_NUMBER = re.compile(r"\d+(\.\d*)?(E[+-]?\d+)?")
# A Unix time below this is in seconds (the year 5138), and each finer unit ends 1,000 times higher.
UNIX_SECONDS_BELOW = 1e11


def now() -> int:
    return time.time_ns() // 1000


def parse_duration(value: Duration) -> int | None:
    """Read `90s`, `1h30m`, `7d`, a number of seconds or a timedelta. `none` gives None.

    >>> parse_duration("1h30m") == 90 * MINUTE
    True
    """
    if isinstance(value, str):
        value = value.strip().lower()
    if value is None or value == "none":
        return None
    if isinstance(value, timedelta):
        span: float = value / _MICROSECOND
    elif not isinstance(value, str):
        span = value * SECOND
    elif _SPAN.sub("", value):
        raise InputError(f"{value!r} is not a duration: write it like 90s, 10m, 24h, 7d or none")
    else:
        span = sum(float(amount) * _UNITS[unit] for amount, unit in _SPAN.findall(value))
    if not 1 <= span <= 365_000 * DAY:
        raise InputError(f"a duration must be above zero and under 1,000 years, not {value!r}")
    return round(span)


def format_duration(span: int | None) -> str:
    if span is None:
        return "none"
    unit = next(unit for unit, size in _UNITS.items() if unit != "w" and span % size == 0)
    return f"{span // _UNITS[unit]}{unit}"


def parse_time(value: Instant) -> int:
    """Read RFC 3339 (UTC if it names no zone), or Unix time in seconds or a finer unit."""
    try:
        if isinstance(value, str):
            text = value.strip().upper()
            value = float(text) if _NUMBER.fullmatch(text) else datetime.fromisoformat(text)
        if isinstance(value, datetime):
            return (value.replace(tzinfo=value.tzinfo or UTC) - _EPOCH) // _MICROSECOND
        for per_second in (1, 1e3, 1e6, 1e9):
            if 0 <= value < UNIX_SECONDS_BELOW * per_second:
                return round(value * (SECOND / per_second))
    except ValueError:
        pass
    raise InputError(f"time {str(value)[:40]!r} is neither RFC 3339 nor Unix time")


@overload
def format_time(instant: int) -> str: ...
@overload
def format_time(instant: int | None) -> str | None: ...
def format_time(instant: int | None) -> str | None:
    if instant is None:
        return None
    return (_EPOCH + instant * _MICROSECOND).isoformat().replace("+00:00", "Z")
