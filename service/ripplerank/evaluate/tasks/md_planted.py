"""Thesis, 3.4.2: does md find what the generator planted?"""

import time
from typing import Annotated

import numpy as np
from msgspec import Meta

from ripplerank.evaluate.task import Findings, Task, Trial
from ripplerank.models.options import Options
from ripplerank.models.tables import Cell, Table
lazy from ripplerank.models.loading import load_stream
lazy from ripplerank.models.md.generator import plant
lazy from ripplerank.models.md.model import FACTORS, MutualDependency


class PlantedOptions(Options, frozen=True):
    users: Annotated[int, Meta(ge=100, le=100_000, description="Users to generate.")] = 1000
    planted_items: Annotated[int, Meta(ge=10, le=1000, description="Items to generate.")] = 500
    width: Annotated[float, Meta(gt=0, le=0.5, description="Of each range of true scores.")] = 0.3
    seeds: Annotated[int, Meta(ge=1, le=100, description="Networks to average over.")] = 5


def run(trial: Trial, options: PlantedOptions) -> Findings:
    precisions: dict[tuple[str, str], list[float]] = {}
    seconds = []
    for seed in range(trial.seed, trial.seed + options.seeds):
        trial.progress("fitting md on generated networks", seed - trial.seed, options.seeds)
        events, *truths = plant(options.users, options.planted_items, options.width, seed)
        began = time.perf_counter()
        fitted = MutualDependency.fit(load_stream([events]))
        seconds.append(time.perf_counter() - began)
        for factor, truth in zip(FACTORS, truths, strict=True):
            roster = fitted.items if factor.subject == "item" else fitted.users
            shuffle = np.random.default_rng(seed).random(len(roster))
            for model, name in factor.columns.items():
                scores = np.where(fitted.arrays[factor.ranked], fitted.arrays[name], -1)
                top = np.lexsort((shuffle, -scores))[: len(truth)]
                precision = np.isin(top, roster.find(truth)).mean()
                precisions.setdefault((factor.title.lower(), model), []).append(float(precision))
    rows: list[list[Cell]] = [
        [*key, float(np.mean(found)), min(found), max(found)] for key, found in precisions.items()
    ]
    note = (
        f"The top tenth of {options.planted_items:,} items and the top hundredth of "
        f"{options.users:,} users, over {options.seeds} seeds. "
        f"Loading and fitting one network took {np.median(seconds):.1f} s."
    )
    columns = ["list", "model", "precision", "lowest", "highest"]
    return Findings([Table("Precision on planted networks", columns, rows, note)])


TASK = Task(
    "Whether md and its baselines find what was planted; needs no file.", run, PlantedOptions
)
