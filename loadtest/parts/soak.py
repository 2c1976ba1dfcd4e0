"""Sizes over a stream twenty retentions long, in which every retention brings new names."""

import time

from loadtest.contestants import usage_of
from ripplerank.simulate.stream import START, Shape, Simulation
from tests.support.processes import Service

RETENTIONS, EVENTS = 20, 100_000


def retention(number):
    simulation = Simulation(Shape.of(EVENTS, hours=10), number, START + number * 36_000)
    lines = b"".join(simulation.lines())
    for field in (b'"user":"', b'"author":"', b'"#'):
        lines = lines.replace(field, b"%br%d_" % (field, number))
    return lines


def measure(servers):
    sizes = {"worker": [], "Redis": [], "serve": [], "SQLite": []}
    with servers.stack() as stack:
        worker, api, data = stack.worker("--half-life", "1h"), stack.api(), stack.folder / "data"
        embedded = stack.enter_context(
            Service(["serve", "--data-dir", data, "--half-life", "1h"], stack.folder / "serve.log")
        )
        for number in range(RETENTIONS):
            lines = retention(number).splitlines()
            for service in (api, embedded):
                for at in range(0, EVENTS, 5000):
                    service.post(b"\n".join(lines[at : at + 5000]))
                service.settled((number + 1) * EVENTS)
            time.sleep(1)
            sizes["worker"].append(round(usage_of(worker)[1]))
            sizes["serve"].append(round(usage_of(embedded)[1]))
            sizes["Redis"].append(
                round(stack.redis.client.info("memory")["used_memory"] / 2**20, 1)
            )
            sizes["SQLite"].append(
                round(sum(path.stat().st_size for path in data.iterdir()) / 2**20, 1)
            )
    servers.redis.client.flushall()
    return sizes
