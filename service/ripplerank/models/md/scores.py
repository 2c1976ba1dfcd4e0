"""The md scores and their four baselines, from the propagations (thesis, 3.3.2-3.3.4)."""

import numpy as np

from ripplerank.arrays import Array
from ripplerank.engine.jit import kernel
from ripplerank.models.md.propagation import Propagations
from ripplerank.models.options import Progress, silent


def mutual_dependency(
    found: Propagations, iterations: int, progress: Progress = silent
) -> tuple[Array, Array, Array]:
    """Item virality, user virality and susceptibility, each of unit length (Algorithm 1)."""
    items, users = len(found.adopters), len(found.adopted)
    chances = np.concatenate([found.adopters, found.adopted, found.exposed])
    scores = _unit((chances > 0).astype(float))
    for iteration in range(iterations):
        sums = _sums(found, *np.split(scores, [items, items + users]))
        scores = _unit(_ratio(np.concatenate(sums), chances))
        progress("iterating", iteration + 1, iterations)
    virality, spreading, susceptibility = map(_unit, np.split(scores, [items, items + users]))
    return virality, spreading, susceptibility


@kernel
def _sums(
    found: Propagations, items: Array, sources: Array, targets: Array
) -> tuple[Array, Array, Array]:
    """Eq. 3.5-3.7, before each is divided by its number of chances."""
    sums = np.zeros(len(items)), np.zeros(len(sources)), np.zeros(len(targets))
    for at in range(len(found.item)):
        item, source, target = found.item[at], found.source[at], found.target[at]
        credit = (1 - targets[target]) / found.infectors[at]
        sums[0][item] += (1 - sources[source]) * credit
        sums[1][source] += (1 - items[item]) * credit
        sums[2][target] += (1 - items[item]) * (1 - sources[source]) / found.exposers[at]
    return sums


def baselines(found: Propagations) -> dict[str, Array]:
    """Eq. 3.1-3.4, and the counts of infections that they rest on."""
    items, users = len(found.adopters), len(found.adopted)
    # The shares of one infection add up to 1.
    infected = np.rint(np.bincount(found.item, 1 / found.infectors, items))
    caught = np.rint(np.bincount(found.target, 1 / found.infectors, users))
    first = (np.diff(found.item, prepend=-1) != 0) | (np.diff(found.source, prepend=-1) != 0)
    passed = np.bincount(found.source, minlength=users)
    return {
        "popularity": found.adopters / users,
        "viral_coefficient": _ratio(infected, np.bincount(found.item[first], minlength=items)),
        "fan_out": _ratio(passed, np.bincount(found.source[first], minlength=users)),
        "fan_in": _ratio(caught, found.exposed),
        "infected": infected.astype(np.int32),
        "passed": passed,
    }


def _ratio(above: Array, below: Array) -> Array:
    ratio: Array = np.divide(above, below, out=np.zeros(len(above)), where=below > 0)
    return ratio


def _unit(vector: Array) -> Array:
    return vector / (np.linalg.norm(vector) or 1.0)
