"""Picking the best of a list of scores, in an order that rounding noise cannot disturb."""

import heapq

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ripplerank.arrays import Array, Column, numbers
from ripplerank.engine.jit import kernel

_DIGITS = 9


def significant(values: Array) -> Array:
    """Round to nine significant digits."""
    exponent = np.floor(np.log10(np.maximum(values, 1e-280)))
    # Twelve first: sums of powers of two often end in a 5, which noise would tip either way.
    digits = np.rint(np.rint(values * 10 ** (11 - exponent)) / 10 ** (12 - _DIGITS))
    shift = _DIGITS - 1 - exponent
    rounded: Array = np.where(shift >= 0, digits / 10**shift, digits * 10**-shift)
    return rounded


def best(scores: Array, reach: Array, unit: float, ids: Column, k: int) -> tuple[Array, Array]:
    """The numbers and the scores at the clock of the top `k`. Equal scores rank by id.
    An entity with no `reach`, or whose score is NaN, is not ranked."""
    contenders = _contenders(scores, reach, min(k, len(scores)))
    rounded = significant(scores[contenders] / unit)
    table = pa.table({"score": rounded, "id": ids.take(contenders)})
    order = numbers(pc.select_k_unstable(table, k, [("score", "descending"), ("id", "ascending")]))
    return contenders[order], rounded[order]


@kernel
def _contenders(scores: Array, reach: Array, k: int) -> Array:
    """Those that are in the top `k`, or may be once they are rounded. One pass."""
    leaders, floor = [0.0] * k, 0.0
    found, size = np.empty(len(scores), np.int32), 0
    for node in range(len(scores)):
        if scores[node] >= floor and reach[node]:
            found[size] = node
            size += 1
            if scores[node] > leaders[0]:
                heapq.heapreplace(leaders, scores[node])
                floor = leaders[0] * (1 - 2 * 10.0 ** (1 - _DIGITS))
    kept = 0
    for node in found[:size]:
        if scores[node] >= floor:
            found[kept] = node
            kept += 1
    return found[:kept]
