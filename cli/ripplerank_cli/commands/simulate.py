import json
import sys
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, TextIO

import click
lazy from msgspec.json import encode

lazy from ripplerank.simulate.readers import Readers
lazy from ripplerank.simulate.stream import PRESETS, Shape, Simulation
lazy from ripplerank.simulate.topical import TopicalNetwork

# The options of each generator, with their defaults.
_GENERATORS: dict[str, dict[str, Any]] = {
    "cascades": {"events": None, "hours": None, "preset": None},
    "topics": {"users": 1000, "topics": 20, "width": 0.1, "hours": 72},
    "readers": {"users": 20, "topics": 12, "hours": 120 * 24},
}


@click.command()
@click.option(
    "--generator", type=click.Choice(list(_GENERATORS)), default="cascades", show_default=True
)
@click.option("--events", type=click.IntRange(1, 10**8), metavar="N", help="[default: 100,000]")
@click.option(
    "--hours",
    type=click.FloatRange(0.05, 20_000),
    metavar="H",
    help="[default: 72; for readers, 2,880]",
)
@click.option(
    "--preset", type=click.Choice(["thesis-month"]), help="Take the shape of a real stream."
)
@click.option(
    "--users", type=click.IntRange(10, 100_000), metavar="N", help="[topics: 1,000; readers: 20]"
)
@click.option(
    "--topics", type=click.IntRange(3, 200), metavar="K", help="[topics: 20; readers: 12]"
)
@click.option(
    "--width",
    type=click.FloatRange(0, 0.5, min_open=True),
    metavar="X",
    help="Of each range of true scores.  [topics: 0.1]",
)
@click.option("--seed", type=click.IntRange(0), default=0, metavar="S", show_default=True)
@click.option("--truth", type=click.File("w"), help="Write what was planted here.")
def simulate(generator: str, seed: int, truth: TextIO | None, **options: Any) -> None:
    """Write a synthetic stream to standard output.

    cascades: power-law cascades, hashtags that come in bursts, and a ring of four accounts that
    repost each other. With --preset, --events scales the preset.

    topics: a follow network with viral topics, and viral and susceptible users in each.

    readers: users whose reposts depend on the author, on how many have shown them the post, on
    its topic, and on interests that change.
    """
    given = {name: value for name, value in options.items() if value is not None}
    if foreign := sorted(given.keys() - _GENERATORS[generator].keys()):
        raise click.UsageError(f"--generator {generator} does not take --{foreign[0]}")
    own: dict[str, Any] = _GENERATORS[generator] | given | {"seed": seed}
    planted, lines = _cascades(**own) if generator == "cascades" else _with_text(generator, own)
    if truth:
        json.dump(planted.truth(), truth, indent=2)
    sys.stdout.buffer.writelines(lines)


def _cascades(
    events: int | None, hours: float | None, preset: str | None, seed: int
) -> tuple[Any, Iterable[bytes]]:
    shape = PRESETS[preset] if preset else Shape.of(events or 100_000)
    shape = replace(shape.resized(events or shape.events), hours=hours or shape.hours)
    simulation = Simulation(shape, seed)
    return simulation, simulation.lines()


def _with_text(generator: str, options: dict[str, Any]) -> tuple[Any, Iterable[bytes]]:
    planted = TopicalNetwork(**options) if generator == "topics" else Readers(**options)
    return planted, (encode(event) + b"\n" for event in planted.events())


COMMANDS = [simulate]
