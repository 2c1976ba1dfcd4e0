"""The sentiment of each post: as a file gives it, or else as VADER reads it."""

import math

import numpy as np
import pyarrow.compute as pc
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from ripplerank.arrays import Array, numbers
from ripplerank.errors import InputError
from ripplerank.models.options import Progress
from ripplerank.models.side_files import Entry, read_entries, some_found
from ripplerank.models.stream import Roster, Stream

SENTIMENTS = ("negative", "neutral", "positive")
NEGATIVE, NEUTRAL, POSITIVE = range(3)

_FAINT = 0.05  # VADER's authors call a score within this of zero neutral
_READ = 1000  # characters; VADER's time grows with the square of the length
_REPORT_EVERY = 1000


def sentiments_of(stream: Stream, rows: Array, path: str | None, progress: Progress) -> Array:
    given = _given(stream, path)[rows] if path else np.full(len(rows), -1, np.int32)
    texts = pc.utf8_slice_codeunits(stream.text.take(rows[given < 0]), 0, _READ)
    distinct = pc.dictionary_encode(texts)
    reader = SentimentIntensityAnalyzer()
    read = np.empty(len(distinct.dictionary), np.int32)
    for number, text in enumerate(distinct.dictionary.to_pylist()):
        read[number] = _of_score(reader.polarity_scores(text)["compound"])
        if not number % _REPORT_EVERY:
            progress("reading sentiment", number, len(read))
    given[given < 0] = read[numbers(distinct.indices)]
    return given


def _of_score(score: float) -> int:
    return NEUTRAL + (score >= _FAINT) - (score <= -_FAINT)


def _given(stream: Stream, path: str) -> Array:
    """By row of the stream, or -1."""
    entries = read_entries(path, "id", "sentiment")
    values = np.array([_parse(path, entry) for entry in entries])
    rows = Roster(stream.id, stream.id).find([entry.key for entry in entries])
    found = some_found(path, entries, rows, "post") >= 0
    given = np.full(len(stream), -1, np.int32)
    given[rows[found]] = values[found]
    return given


def _parse(path: str, entry: Entry) -> int:
    if entry.value.lower() in SENTIMENTS:
        return SENTIMENTS.index(entry.value.lower())
    try:
        score = float(entry.value.replace(",", ".").replace("−", "-"))
    except ValueError:
        score = math.nan
    if not -1 <= score <= 1:
        raise InputError(
            f"{path}, line {entry.line}: the sentiment {entry.value!r} is neither "
            f"{', '.join(SENTIMENTS)} nor a number from -1 to 1"
        )
    return _of_score(score)
