"""The hash index behind the name and pair tables, whose entries are numbered from 1.

Open addressing with linear probing, 4 bytes a slot and at most three quarters full. A slot's low
bits hold the entry's number; the bits left over hold part of its hash, which settles most
mismatches without a look at the entry. Entries are never removed: tables are rebuilt instead.
"""

import secrets
from typing import Any

import numpy as np

from ripplerank.arrays import Array, zeros
from ripplerank.engine.jit import AHEAD, inlined, kernel, prefetch

# Users choose their names and hashtags, so they must not be able to choose collisions.
SALT = np.uint64(secrets.randbits(64))


def fits(slots: Array, entries: int) -> bool:
    return 4 * entries <= 3 * len(slots)


def build(hashes: Array, entries: int) -> Array:
    """An index of entries 1, 2, ... with these hashes, with room for `entries` in all."""
    slots = zeros(1 << (4 * entries // 3 + 16).bit_length(), np.uint32)
    _fill(slots, hashes)
    return slots


@inlined
def home(slots: Array, hashed: Any) -> Any:
    return np.int64(hashed >> np.uint64(32)) & (len(slots) - 1)


@inlined
def tag(slots: Array, hashed: Any) -> Any:
    return np.int64(hashed & np.uint64(0xFFFFFFFF)) & ~(len(slots) - 1)


@inlined
def likely(slots: Array, hashed: Any) -> Any:
    """The entry that this hash probably has, or 0. Good enough for a prefetch."""
    number = np.int64(slots[home(slots, hashed)]) ^ tag(slots, hashed)
    return number if number < len(slots) else 0


@kernel
def _fill(slots: Array, hashes: Array) -> None:
    for index in range(len(hashes)):
        if index + AHEAD < len(hashes):
            prefetch(slots, home(slots, hashes[index + AHEAD]))
        at = home(slots, hashes[index])
        while slots[at]:
            at = (at + 1) & (len(slots) - 1)
        slots[at] = tag(slots, hashes[index]) | (index + 1)
