"""Ends a worker that has stalled or hit a bug. Its supervisor restarts it; nothing is skipped."""

import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from ripplerank.errors import RipplerankError

log = logging.getLogger("ripplerank.worker")


def halt(cause: BaseException | str) -> NoReturn:
    """Exit at once. An orderly stop could commit past the work that failed."""
    unexpected = (
        cause
        if isinstance(cause, BaseException) and not isinstance(cause, RipplerankError)
        else None
    )
    log.critical("stopping: %s", cause, exc_info=unexpected)
    os._exit(1)


class Watchdog:
    """Loops report each turn, idle ones too; one that stops turning ends the process."""

    def __init__(self, patience_seconds: float) -> None:
        self._patience = patience_seconds
        self._beats: dict[str, float] = {}

    def start(self) -> None:
        threading.excepthook = lambda failure: halt(failure.exc_value or "a thread failed")
        threading.Thread(target=self._run, name="watchdog", daemon=True).start()

    def beat(self, loop: str) -> None:
        self._beats[loop] = time.monotonic()

    @contextmanager
    def watching(self, loop: str) -> Iterator[None]:
        self.beat(loop)
        try:
            yield
        finally:
            self._beats.pop(loop, None)

    def _run(self) -> None:
        while True:
            time.sleep(min(1.0, self._patience / 4))
            for loop, last in list(self._beats.items()):
                if time.monotonic() - last > self._patience:
                    halt(f"{loop} has made no progress for {self._patience:g} s")
