"""Kafka to REST, draining a backlog of one event a message, from the start of the process."""

import time
from datetime import datetime

from loadtest.cases import Case
from loadtest.contestants import Timing, command_of, race, usage_of

# The likeliest to be fastest go first, so that the others can be stopped early.
PYTHON_PEERS = ("pathway", "bytewax", "zincrby", "quix", "faust")


def drained(stack, api, case):
    """A new worker's timings until REST shows the whole topic, checked: under the default model,
    and under every model. Then the worker."""
    began = time.perf_counter()
    worker = stack.worker("--retention", "none")
    version = max([board["version"] for board in api.get("/v1/status")["boards"]], default=0)

    def until(*states):
        while not any(
            board["state"] in states
            and board["counts"]["read"] == case.known["events"]
            and board["version"] > version
            for board in api.get("/v1/status")["boards"]
        ):
            assert worker.running, worker.output
            time.sleep(0.05)
        wall, (cpu, _, peak) = time.perf_counter() - began, usage_of(worker)
        case.check_guarded(api.lists(k=100), rel=0.01)
        return Timing(wall, cpu, peak)

    return until("catching_up", "live"), until("live"), worker


def measure(servers):
    results = {}
    for name in ("sample", "thesis month"):
        case, runs, restarts = Case(name), [], []
        print(f"{name}: {case.known['events']:,} events", flush=True)
        for _ in range(3):
            with servers.stack() as stack:
                case.publish(stack)
                api = stack.api()
                *timings, worker = drained(stack, api, case)
                worker.kill()
                # The group waits out the dead worker's session before it hands the board on.
                time.sleep(4)
                runs.append(timings)
                worker = drained(stack, api, case)[-1]
                joined = worker.expect(r"(.*) INFO the consumer of \S+batches has started")[1]
                restarts.append(Timing(time.time() - datetime.fromisoformat(joined).timestamp(), 0))
            servers.redis.client.flushall()
        default, every = map(Timing.median, zip(*runs, strict=True))
        restart = Timing.median(restarts)
        results[name] = {"ripplerank": default, "every model": every, "restart": restart}
        print(f"  {results[name]}", flush=True)
        source = f"{servers.kafka.address}/{stack.prefix}.events"
        for peers in (PYTHON_PEERS, ["flink"]):
            entrants = {peer: [*command_of(peer), source, *case.peer_arguments] for peer in peers}
            # On the sample even the slowest finish, so that every peer's output is checked.
            results[name] |= race(entrants, case, servers.redis, 3, stop=name != "sample")
    return results
