"""Scoring from Python: `score` for a stream that has ended, `Board` for one that goes on."""

import logging
import math
import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any, Protocol

import msgspec

from ripplerank import times
from ripplerank.engine.engine import WALKS_FROM, Engine
from ripplerank.engine.signals import signal_lists
from ripplerank.errors import InputError
from ripplerank.events.batch import Batch, Refusal
from ripplerank.events.decode import decode_objects
from ripplerank.events.files import read_files
from ripplerank.events.items import item_key
from ripplerank.events.reading import UNAIDED, Reading
from ripplerank.parameters import DEFAULT_MODEL, LISTS, STATIC_MODELS, Parameters
from ripplerank.rankings import SIGNALS, Counts, Row
lazy from ripplerank.events.tables.frames import frame_jobs


class Frame(Protocol):
    """A data frame of pandas, polars, Arrow or any other library that speaks Arrow."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Path = str | os.PathLike[str]
Record = Mapping[str, Any]
Source = Path | Record | Frame | Iterable[Path] | Iterable[Record] | Iterable[Batch]

_REFUSALS_KEPT = 1000
_OBJECTS_PER_BATCH = 16_384


class Report(msgspec.Struct, frozen=True):
    """The three lists of one model at one time, and the two that need no model."""

    as_of: str | None
    model: str
    counts: Counts
    viral_users: list[Row]
    viral_items: list[Row]
    susceptible_users: list[Row]
    rising: list[Row]
    suspicious: list[Row]
    refused: list[dict[str, Any]]  # the first 1,000: source, position and reason

    def to_dict(self) -> dict[str, Any]:
        return msgspec.to_builtins(self)  # type: ignore[no-any-return]


class Board:
    """Live scores in this process. The keywords are those of `Parameters.parse`.

    >>> board = Board(half_life="1h")
    >>> board.update(
    ...     {"type": "repost", "id": n, "time": 1714564800, "user": f"fan{n}", "author": "ann",
    ...      "items": ["#Art"]}
    ...     for n in range(3)
    ... )
    []
    >>> [(row["name"], row["score"]) for row in board.top(model="t-count").viral_items]
    [('#Art', 3.0)]
    """

    _walks_from: float = WALKS_FROM

    def __init__(self, *, at: times.Instant | None = None, **parameters: Any) -> None:
        fixed = None if at is None else times.parse_time(at)
        self._engine = Engine(Parameters.parse(**parameters), at=fixed, walks_from=self._walks_from)
        self._refused: list[Refusal] = []

    def update(self, source: Source, **reading: Any) -> list[Refusal]:
        """Add the events of files, dicts or a data frame. Gives the first 1,000 that were set
        aside. The keywords are `format`, `columns`, `date_order` and `encoding`."""
        refused: list[Refusal] = []
        for batch in batches_of(source, Reading(**reading)):
            self._engine.add(batch)
            refused += batch.refused[: _REFUSALS_KEPT - len(refused)]
        self._refused += refused[: _REFUSALS_KEPT - len(self._refused)]
        return refused

    def exclude(self, users: Iterable[str] = (), items: Iterable[str] = ()) -> None:
        """Score as if these had never appeared. Each call replaces the last."""
        self._engine.exclude(map(str, users), map(item_key, items))

    def top(self, k: int = 10, model: str = DEFAULT_MODEL, *, signals: bool = True) -> Report:
        """`signals=False` leaves `rising` and `suspicious` empty, which on a large board is
        several times quicker."""
        if k < 1:
            raise InputError(f"the number of places must be at least 1, not {k}")
        lists = self._engine.top(model, k) | (signal_lists(self._engine, k) if signals else {})
        clock = self._engine.clock.read().time
        return Report(
            as_of=None if clock is None else times.format_time(clock),
            model=model,
            counts=self._engine.counts(),
            refused=[
                {"source": one.source, "position": one.position, "reason": one.reason}
                for one in self._refused
            ],
            **{name: lists[name].rows() if name in lists else [] for name in (*LISTS, *SIGNALS)},
        )


class _FinishedBoard(Board):
    # Asked only once, so the walks' exact expectation is quicker than drawing them.
    _walks_from = math.inf


def score(
    source: Source,
    *,
    model: str = DEFAULT_MODEL,
    top: int = 10,
    at: times.Instant | None = None,
    **parameters: Any,
) -> Report:
    """Score a file, several files, a data frame or an iterable of event dicts.

    `at` fixes the clock and ignores later events. Other keywords are those of `Board.update` and
    of `Parameters.parse`.
    """
    reading = {name: parameters.pop(name) for name in vars(UNAIDED) if name in parameters}
    if model in STATIC_MODELS:
        parameters.setdefault("half_life", None)
    Parameters.parse(**parameters).temporal_twin(model)
    board = _FinishedBoard(at=at, **parameters)
    board.update(source, **reading)
    return board.top(top, model)


def batches_of(source: Source, reading: Reading = UNAIDED) -> Iterator[Batch]:
    """Whatever the library accepts as events, as batches. Warnings are logged."""
    if hasattr(source, "__arrow_c_stream__"):
        yield from _warning(job() for job in frame_jobs(source, reading))
        return
    parts: Iterator[Any] = iter(
        [source] if isinstance(source, str | os.PathLike | Mapping) else source
    )
    head = list(islice(parts, 1))
    parts = chain(head, parts)
    if head and isinstance(head[0], Batch):
        yield from parts
    elif head and isinstance(head[0], str | os.PathLike):
        yield from _warning(read_files(parts, reading=reading))
    else:
        first = 1
        while objects := list(islice(parts, _OBJECTS_PER_BATCH)):
            yield decode_objects(objects, first, times.now())
            first += len(objects)


def _warning(batches: Iterable[Batch]) -> Iterator[Batch]:
    told = set()
    for batch in batches:
        for warning in batch.warnings:
            if warning not in told:
                told.add(warning)
                logging.getLogger("ripplerank").warning("%s", warning)
        yield batch
