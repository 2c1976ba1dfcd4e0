"""A sparse table of summed weights, with the total and the entropy of every row and column.

A pair takes 20 bytes and 5 to 11 in the index; a row or a column takes 24. A pair whose last
instance has gone keeps its place, at weight zero, until the graph is rebuilt.
"""

import math
from typing import Any

import numpy as np

from ripplerank.arrays import Array, Records, grown, records
from ripplerank.engine import slots
from ripplerank.engine.jit import AHEAD, inlined, kernel, mix, prefetch
from ripplerank.engine.slots import home, likely, tag

PAIR = np.dtype(
    [("weight", np.float64), ("left", np.int32), ("right", np.int32), ("instances", np.int32)]
)
MARGIN = np.dtype(
    [
        ("total", np.float64),
        ("w_log_w", np.float64),  # the entropy is ln(total) - w_log_w / total
        ("peak", np.float32),  # the highest total yet, which bounds the rounding error
        ("partners", np.int32),
    ]
)
# A total this far below its peak has lost too many digits to subtraction.
_ERODED = 1e-7
# Stands in for weights too old for a float: their instances still count as partners.
LIGHTEST = 2.0**-900


class PairTable:
    def __init__(self) -> None:
        self.lefts = records(MARGIN)
        self.rights = records(MARGIN)
        self.eroded = False  # the sums must be taken afresh
        self._pairs = records(PAIR)
        self._size = 1  # pair 0 stands for "none"
        self._slots = np.zeros(16, np.uint32)

    def __len__(self) -> int:
        return self._size - 1

    @property
    def pairs(self) -> Records:
        return self._pairs[: self._size]

    def reserve(self, lefts: int, rights: int) -> None:
        self.lefts, self.rights = grown(self.lefts, lefts), grown(self.rights, rights)

    def update(self, left: Array, right: Array, weight: Array, sign: int) -> Array:
        """Put instances in (`sign` 1) or take them out (-1). Gives the pair of each."""
        room = self._size + len(left)
        self._pairs = grown(self._pairs, room)
        if not slots.fits(self._slots, room):
            known = self.pairs[1:]
            hashes = _hashes(known.left.copy(), known.right.copy(), slots.SALT)
            self._slots = slots.build(hashes, room)
        found = np.empty(len(left), np.int32)
        hashes = _hashes(left, right, slots.SALT)
        self._size = _locate(self._slots, self._pairs, self._size, left, right, hashes, found)
        self.eroded |= _weigh(self._pairs, self.lefts, self.rights, found, weight, sign)
        return found


@kernel
def _hashes(left: Array, right: Array, salt: Any) -> Array:
    hashes = np.empty(len(left), np.uint64)
    for index in range(len(left)):
        hashes[index] = mix(
            salt ^ (np.uint64(left[index]) << np.uint64(32)) ^ np.uint64(right[index])
        )
    return hashes


@kernel
def _locate(
    index: Array, pairs: Records, size: int, left: Array, right: Array, hashes: Array, found: Array
) -> int:
    mask = len(index) - 1
    for row in range(len(hashes)):
        if row + 2 * AHEAD < len(hashes):
            prefetch(index, home(index, hashes[row + 2 * AHEAD]))
            prefetch(pairs, likely(index, hashes[row + AHEAD]))
        at, wanted = home(index, hashes[row]), tag(index, hashes[row])
        while index[at]:
            number = np.int64(index[at]) ^ wanted
            if (
                number <= mask
                and pairs[number].left == left[row]
                and pairs[number].right == right[row]
            ):
                break
            at = (at + 1) & mask
        if not index[at]:
            index[at] = wanted | size
            pairs[size].left, pairs[size].right = left[row], right[row]
            size += 1
        found[row] = index[at] & mask
    return size


@inlined
def _w_log_w(weight: float) -> float:
    return weight * math.log(weight) if weight > 0 else 0.0


@inlined
def _shift(margin: Any, weight: float, w_log_w: float, partners: int) -> Any:
    """Move one row or column, and tell whether it is eroded."""
    margin.partners += partners
    if not margin.partners:
        margin.total = margin.w_log_w = 0.0
        return False
    margin.total = max(margin.total + weight, LIGHTEST)
    margin.w_log_w += w_log_w
    margin.peak = max(margin.peak, margin.total)
    return margin.total < margin.peak * _ERODED


@kernel
def _weigh(
    pairs: Records, lefts: Records, rights: Records, found: Array, weight: Array, sign: int
) -> bool:
    eroded = False
    for row in range(len(found)):
        if row + 2 * AHEAD < len(found):
            prefetch(pairs, found[row + 2 * AHEAD])
            prefetch(lefts, pairs[found[row + AHEAD]].left)
            prefetch(rights, pairs[found[row + AHEAD]].right)
        pair = pairs[found[row]]
        before = pair.weight
        pair.instances += sign
        after = max(before + sign * weight[row], LIGHTEST) if pair.instances else 0.0
        pair.weight = after
        w_log_w, partners = _w_log_w(after) - _w_log_w(before), int(after > 0) - int(before > 0)
        eroded |= _shift(lefts[pair.left], after - before, w_log_w, partners)
        eroded |= _shift(rights[pair.right], after - before, w_log_w, partners)
    return eroded
