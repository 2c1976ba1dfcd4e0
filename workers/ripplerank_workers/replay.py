"""Building a new board from files or from a range of the events topic, in this process.

The board is registered as held, so that no scorer touches it, and is released when it is complete.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import msgspec

from ripplerank.catalog import BoardSpec
from ripplerank.decisions import Decisions
from ripplerank.events.batch import Batch
from ripplerank.snapshot import board_space, mirror
from ripplerank.store import Store
from ripplerank_workers.kafka.backfill import begin_backfill
from ripplerank_workers.kafka.cluster import Cluster
from ripplerank_workers.scorer import Scorer, take_lease
from ripplerank_workers.sources import Pace

Progress = Callable[[int], object]  # is told how many more messages have been read


@contextmanager
def building(spec: BoardSpec, store: Store, decisions: Decisions, by: str) -> Iterator[Scorer]:
    """A new board's scorer. If the work fails or is interrupted, the board is removed again."""
    spec = decisions.create_board(msgspec.structs.replace(spec, held=True), by)
    lease = None
    try:
        mirror(store, decisions.catalog)
        taken = take_lease(store, decisions, spec.name)
        scorer = Scorer(spec, store, taken, decisions)
        lease = taken
        yield scorer
        decisions.sync()
        scorer.tick("catching_up" if spec.stop is None else "finished", 0, closing=True)
    except BaseException:
        decisions.remove_board(spec.name, by)
        if lease:  # otherwise the space held someone else's state
            store.drop(board_space(spec.name))
        raise
    else:
        seeded = 0 if scorer.state.origin else scorer.state.commits
        decisions.update_board(msgspec.structs.replace(spec, held=False, seeded=seeded))
    finally:
        mirror(store, decisions.catalog)


def replay_batches(scorer: Scorer, batches: Iterable[Batch], speed: float | None) -> None:
    for batch in Pace(speed).of(batches):
        scorer.apply(batch, {})
        scorer.tick("catching_up", None, eager=speed is not None)


def replay_topic(scorer: Scorer, cluster: Cluster, speed: float | None, progress: Progress) -> None:
    end = scorer.spec.stop or cluster.ends("events")
    pace = Pace(speed)
    for parcel in begin_backfill(scorer, cluster, end):
        for batch in pace.split(parcel.batch):
            scorer.apply(batch, {})
            scorer.tick("catching_up", None, eager=speed is not None)
        scorer.apply(Batch(), {parcel.partition: parcel.end})
        progress(parcel.end - parcel.start)
