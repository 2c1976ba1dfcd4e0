"""The way in for writes, which the API is handed and does not build."""

from typing import Protocol

from ripplerank.decisions import Decisions
from ripplerank.events.batch import Batch


class Gateway(Protocol):
    @property
    def decisions(self) -> Decisions: ...

    def submit(self, batch: Batch) -> None:
        """Block until the events are durable, or raise UnavailableError. Repeating it is safe."""
