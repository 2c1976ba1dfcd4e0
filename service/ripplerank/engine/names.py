"""Dense numbers for strings. Inside the engine everything is a number; 0 means "none".

Strings are compared in full, so two different names never share a number. A name takes its
UTF-8 bytes, 8 for its offset and 5 to 11 in the index.
"""

from typing import Any

import numpy as np
import pyarrow as pa

from ripplerank.arrays import Array, Column, grown, string_buffers
from ripplerank.engine import slots
from ripplerank.engine.jit import AHEAD, inlined, kernel, mix, prefetch
from ripplerank.engine.slots import home, likely, tag


class Names:
    def __init__(self) -> None:
        self._size = 1
        self._offsets = np.zeros(2, np.int64)
        self._text = np.zeros(8, np.uint8)
        self._slots = np.zeros(16, np.uint32)

    def __len__(self) -> int:
        """One more than the highest number."""
        return self._size

    def number(self, column: Column) -> Array:
        """Each string's number; new strings get the next ones, and null or empty ones get 0."""
        if column.null_count == len(column):
            return np.zeros(len(column), np.int32)
        offsets, text = string_buffers(column)
        size = self._size + len(column)
        self._text = grown(self._text, self._offsets[self._size] + offsets[-1] - offsets[0])
        self._offsets = grown(self._offsets, size + 1)
        if not slots.fits(self._slots, size):
            known = _hashes(*string_buffers(self.column()), slots.SALT)
            self._slots = slots.build(known[1:], size)
        return self._look_up(offsets, text, add=True)

    def find(self, column: Column) -> Array:
        """Each string's number, or 0 if it has none."""
        return self._look_up(*string_buffers(column), add=False)

    def _look_up(self, offsets: Array, text: Array, add: bool) -> Array:
        hashes = _hashes(offsets, text, slots.SALT)
        found = np.zeros(len(hashes), np.int32)
        table = (self._slots, self._offsets, self._text)
        self._size = _look_up(table, self._size, offsets, text, hashes, add, found)
        return found

    def column(self) -> Column:
        """Every name, at its number, without a copy."""
        buffers = pa.py_buffer(self._offsets), pa.py_buffer(self._text)
        return pa.LargeStringArray.from_buffers(self._size, *buffers)

    def keep(self, *uses: Array) -> Array:
        """Forget all but these numbers and number them afresh. Gives the new number of each old."""
        used = np.zeros(self._size, bool)
        for numbers in uses:
            used[numbers] = True
        kept = self.column().filter(pa.array(used))
        Names.__init__(self)
        renumbered = np.zeros(len(used), np.int32)
        renumbered[used] = self.number(kept)
        return renumbered


def fingerprints(column: Column) -> Array:
    """64-bit hashes that are the same in every process. They are stored: never change them."""
    return _hashes(*string_buffers(column), np.uint64(0x52495050_4C45524B))


@inlined
def _word(text: Array, start: int) -> Any:
    """Eight bytes as one number. The compiler makes this a single load."""
    word = np.uint64(0)
    for byte in range(8):
        word |= np.uint64(text[np.uint64(start + byte)]) << np.uint64(8 * byte)
    return word


@inlined
def _tail(text: Array, start: int, size: int) -> Any:
    """Fewer than eight bytes as one number."""
    if start + 8 <= len(text):
        return _word(text, start) & ((np.uint64(1) << np.uint64(8 * size)) - np.uint64(1))
    word = np.uint64(0)
    for byte in range(size):
        word |= np.uint64(text[start + byte]) << np.uint64(8 * byte)
    return word


@kernel
def _hashes(offsets: Array, text: Array, salt: Any) -> Array:
    hashes = np.empty(len(offsets) - 1, np.uint64)
    for index in range(len(hashes)):
        at, end = offsets[index], offsets[index + 1]
        hashed = mix(salt + np.uint64(end - at))
        while at + 8 <= end:
            hashed = mix(hashed ^ _word(text, at))
            at += 8
        hashes[index] = mix(hashed ^ _tail(text, at, end - at))
    return hashes


@inlined
def _same(one: Array, one_at: int, other: Array, other_at: int, size: int) -> Any:
    whole = size & ~7
    for at in range(0, whole, 8):
        if _word(one, one_at + at) != _word(other, other_at + at):
            return False
    return _tail(one, one_at + whole, size & 7) == _tail(other, other_at + whole, size & 7)


@kernel
def _look_up(
    table: tuple[Array, Array, Array],
    size: int,
    offsets: Array,
    text: Array,
    hashes: Array,
    add: bool,
    found: Array,
) -> int:
    index, known_offsets, known_text = table
    mask = len(index) - 1
    for row in range(len(hashes)):
        # A hit reads a slot, then an offset, then the text: ask for each a stage earlier.
        if row + 3 * AHEAD < len(hashes):
            prefetch(index, home(index, hashes[row + 3 * AHEAD]))
            prefetch(known_offsets, likely(index, hashes[row + 2 * AHEAD]))
            prefetch(known_text, known_offsets[likely(index, hashes[row + AHEAD])])
        start, length = offsets[row], offsets[row + 1] - offsets[row]
        if not length:
            continue
        at, wanted = home(index, hashes[row]), tag(index, hashes[row])
        while index[at]:
            number = np.int64(index[at]) ^ wanted
            if (
                number <= mask
                and known_offsets[number + 1] - known_offsets[number] == length
                and _same(text, start, known_text, known_offsets[number], length)
            ):
                found[row] = number
                break
            at = (at + 1) & mask
        if add and not found[row]:
            end = known_offsets[size]
            for byte in range(length):
                known_text[np.uint64(end + byte)] = text[np.uint64(start + byte)]
            known_offsets[size + 1] = end + length
            index[at] = wanted | size
            found[row] = size
            size += 1
    return size
