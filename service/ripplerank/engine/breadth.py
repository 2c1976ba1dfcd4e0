"""Breadth, B(n): how evenly a node's weight is spread over its partners of both kinds."""

import math
from typing import Any

import numpy as np

from ripplerank.arrays import Array, Records, grown
from ripplerank.engine.jit import inlined, kernel
from ripplerank.parameters import Parameters


class Breadth:
    """Of one role's nodes. Time passing does not change it, so only touched nodes are renewed."""

    def __init__(self, parameters: Parameters) -> None:
        self._parameters = parameters
        self._values = np.zeros(1)
        self._touched: list[Array] | None = None  # None: all of them

    def touch(self, nodes: Array, of: int) -> None:
        if self._touched is not None and sum(map(len, self._touched), len(nodes)) < of // 4:
            self._touched.append(nodes)
        else:
            self._touched = None

    def values(self, one: Records, other: Records) -> Array:
        """Given the nodes' margins in their two tables."""
        touched = [np.arange(len(one))] if self._touched is None else self._touched
        self._values, self._touched = grown(self._values, len(one)), []
        for nodes in touched:
            parameters = self._parameters
            _renew(
                self._values, nodes.astype(np.int32), one, other, parameters.delta, parameters.beta
            )
        return self._values[: len(one)]


@inlined
def evenness(margin: Any, delta: float) -> float:
    """The normalised entropy H of one row or column."""
    if margin.partners <= 1:
        return delta
    entropy = math.log(margin.total) - margin.w_log_w / margin.total
    return delta + (1 - delta) * min(max(entropy / math.log(margin.partners), 0.0), 1.0)


@kernel
def _renew(
    breadth: Array, nodes: Array, one: Records, other: Records, delta: float, beta: float
) -> None:
    for node in nodes:
        both = evenness(one[node], delta) * evenness(other[node], delta)
        breadth[node] = (both * both if beta == 2 else both**beta) if one[node].partners else 0.0
