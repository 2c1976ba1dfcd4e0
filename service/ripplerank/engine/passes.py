"""Passes over pair tables, which is where a refresh spends its time."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from ripplerank.arrays import Array, Records
from ripplerank.engine.jit import inlined, kernel, prefetch

_WORTH_THREADS = 200_000  # pairs to pass over
_AHEAD = 32  # a pair takes so little time that memory must be asked for earlier than usual
_POOL = ThreadPoolExecutor(3, "graph")


def side_by_side[Result](pairs: int, *jobs: Callable[[], Result]) -> list[Result]:
    """Run kernels that share nothing, on threads if each has enough `pairs` to repay that."""
    if pairs < _WORTH_THREADS:
        return [job() for job in jobs]
    others = [_POOL.submit(job) for job in jobs[1:]]
    return [jobs[0](), *(other.result() for other in others)]


@inlined
def _ends(pair: Any, on_left: bool) -> Any:
    """Unsigned, which spares each look-up a test for counting from the end."""
    left, right = np.uint32(pair.left), np.uint32(pair.right)
    return (left, right) if on_left else (right, left)


@inlined
def _pair(pairs: Records, at: int, on_left: bool, sums: Array, values: Array) -> Any:
    """The weight, the node and the partner of a pair, having asked for those of a later one."""
    node, partner = _ends(pairs[np.uint64(min(at + _AHEAD, len(pairs) - 1))], on_left)
    prefetch(sums, node)
    prefetch(values, partner)
    prefetch(pairs, at + 6 * _AHEAD)
    node, partner = _ends(pairs[np.uint64(at)], on_left)
    return pairs[np.uint64(at)].weight, node, partner


@kernel
def weighted_sums(pairs: Records, on_left: bool, values: Array, size: int) -> Array:
    """For each node on one side: its partners' values times the pairs' weights, summed."""
    sums = np.zeros(size)
    for at in range(len(pairs)):
        weight, node, partner = _pair(pairs, at, on_left, sums, values)
        sums[node] += weight * values[partner]
    return sums


@kernel
def weighted_and_capped(pairs: Records, values: Array, cap: float, size: int) -> Array:
    """`weighted_sums` on the left as real parts, and the sums of the weights held to `cap` as
    imaginary ones. So both are one addition to one place."""
    sums = np.zeros(size, np.complex128)
    for at in range(len(pairs)):
        weight, node, partner = _pair(pairs, at, True, sums, values)
        sums[node] += complex(weight * values[partner], weight if weight < cap else cap)
    return sums
