"""From a batch back to native events."""

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from ripplerank.arrays import numbers
from ripplerank.events.batch import Events, Kind
from ripplerank.events.check import TYPE_NAMES
from ripplerank.events.native import Event

_encode = msgspec.json.Encoder().encode


def native_lines(events: Events) -> list[bytes]:
    """Each event as one line of JSON, without its line feed. Decoding it gives the same event."""
    follows = numbers(events["kind"]) >= Kind.FOLLOW
    # Arrow's own way to write a timestamp, which is many times quicker than strftime.
    time = events["time"].cast(pa.timestamp("us")).cast(pa.string())
    time = pc.replace_substring(pc.replace_substring(time, " ", "T"), ".000000", "")
    columns = dict(zip(events.schema.names, events.columns, strict=True)) | {
        "type": TYPE_NAMES.take(events["kind"]),
        "time": pc.binary_join_element_wise(time, "Z", ""),
        "author": pc.if_else(follows, None, events["author"]),
        "target": pc.if_else(follows, events["author"], None),
    }
    values = (columns[name].to_pylist() for name in Event.__struct_fields__)
    return list(map(_encode, map(Event, *values, strict=True)))
