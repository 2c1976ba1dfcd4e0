"""The steps that every collapsed Gibbs sampler here is made of.

Counts are held as `counts[word, choice]`, with `totals[choice]` their sums over the words, so that
one word's counts for all the choices (topics, communities) are neighbours in memory. A block is a
run of words that share one choice. Equal words of a block must be adjacent, as they are in `Bags`.
"""

import numpy as np

from ripplerank.arrays import Array
from ripplerank.engine.jit import inlined, uniform

# The product of so many word probabilities, each above 1e-15, stays well inside a float64.
_RUN = 16


def generator(random: np.random.Generator) -> Array:
    """A state for `uniform` and `draw`."""
    return random.integers(2**63, size=1, dtype=np.uint64)


def tally(indices: tuple[Array, ...], shape: tuple[int, ...]) -> Array:
    """A table of counts, from each thing's index along each axis."""
    cells = np.ravel_multi_index(indices, shape)
    return np.bincount(cells, minlength=int(np.prod(shape))).astype(np.int32).reshape(shape)


@inlined
def draw(weights: Array, state: Array) -> int:
    """An index, with probability in proportion to its weight."""
    total = 0.0
    for choice in range(len(weights)):
        total += weights[choice]
    target = uniform(state) * total
    reached = 0.0
    for choice in range(len(weights) - 1):
        reached += weights[choice]
        if target < reached:
            return choice
    return len(weights) - 1


@inlined
def draw_logs(logs: Array, state: Array) -> int:
    """`draw` from the logarithms of the weights, which it overwrites."""
    largest = _largest(logs)
    for choice in range(len(logs)):
        logs[choice] = np.exp(logs[choice] - largest)
    return draw(logs, state)


@inlined
def count_block(counts: Array, totals: Array, block: Array, choice: int, change: int) -> None:
    """Add a block to the counts of a choice (`change` 1), or take it out (-1)."""
    for at in range(len(block)):
        counts[block[at], choice] += change
    totals[choice] += change * len(block)


@inlined
def weigh_block(weights: Array, counts: Array, totals: Array, block: Array, prior: float) -> None:
    """Multiply each choice's weight by the Dirichlet-multinomial probability of a short block.

    The block must be out of the counts. The weights may all be scaled by one factor.
    """
    earlier = 0
    for start in range(0, len(block), _RUN):
        if start:
            scale = 1 / _largest(weights)
            for choice in range(len(weights)):
                weights[choice] *= scale
        earlier = _weigh_run(weights, counts, totals, block, prior, start, earlier)


@inlined
def add_block_logs(
    logs: Array, scratch: Array, counts: Array, totals: Array, block: Array, prior: float
) -> None:
    """`weigh_block` in logarithms, for blocks of any length. `scratch` is as long as `logs`."""
    earlier = 0
    for start in range(0, len(block), _RUN):
        for choice in range(len(logs)):
            scratch[choice] = 1.0
        earlier = _weigh_run(scratch, counts, totals, block, prior, start, earlier)
        for choice in range(len(logs)):
            logs[choice] += np.log(scratch[choice])


@inlined
def _weigh_run(
    weights: Array,
    counts: Array,
    totals: Array,
    block: Array,
    prior: float,
    start: int,
    earlier: int,
) -> int:
    """Each word also sees the words of the block before it; `earlier` of them are the same word."""
    mass = len(counts) * prior
    for at in range(start, min(start + _RUN, len(block))):
        word = block[at]
        earlier = earlier + 1 if at and word == block[at - 1] else 0
        above, below = prior + earlier, mass + at
        for choice in range(len(weights)):
            weights[choice] *= (counts[word, choice] + above) / (totals[choice] + below)
    return earlier


@inlined
def _largest(values: Array) -> float:
    largest: float = values[0]
    for at in range(1, len(values)):
        largest = max(largest, values[at])
    return largest
