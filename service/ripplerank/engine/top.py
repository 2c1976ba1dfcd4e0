"""Picking the best of a list of scores, in an order that rounding noise cannot disturb."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ripplerank.arrays import Array, Column, numbers

_DIGITS = 9


def significant(values: Array) -> Array:
    """Round to nine significant digits."""
    exponent = np.floor(np.log10(np.maximum(values, 1e-280)))
    # Twelve first: sums of powers of two often end in a 5, which noise would tip either way.
    digits = np.rint(np.rint(values * 10 ** (11 - exponent)) / 10 ** (12 - _DIGITS))
    shift = _DIGITS - 1 - exponent
    rounded: Array = np.where(shift >= 0, digits / 10**shift, digits * 10**-shift)
    return rounded


def best(scores: Array, live: Array, unit: float, ids: Column, k: int) -> tuple[Array, Array]:
    """The numbers and the scores at the clock of the top `k`. Equal scores rank by id."""
    contenders = np.flatnonzero(live & (scores >= 0))
    if len(contenders) > k:
        values = scores[contenders]
        threshold = np.partition(values, -k)[-k] * (1 - 2 * 10.0 ** (1 - _DIGITS))
        contenders = contenders[values >= threshold]
    rounded = significant(scores[contenders] / unit)
    table = pa.table({"score": rounded, "id": ids.take(contenders)})
    order = numbers(pc.select_k_unstable(table, k, [("score", "descending"), ("id", "ascending")]))
    return contenders[order], rounded[order]
