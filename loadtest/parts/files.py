"""File to rankings, whole process."""

import math

from loadtest.cases import Case, available
from loadtest.contestants import Timing, command_of, race, timed
from tests.support.processes import RIPPLERANK

# The likeliest to be fastest go first, so that the others can be stopped early.
SMALL, LARGE = (
    ("bytewax", "zincrby", "pathway", "flink"),
    ("pathway", "flink", "bytewax", "zincrby"),
)
INPUTS = {"conference": SMALL, "congress": SMALL, "cascades": SMALL} | dict.fromkeys(
    ("thesis month", "one giant hub", "all ids new", "long ids", "4 KB events", "many deletions"),
    LARGE,
)


def measure(servers, inputs=INPUTS, repeats=3, patience=math.inf):
    """A peer is stopped once it has taken `patience` times our time."""
    commands, results = {name: command_of(name) for name in ("plain loop", *SMALL)}, {}
    for name in filter(available, inputs):
        case = Case(name)
        print(f"{name}: {case.known['events']:,} events", flush=True)
        ours = [
            *RIPPLERANK,
            "score",
            case.path,
            "--json",
            "--top",
            100,
            "--retention",
            "none",
            "--at",
            case.known["last"],
        ]
        runs = [timed(ours) for _ in range(repeats + 1)][1:]  # the first warms the caches
        for _, report in runs:
            case.check_guarded(report)
        own = Timing.median(timing for timing, _ in runs)
        print(f"  ripplerank   {own}", flush=True)
        entrants = {
            peer: [*commands[peer], case.path, *case.peer_arguments]
            for peer in ("plain loop", *inputs[name])
        }
        peers = race(entrants, case, servers.redis, repeats, patience * own.wall)
        results[name] = {"ripplerank": own} | peers
    return results
