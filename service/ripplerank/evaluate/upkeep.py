"""How many of the stored walks an update redoes (thesis, fig. 4.6)."""

import numpy as np

from ripplerank.evaluate.timeline import Replay, Timeline
from ripplerank.models.options import Progress
from ripplerank.parameters import Parameters

UPDATES_PER_STEP = 240  # the thesis's 15 seconds, at its step of an hour

_PLACES, _UPDATES = 10, 20


def walks_redone(
    timeline: Timeline, parameters: Parameters, progress: Progress
) -> list[tuple[int, float]]:
    """At evenly spread places: the number of walks, and the mean share that an update redid."""
    replay, time = Replay(timeline, parameters, walks_from=0), timeline.spread.time
    engine, length = replay.engine, max(1, int(parameters.step_length / UPDATES_PER_STEP))
    found, clock = [], -1
    for place in range(1, _PLACES + 1):
        progress("counting redone walks", place, _PLACES)
        replay.advance(clock := max(clock, int(time[len(time) * place // (_PLACES + 1)])))
        shares = []
        for _ in range(_UPDATES):
            if (next_one := np.searchsorted(time, clock, "right")) == len(time):
                break
            engine.propagation_ranks()
            walks = engine.walks
            assert walks is not None
            before = walks.redrawn
            replay.advance(clock := int(time[next_one]) + length - 1)
            engine.settle()
            # When much changes, the engine draws them all afresh.
            shares.append((walks.redrawn - before) / len(walks) if engine.walks is walks else 1.0)
        if shares:
            nodes = sum(map(np.count_nonzero, engine.settle().reach[::2]))
            found.append((int(nodes), float(np.mean(shares))))
    return sorted(found)
