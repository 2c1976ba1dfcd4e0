"""The benchmark. Every contestant's output is checked before its time counts.

Usage: python -m loadtest.bench [PART...]

docs/performance.md says what it needs. Each part's results replace its earlier ones, and the tables
and the chart are made of all that are kept.
"""

import argparse
import compileall
import json
import tempfile
from contextlib import ExitStack
from functools import cached_property
from importlib import import_module
from pathlib import Path

from loadtest import report
from loadtest.contestants import HOME
from tests.support.servers import Kafka, Redis
from tests.support.stack import Stack

PARTS = ("files", "drain", "live", "soak", "refresh", "large")


class Servers(ExitStack):
    """Started when first needed, and shared by all the contestants of a part."""

    def _folder(self):
        return Path(self.enter_context(tempfile.TemporaryDirectory(prefix="bench-")))

    @cached_property
    def redis(self):
        return self.enter_context(Redis(self._folder(), "--appendonly", "no"))

    @cached_property
    def kafka(self):
        return self.enter_context(Kafka(self._folder()))

    def stack(self):
        """Ours runs with Redis's persistence on, and the peers with it off."""
        self.redis.client.config_set("appendonly", "yes")
        stack = Stack(self.kafka, self.redis, self._folder())
        stack.callback(self.redis.client.config_set, "appendonly", "no")
        return stack


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; `report` runs none"
    )
    chosen = parser.parse_args().parts or PARTS
    if unknown := set(chosen) - {*PARTS, "report"}:
        parser.error(f"there is no part {unknown.pop()}")
    HOME.mkdir(parents=True, exist_ok=True)
    # As an installed package has it, and the peers do, even where Python is told to write none.
    for package in ("service", "workers", "api", "cli"):
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)
    for part in [part for part in chosen if part != "report"]:
        with Servers() as servers:
            found = import_module(f"loadtest.parts.{part}").measure(servers)
        (HOME / f"{part}.json").write_text(json.dumps(found))
        print(part, json.dumps(found), flush=True)
    report.write()


if __name__ == "__main__":
    main()
