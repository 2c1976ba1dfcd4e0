"""Native events: from JSON lines, or from objects, to unchecked columns."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.json

from ripplerank.arrays import Column
from ripplerank.events.batch import MAX_EVENT_BYTES
from ripplerank.events.lines import Lines

Fields = dict[str, Column]  # by the names in `Event`; a field that no event has may be missing


class Event(msgspec.Struct, omit_defaults=True, gc=False):
    """A native event. Which fields a type needs is for `check` to say."""

    type: str | None = None
    id: str | int | None = None
    time: float | str | None = None
    user: str | int | None = None
    author: str | int | None = None
    of: str | int | None = None
    target: str | int | None = None
    items: list[str] | None = None
    text: str | None = None
    lang: str | None = None
    user_name: str | None = None
    author_name: str | None = None


_IDS = ("id", "user", "author", "of", "target")
_TYPES = dict.fromkeys(Event.__struct_fields__, pa.string()) | {"items": pa.list_(pa.string())}
_NUMERIC = dict.fromkeys(_IDS, pa.int64()) | {"time": pa.float64()}
_SAMPLE = 16

decode_event = msgspec.json.Decoder(Event).decode


def fields_of(events: Sequence[Event]) -> Fields:
    fields = {}
    for name, values in zip(
        _TYPES, zip(*map(msgspec.structs.astuple, events), strict=True), strict=False
    ):
        types = set(map(type, values)) - {type(None)}
        if name == "time" and str not in types:
            fields[name] = pa.array([v if v is None else float(v) for v in values], pa.float64())
        elif types - {str, list}:
            fields[name] = pa.array([v if v is None else str(v) for v in values], pa.string())
        elif types:
            fields[name] = pa.array(values, _TYPES[name])
    return fields


def parse_uniform(lines: Lines) -> Fields | None:
    """Parse a block with Arrow, which frees the GIL; None unless each line is one regular event.

    Arrow refuses a whole block for one bad line, or for ids that are numbers in some lines and
    strings in others. Those blocks are read line by line, which also finds the reasons.
    """
    if not _one_object_a_line(lines):
        return None
    seen: dict[str, Any] = {}
    with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        for index in range(0, len(lines), len(lines) // _SAMPLE + 1):
            sample = msgspec.json.decode(lines[index])
            seen |= {name: value for name, value in sample.items() if value is not None}
    types = _TYPES | {
        name: numeric
        for name, numeric in _NUMERIC.items()
        if isinstance(seen.get(name), int | float)
    }
    # A column of nulls costs nearly as much as a full one, so first ask only for what was seen.
    attempts = (
        [({name: types[name] for name in seen}, "error")] if seen.keys() <= types.keys() else []
    )
    for schema, others in [*attempts, (types, "ignore")]:
        with suppress(pa.ArrowInvalid):
            table = pyarrow.json.read_json(
                pa.BufferReader(lines.data),
                pyarrow.json.ReadOptions(use_threads=False, block_size=1 << 18),
                pyarrow.json.ParseOptions(pa.schema(schema), unexpected_field_behavior=others),
            )
            if table.num_rows == len(lines):
                columns = {name: table[name].combine_chunks() for name in schema}
                return columns | {
                    name: columns[name].cast(pa.string()) for name in _IDS if name in schema
                }
    return None


def _one_object_a_line(lines: Lines) -> bool:
    """No JSON value holds `}` and then `{` with only space between, so none spans two of these."""
    text = np.frombuffer(lines.data, np.uint8)
    starts, last = lines.starts, lines.ends - 1
    last -= text[last] == ord("\r")
    return bool(
        (text[starts] == ord("{")).all()
        and (text[last] == ord("}")).all()
        and (last - starts).max() < MAX_EVENT_BYTES
    )
