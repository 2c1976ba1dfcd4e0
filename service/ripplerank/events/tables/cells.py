"""Reading single columns: ids that may have been mangled, and lists that were made into text."""

import ast
import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ripplerank.arrays import Array, Column, numbers, present

ITEMS = pa.list_(pa.string())

_MISSING = pa.array(["", "NA", "N/A", "#N/A", "NULL", "null", "NaN", "nan", "None", "<NA>", "\\N"])
_ROUNDED = r"^\d([.,]\d+)?[eE]\+\d+$"
# As pandas writes a column with gaps, and as people shield an id from a spreadsheet.
_DRESSED = r"""^(?:(\d+)\.0+|'(\d+)|="(\d+)")$"""


def matches(texts: Column, pattern: str) -> Array:
    return numbers(pc.match_substring_regex(texts, pattern).fill_null(False))


def without(column: Column, unwanted: Array) -> Column:
    return pc.if_else(unwanted, None, column) if unwanted.any() else column


def cleaned(texts: Column, marks: bool = True) -> Column:
    """Trimmed, with nulls for empty cells and, if `marks`, for the words that mean missing."""
    texts = pc.utf8_trim_whitespace(texts)
    return without(texts, numbers(pc.is_in(texts, _MISSING if marks else _MISSING[:1])))


def ids(texts: Column) -> tuple[Column, Array]:
    """The ids as they were first written, and which of them a spreadsheet has rounded."""
    data = np.frombuffer(texts.buffers()[2] or b"", np.uint8)
    if not any((data == mark).any() for mark in b".+'="):
        return texts, np.zeros(len(texts), bool)
    if matches(texts, _DRESSED).any():
        texts = pc.replace_substring_regex(texts, _DRESSED, r"\1\2\3")
    return texts, matches(texts, _ROUNDED)


def digests(columns: Sequence[Column], wanted: Array) -> Column:
    """An id for each wanted row, which only an equal row shares."""
    rows = zip(*(column.filter(wanted).to_pylist() for column in columns), strict=True)
    found = [hashlib.blake2b(repr(row).encode(), digest_size=12).hexdigest() for row in rows]
    return pa.array(found, pa.string())


def patched(column: Column, wanted: Array, values: Column) -> Column:
    """`column` with `values`, in order, at the wanted rows."""
    source = np.arange(len(column))
    source[wanted] = len(column) + np.arange(len(values))
    return pa.concat_arrays([column, values]).take(source)


def each(texts: Column, read: Callable[[str], Any], form: Any) -> Column:
    """`read` of every cell, run once for each distinct one."""
    coded = texts.dictionary_encode()
    return pa.array([read(text) for text in coded.dictionary.to_pylist()], form).take(coded.indices)


def lists(column: Column) -> tuple[Column, Array]:
    """Cells that hold a JSON or Python list, or words; and which lists could not be read."""
    if column.type != pa.string():
        return column, np.zeros(len(column), bool)
    listed = numbers(pc.starts_with(column, "[").fill_null(False))
    words = without(column, listed)
    if matches(words, "[,;|]").any():
        # A link may hold these marks, so there they separate only what starts another item.
        words = pc.if_else(
            matches(words, "://"),
            pc.replace_substring_regex(words, r"[,;|](\s|#|＃|https?://)", r" \1"),
            pc.ascii_trim_whitespace(pc.replace_substring_regex(words, "[,;|]", " ")),
        )
    items = pc.ascii_split_whitespace(words)
    if listed.any():
        items = patched(items, listed, each(column.filter(listed), listed_texts, ITEMS))
    return items, listed & ~present(items)


_decode_list = msgspec.json.Decoder(list[str]).decode


def listed_texts(text: str) -> list[str] | None:
    with suppress(msgspec.DecodeError):
        return _decode_list(text)
    with suppress(
        msgspec.DecodeError, ValueError, SyntaxError, TypeError, MemoryError, RecursionError
    ):
        if len(text) < 1 << 16:
            # numpy prints an array without commas.
            return _decode_list(msgspec.json.encode(ast.literal_eval(text.replace("' '", "','"))))
    return None


def as_hashtags(items: Column) -> Column:
    words = pc.binary_join_element_wise("#", pc.utf8_ltrim(items.values, "#＃"), "")
    return pa.ListArray.from_arrays(items.offsets, words, mask=items.is_null())


def joined(one: Column, other: Column) -> Column:
    """Each row's two lists as one; null where both are."""
    owners = np.concatenate([numbers(pc.list_parent_indices(part)) for part in (one, other)])
    values = pa.concat_arrays([one.flatten(), other.flatten()])
    offsets = np.concatenate([[0], np.bincount(owners, minlength=len(one)).cumsum()])
    return pa.ListArray.from_arrays(
        offsets.astype(np.int32),
        values.take(np.argsort(owners, kind="stable")),
        mask=pa.array(~present(one) & ~present(other)),
    )
