"""Which of a board's lists to work out next, so that the slow ones do not hold up the rest."""

from collections.abc import Callable
from typing import Literal

from msgspec.structs import replace

from ripplerank.engine.engine import Engine
from ripplerank.parameters import TEMPORAL_MODELS
from ripplerank.rankings import MAX_K
from ripplerank.snapshot import Ranking, Snapshot
from ripplerank.times import MINUTE, SECOND
from ripplerank_workers.budget import Budget
from ripplerank_workers.hindsight import with_signals

Load = Literal["quiet", "busy", "behind"]

MAIN = "main"  # the job of all the models that have none of their own
# The share of the time that each job may take. Behind a backlog, taking it in matters more than
# showing each stage of it.
SHARES: dict[str, dict[Load, float]] = {
    MAIN: {"quiet": 1 / 2, "busy": 1 / 2, "behind": 1 / 20},
    "forecast": {"quiet": 1 / 10, "busy": 1 / 10, "behind": 0},
    "t-mdu": {"quiet": 1 / 10, "busy": 1 / 100, "behind": 0},
    "signals": {"quiet": 1 / 4, "busy": 1 / 48, "behind": 0},
}
_BRIEF = SECOND // 50
_LONGEST_WAIT = 5 * MINUTE  # of a job with no share, for a board may never catch up


class Refresher:
    def __init__(self, engine: Engine, now: Callable[[], int]) -> None:
        self.stale = set(SHARES)
        self._engine, self._now = engine, now
        self._budgets = {job: Budget() for job in SHARES}

    def outdate(self) -> None:
        self.stale = set(SHARES)

    def due(self, load: Load) -> list[str]:
        """The first stale job that has rested enough, and any others that are soon done. A slow
        one thus runs while the main job rests, after its lists have gone out."""
        now, budgets = self._now(), self._budgets
        rested = [
            job
            for job, shares in SHARES.items()
            if job in self.stale and self._has_rested(job, shares[load], now)
        ]
        if MAIN in self.stale and MAIN not in rested:  # the brief ones wait to go with it
            return [job for job in rested if budgets[job].cost >= _BRIEF][:1]
        return rested[:1] + [job for job in rested[1:] if budgets[job].cost < _BRIEF]

    def _has_rested(self, job: str, share: float, now: int) -> bool:
        budget = self._budgets[job]
        return budget.allows(now, share) if share else now - budget.began > _LONGEST_WAIT

    def run(self, jobs: list[str], last: Snapshot, version: int, behind: bool = False) -> Snapshot:
        """`last`, with the lists of these jobs renewed."""
        engine, snapshot, asked = self._engine, replace(last, version=version), self._now()
        if not behind:
            # Its cost follows the events, so waiting longer between refreshes would not cut it.
            engine.settle()
        for job in jobs:
            began = self._now()
            if job == "signals":
                snapshot = with_signals(engine, version, snapshot.models, MAX_K)
            else:
                clock = engine.clock.read().time
                models = [one for one in TEMPORAL_MODELS if one not in SHARES]
                fresh = {
                    model: Ranking(clock, engine.top(model, MAX_K))
                    for model in (models if job == MAIN else [job])
                }
                snapshot = replace(snapshot, models=snapshot.models | fresh)
            # The first time goes on loading kernels.
            self._budgets[job].spent(asked, asked + (self._now() - began if last.models else 0))
            self.stale.discard(job)
        return snapshot
