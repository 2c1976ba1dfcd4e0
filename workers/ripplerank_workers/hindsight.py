"""Working out the rankings of steps that went by unranked, with an engine of its own."""

from collections.abc import Iterator, Mapping

from ripplerank.arrays import numbers
from ripplerank.engine.clock import Moment
from ripplerank.engine.engine import Engine
from ripplerank.engine.signals import companions, signal_lists
from ripplerank.events.batch import Batch, Events, select, unpack
from ripplerank.parameters import TEMPORAL_MODELS
from ripplerank.rankings import ITEM_LISTS
from ripplerank.snapshot import HISTORY_DEPTH, Ranking, Snapshot

Chunk = tuple[int, int, bytes]  # the oldest time, the newest, and the packed events


def with_signals(engine: Engine, version: int, models: Mapping[str, Ranking], k: int) -> Snapshot:
    further = Ranking(engine.clock.read().time, signal_lists(engine, k))
    listed = Snapshot(version, dict(models), further).lists()
    items = {key for name, _, top in listed if name in ITEM_LISTS for key in top.ids}
    return Snapshot(version, dict(models), further, companions(engine, items))


def replay(
    engine: Engine, chunks: list[Chunk], steps: list[int]
) -> Iterator[tuple[int, Snapshot] | None]:
    """The time and the lists at the end of each of these steps, which are in order. None marks a
    place to pause. `engine` is empty, and knows the erasures and the exclusions."""
    parameters = engine.parameters
    ends = [parameters.end_of(step) for step in steps]
    needed_from = parameters.window_start(ends[0]) - parameters.reach
    chunks = [chunk for chunk in chunks if chunk[1] >= needed_from]
    opened: list[Events] = []  # the events of unpacked chunks that are still to come
    for end in ends:
        engine.clock.resume(Moment(end, firm=True))
        due, chunks = (
            [data for oldest, _, data in chunks if oldest <= end],
            [chunk for chunk in chunks if chunk[0] > end],
        )
        opened = [rest for events in opened if len(rest := _add_until(engine, events, end))]
        for data in due:
            opened.append(_add_until(engine, unpack(data), end))
            yield None
        models = {
            model: Ranking(end, engine.top(model, HISTORY_DEPTH)) for model in TEMPORAL_MODELS
        }
        yield end, with_signals(engine, 0, models, HISTORY_DEPTH)


def _add_until(engine: Engine, events: Events, end: int) -> Events:
    """Gives the later ones."""
    due = numbers(events["time"]) <= end
    if due.any():
        engine.add(Batch(select(events, due)))
    return select(events, ~due)
