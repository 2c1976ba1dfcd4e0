"""Thesis, 4.6: how the models agree, how fast their lists change, and what they foretell."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

import numpy as np
from msgspec import Meta

from ripplerank.arrays import Array
from ripplerank.errors import InputError
from ripplerank.evaluate.contest import CORRELATED, COVERERS, RANKERS, Contest
from ripplerank.evaluate.measures import DEPTH, cells
from ripplerank.evaluate.rivals import RIVALS
from ripplerank.evaluate.task import Findings, Plot, Task, Trial
from ripplerank.evaluate.timeline import ROLES, Timeline
from ripplerank.evaluate.upkeep import UPDATES_PER_STEP, walks_redone
from ripplerank.models.options import Options
from ripplerank.models.tables import Cell, Table
from ripplerank.times import format_duration

_LISTS = (*ROLES, "joint")
_DEPTHS = np.array([5, *range(10, DEPTH + 1, 10)])
_PLOTTED = ("forecast", "guarded", "inc", "t-count", "t-ratio", "count", *RIVALS)
_RUN = 48  # steps in a row, when only some are measured
_CORRELATION_BUDGET = 30_000_000  # instances times steps


class RankingOptions(Options, frozen=True):
    top: Annotated[int, Meta(ge=1, le=DEPTH, description="Places in each list.")] = 10
    steps: Annotated[
        int, Meta(ge=_RUN, description="Measure at most this many steps, in evenly spread runs.")
    ] = 10_000


def run(trial: Trial, options: RankingOptions) -> Findings:
    timeline, parameters = Timeline.of(trial.stream), trial.parameters
    length = max(1, round(parameters.step_length))
    # Each step that is followed by one with instances, once there is something to rank.
    steps = np.unique(parameters.step_of(timeline.spread.time))[1:] - 1
    if not len(steps):
        raise InputError(
            f"all reposts fall in one step of {format_duration(length)}, so there is no next "
            "step to judge by; choose a shorter --half-life or --step"
        )
    if len(steps) > options.steps:
        starts = np.linspace(0, len(steps) - _RUN, options.steps // _RUN, dtype=int)
        steps = steps[(starts[:, None] + np.arange(_RUN)).ravel()]
    probes = min(len(steps), max(10, min(100, _CORRELATION_BUDGET // len(timeline.spread.time))))
    probed = set(steps[(2 * np.arange(probes) + 1) * len(steps) // (2 * probes)].tolist())

    contest = Contest(timeline, parameters)
    with ThreadPoolExecutor(1, "rivals") as pool:
        for done, step in enumerate(steps.tolist()):
            trial.progress("ranking step by step", done, len(steps))
            contest.play(step, step in probed, pool)
    redone = walks_redone(timeline, parameters, trial.progress)
    coverage, pooled = _coverage(contest, options.top, format_duration(length))
    with_inc, *matrices = _correlations(contest, probes)
    tables = [
        coverage,
        _overlap(contest),
        _turnover(contest, options.top, length),
        with_inc,
        _walks(redone, max(1, length // UPDATES_PER_STEP)),
    ]
    return Findings(tables, list(_plots(contest, redone)), [pooled, *matrices])


def _rows(labels: tuple[Cell, ...], values: Array) -> list[list[Cell]]:
    return [[label, *cells(row)] for label, row in zip(labels, values, strict=True)]


def _coverage(contest: Contest, top: int, step: str) -> Iterator[Table]:
    means, pooled = contest.coverage.value[..., top - 1], contest.covered[..., top - 1]
    order = np.argsort(-means[:, -1], kind="stable")
    names, columns = tuple(COVERERS[one] for one in order), ["scorer", *_LISTS]
    note = (
        f"The share of the next {step}'s instances that involve each list's top {top}, or any of "
        f"the three; the mean of {contest.steps:,} steps. Hindsight knows that step, and is the "
        "ceiling for each list."
    )
    yield Table("Next-step coverage", columns, _rows(names, means[order]), note)
    note = f"The same over all {contest.instances:,} instances, so that busy steps count for more."
    rows = _rows(names, pooled[order] / contest.instances)
    yield Table("Next-step coverage, pooled", columns, rows, note)


def _overlap(contest: Contest) -> Table:
    depths = (5, 10, 20, 50, 100)
    rows = _rows(depths, contest.overlap.value.T[np.subtract(depths, 1)])
    return Table("Overlap of inc and t-mdu", ["top", *ROLES], rows, "Mean Jaccard coefficient.")


def _turnover(contest: Contest, top: int, length: int) -> Table:
    lags = [format_duration(lag * length) for lag in contest.staying]
    columns = ["scorer", *(f"{role} {lag}" for lag in lags for role in ROLES)]
    values = np.hstack([one.value[..., top - 1] for one in contest.staying.values()])
    note = (
        f"The Jaccard coefficient of a top {top} and the same list that much later: 1 is no change."
    )
    return Table("Turnover", columns, _rows(RANKERS, values), note)


def _correlations(contest: Contest, probes: int) -> Iterator[Table]:
    note = f"Spearman's, over those with a live instance; the mean of {probes} evenly spread steps."
    rows = _rows(CORRELATED, contest.correlation.value[:, CORRELATED.index("inc")].T)
    yield Table("Rank correlation with inc", ["scorer", *ROLES], rows, note)
    for role, values in zip(ROLES, contest.correlation.value, strict=True):
        rows = _rows(CORRELATED, values)
        yield Table(f"Rank correlation: {role}", ["scorer", *CORRELATED], rows)


def _walks(redone: list[tuple[int, float]], length: int) -> Table:
    note = f"The mean share that one update redoes, at {format_duration(length)} of events each."
    return Table("Walks redone", ["walks", "share"], [list(one) for one in redone], note)


def _plots(contest: Contest, redone: list[tuple[int, float]]) -> Iterator[Plot]:
    depths, coverage = _DEPTHS.tolist(), contest.coverage.value[..., _DEPTHS - 1]
    for index, name in enumerate(_LISTS):
        # Beside a single list, the ceiling is so high that it would squash the others together.
        plotted = (*_PLOTTED, "hindsight") if name == "joint" else _PLOTTED
        lines = {one: cells(coverage[COVERERS.index(one), index]) for one in plotted}
        yield Plot(f"Next-step coverage: {name}", "top K", "share of instances", depths, lines)
    lines = dict(zip(ROLES, map(cells, contest.overlap.value[:, _DEPTHS - 1]), strict=True))
    yield Plot("Overlap of inc and t-mdu", "top K", "Jaccard coefficient", depths, lines)
    for lag, staying in contest.staying.items():
        values = staying.value[:, 0, _DEPTHS - 1]
        lines = {one: cells(values[RANKERS.index(one)]) for one in _PLOTTED}
        title = f"Authors that stay after {lag} step{'s' * (lag > 1)}"
        yield Plot(title, "top K", "Jaccard coefficient", depths, lines)
    walks, shares = np.array(redone).reshape(-1, 2).T
    yield Plot(
        "Walks redone", "walks", "share in one update", walks.tolist(), {"inc": cells(shares)}
    )


TASK = Task(
    "How well each scorer foretells the next step, how they agree, and how fast they change.",
    run,
    RankingOptions,
)
