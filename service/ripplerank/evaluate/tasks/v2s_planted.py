"""Thesis, 5.6.2: does V2S find what the generator planted?"""

from typing import Annotated

import numpy as np
from msgspec import Meta

from ripplerank.evaluate.task import Findings, Task, Trial
from ripplerank.models.options import Options, silent
from ripplerank.models.tables import Cell, Table
from ripplerank.models.v2s.options import V2SOptions
lazy from ripplerank.evaluate import readings
lazy from ripplerank.simulate.topical import TopicalNetwork


class PlantedOptions(Options, frozen=True):
    users: Annotated[int, Meta(ge=100, le=100_000, description="Users to generate.")] = 1000
    planted_topics: Annotated[int, Meta(ge=3, le=200, description="Topics to generate.")] = 20
    topic_width: Annotated[
        float, Meta(gt=0, le=0.5, description="Of each range of true scores by topic.")
    ] = 0.1
    seeds: Annotated[int, Meta(ge=1, le=100, description="Networks to average over.")] = 5


def run(trial: Trial, options: PlantedOptions) -> Findings:
    precisions: dict[tuple[str, str], list[float]] = {}
    areas: dict[str, list[tuple[float, float]]] = {}
    for seed in range(trial.seed, trial.seed + options.seeds):
        trial.progress("fitting V2S on generated networks", seed - trial.seed, options.seeds)
        network = TopicalNetwork(options.users, options.planted_topics, options.topic_width, seed)
        for ranking, method, precision in readings.precisions(network, seed):
            precisions.setdefault((ranking, method), []).append(precision)
        seen = network.observations
        early = seen.post < 0.8 * len(seen.author)
        split = seen.take(early), seen.take(~early)
        for method, area in readings.auprcs(*split, V2SOptions(), seed, silent).items():
            areas.setdefault(method, []).append(area)
    found: list[list[Cell]] = [
        [*key, float(np.mean(one)), min(one), max(one)] for key, one in sorted(precisions.items())
    ]
    foreseen = [[method, *np.mean(one, axis=0).tolist()] for method, one in areas.items()]
    note = f"{options.users:,} users, {options.planted_topics} topics, {options.seeds} seeds."
    columns = ["list", "method", "precision", "lowest", "highest"]
    return Findings(
        [
            Table("Precision on planted topics", columns, found, note),
            Table("AUPRC on the last fifth", ["method", "global", "personalised"], foreseen, note),
        ]
    )


TASK = Task(
    "Whether V2S and its baselines find what was planted; needs no file.", run, PlantedOptions
)
