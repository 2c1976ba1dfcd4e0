"""The engine in this process: refresh after 1,000 reposts, and `inc` against `t-mdu`."""

import itertools
import json
import os
import statistics
import sys
import time
from pathlib import Path

import numpy as np

from loadtest.cases import Case
from loadtest.contestants import HOME, PEERS, python_with, timed

ROUNDS = 15


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def in_own_process(name):
    """Apart from the benchmark, so that the memory is the engine's alone."""
    from ripplerank.engine.engine import Engine
    from ripplerank.engine.scores import Scores
    from ripplerank.events.batch import Batch, Kind
    from ripplerank.events.files import read_files
    from ripplerank.parameters import Parameters

    case, engine, last = Case(name), Engine(Parameters.parse(retention=None)), [Batch()] * 2
    began = time.perf_counter()
    for batch in read_files([case.path]):
        engine.add(last.pop(0))
        last.append(batch)
    reading = time.perf_counter() - began
    events = Batch.join(last).events
    reposts = np.flatnonzero(np.array(events["kind"]) == Kind.REPOST)
    cuts = [0, *reposts[-1000 * ROUNDS :: 1000], len(events)]
    times = []
    for start, end in itertools.pairwise(cuts):
        batch = Batch(events[start:end])
        times.append(seconds(lambda batch=batch: (engine.add(batch), engine.top("guarded", 100))))
    case.check_guarded(
        {name: top.rows() for name, top in engine.top("guarded", 100).items()}, rel=0.01
    )
    resident = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    graph, unit = engine.graph, engine.settle().unit
    np.save(HOME / "edges.npy", graph.author_reposter.pairs[1:])

    def afresh(model):
        scores = Scores(graph, engine.parameters, unit)
        return scores.mdu(None) if model == "t-mdu" else scores.inc(*engine.propagation_ranks())

    found = {
        model: statistics.median(seconds(lambda m=model: afresh(m)) for _ in range(3))
        for model in ("inc", "t-mdu")
    }
    return found | {
        "refresh": statistics.median(times[1:]),
        "bytes per instance": resident / graph.instances,
        "instances": graph.instances,
        "rate": case.known["events"] / (reading + times[0]),
    }


def measure(servers):
    results = {}
    for name in ("ten months' worth", "thesis month"):
        Case(name)
        timing, results[name] = timed([sys.executable, "-m", __name__, name])
        results[name]["peak megabytes"] = timing.megabytes
    results["thesis month"]["igraph"] = timed(
        [python_with("igraph"), PEERS / "with_igraph.py", HOME / "edges.npy"]
    )[1]
    return results


if __name__ == "__main__":
    print(json.dumps(in_own_process(sys.argv[1])))
