import json
import sys
from dataclasses import replace
from typing import TextIO

import click


@click.command()
@click.option("--events", type=click.IntRange(1, 10**8), metavar="N", help="[default: 100,000]")
@click.option("--hours", type=click.FloatRange(0.05, 20_000), metavar="H", help="[default: 72]")
@click.option(
    "--preset", type=click.Choice(["thesis-month"]), help="Take the shape of a real stream."
)
@click.option("--seed", type=click.IntRange(0), default=0, metavar="S", show_default=True)
@click.option("--truth", type=click.File("w"), help="Write the ring and the widest spreaders here.")
def simulate(
    events: int | None, hours: float | None, preset: str | None, seed: int, truth: TextIO | None
) -> None:
    """Write a synthetic stream to standard output.

    It has power-law cascades, hashtags that come in bursts, and a ring of four accounts that
    repost each other. With --preset, --events scales the preset.
    """
    from ripplerank.simulate.stream import PRESETS, Shape, Simulation

    shape = PRESETS[preset] if preset else Shape.of(events or 100_000)
    shape = replace(shape.resized(events or shape.events), hours=hours or shape.hours)
    simulation = Simulation(shape, seed)
    if truth:
        json.dump(simulation.truth(), truth, indent=2)
    sys.stdout.buffer.writelines(simulation.lines())


COMMANDS = [simulate]
