"""Parquet files, and data frames of any library that offers Arrow's stream interface."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy from pyarrow.parquet import ParquetFile

from ripplerank import times
from ripplerank.arrays import Column
from ripplerank.errors import InputError
from ripplerank.events.reading import Reading
from ripplerank.events.tables.cells import ITEMS
from ripplerank.events.tables.layout import Layout, layout_of
from ripplerank.events.tables.rows import Rows, table_jobs
from ripplerank.events.text import Job

_ROWS_PER_BLOCK = 1 << 15
_EXACT_BELOW = 2.0**53


@contextmanager
def _reading(what: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, OverflowError, UnicodeError) as error:
        raise InputError(f"{what} cannot be read: {error}") from None


def parquet_jobs(file: IO[bytes], reading: Reading) -> Iterator[Job]:
    with _reading("the Parquet file is damaged or cut short, and"):
        parquet = ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        names = parquet.schema_arrow.names
        layout = layout_of(names, reading)
        wanted = list({names[place] for place in layout.places.values()})
        batches = parquet.iter_batches(_ROWS_PER_BLOCK, columns=wanted, use_threads=False)
        yield from table_jobs(_blocks(batches, names, layout), layout)


def frame_jobs(frame: Any, reading: Reading) -> Iterator[Job]:
    with _reading("the data frame"):
        batches = pa.RecordBatchReader.from_stream(frame)
        layout = layout_of(batches.schema.names, reading)
        yield from table_jobs(_blocks(batches, batches.schema.names, layout), layout)


def _blocks(
    batches: Iterable[Any], names: list[str], layout: Layout
) -> Iterator[Callable[[], Rows]]:
    first = 1
    for batch in batches:
        for at in range(0, len(batch), _ROWS_PER_BLOCK):
            some = batch.slice(at, _ROWS_PER_BLOCK)
            yield partial(
                _rows, some, first, {role: names[at] for role, at in layout.places.items()}
            )
            first += len(some)


def _rows(batch: Any, first: int, names: dict[str, str]) -> Rows:
    cells = {}
    for role, name in names.items():
        with _reading(f"column {name!r}"):
            cells[role] = _plain(batch[name], role)
            cells[role].validate(full=True)
    return Rows(cells, np.arange(first, first + len(batch)), times.now())


def _plain(column: Column, role: str) -> Column:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary.cast(_as_text(column.type.value_type)).take(column.indices)
    form = column.type
    if role == "time" and (pa.types.is_timestamp(form) or pa.types.is_integer(form)):
        return column
    if role in ("items", "hashtags", "links") and pa.types.is_nested(form):
        # A copy, which starts at its own first row.
        return column.cast(ITEMS).take(np.arange(len(column)))
    if not pa.types.is_floating(form):
        return column.cast(pa.string())
    column = column.cast(pa.float64())
    column = pc.if_else(pc.is_nan(column), None, column)
    if role == "time":
        return column
    # pandas makes floats of whole numbers that have gaps among them. Large ones come out rounded.
    exact = pc.and_(pc.less(pc.abs(column), _EXACT_BELOW), pc.equal(column, pc.floor(column)))
    whole = pc.if_else(exact, column, None).cast(pa.int64())
    return pc.coalesce(whole.cast(pa.string()), column.cast(pa.string()))


def _as_text(form: Any) -> Any:
    return pa.string() if pa.types.is_string_view(form) else form
