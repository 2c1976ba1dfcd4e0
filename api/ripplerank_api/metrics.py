"""Each board's metrics, read off its status. The only label is the board."""

from collections.abc import Callable, Iterator

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from ripplerank import times
from ripplerank.snapshot import Status
from ripplerank_api.reader import Reader

# A name that ends in _total is a counter.
METRICS: list[tuple[str, str, Callable[[Status], float | None]]] = [
    ("lag_messages", "Messages in the events topic not yet taken in", lambda s: s.lag),
    ("snapshot_delay_seconds", "From an event's receipt to its snapshot", lambda s: s.delay),
    ("commit_age_seconds", "Since the last commit", lambda s: (times.now() - s.heartbeat) / 1e6),
    ("parked", "1 if the board's state cannot be used", lambda s: s.state == "parked"),
    ("catching_up", "1 until the board reaches the stream", lambda s: s.state == "catching_up"),
    ("incomplete", "1 if events in the window are missing", lambda s: bool(s.complete_since)),
    ("state_bytes", "Size of the stored events", lambda s: s.stored_bytes),
    ("live_instances", "Propagation instances in the scores", lambda s: s.counts.live_instances),
    ("waiting_events", "Events dated after the clock", lambda s: s.counts.waiting),
    ("unresolved_events", "Reposts whose post is unknown", lambda s: s.counts.unresolved),
    ("events_total", "Events read", lambda s: s.counts.read),
    ("refused_total", "Events set aside as invalid", lambda s: s.counts.refused),
    ("duplicates_total", "Events already counted", lambda s: s.counts.duplicates),
    ("late_total", "Events too old on arrival", lambda s: s.counts.late),
]


class BoardMetrics(Collector):
    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    def collect(self) -> Iterator[Metric]:
        reader = self._reader
        yield GaugeMetricFamily("ripplerank_store_up", "1 if the store answers", not reader.trouble)
        for name, meaning, read in METRICS:
            form = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
            family = form(f"ripplerank_{name}", meaning, labels=["board"])
            for board, view in reader.views.items():
                if view.status and (value := read(view.status)) is not None:
                    family.add_metric([board], float(value))
            yield family
