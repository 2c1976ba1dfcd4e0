"""Reading files of events as a stream of batches, in bounded memory."""

import os
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from queue import Empty, Queue

import msgspec
import pyarrow as pa

from ripplerank.errors import InputError
from ripplerank.events.batch import SMALL_BATCH, Batch
from ripplerank.events.reading import UNAIDED, Reading
from ripplerank.events.sources import STDIN, Path, file_jobs, files_in
from ripplerank.events.text import Job

__all__ = ["STDIN", "read_files"]

MAX_REFUSED_IN_A_ROW = 100_000

_THREADS = min(4, os.cpu_count() or 1)
_BLOCKS_AHEAD = 16  # enough to keep decoding while the engine is being loaded


def read_files(
    paths: Iterable[Path],
    on_bytes: Callable[[int], object] = lambda size: None,
    reading: Reading = UNAIDED,
) -> Iterator[Batch]:
    """The batches of files, folders and `-`, in order. `on_bytes` hears of the bytes as stored,
    from another thread. Each warning is given once."""
    names, skipped = files_in(paths)
    if skipped:
        yield Batch(
            warnings=[f"{name}: skipped, since its name is not a data file's" for name in skipped]
        )
    jobs = (
        partial(_from_source, job, source)
        for name in names
        for source, job in file_jobs(name, reading, on_bytes)
    )
    told: set[str] = set()
    refused = 0
    for batch in _ahead(jobs):
        batch.warnings = [warning for warning in batch.warnings if warning not in told]
        told.update(batch.warnings)
        refused = 0 if len(batch.events) or batch.ignored else refused + len(batch.refused)
        yield batch
        if refused > MAX_REFUSED_IN_A_ROW:
            raise InputError(f"{batch.refused[-1]}; giving up after {refused:,} refusals in a row")


def _from_source(job: Job, source: str) -> Batch:
    try:
        batch = job()
    except InputError as error:
        raise type(error)(f"{source}: {error}") from None
    batch.refused = [msgspec.structs.replace(one, source=source) for one in batch.refused]
    batch.warnings = [f"{source}: {warning}" for warning in batch.warnings]
    return batch


def _ahead(jobs: Generator[Job]) -> Iterator[Batch]:
    """Runs a few jobs ahead. They are fetched on a thread of their own, so that a finished batch
    never waits for a pipe that has gone quiet. Small batches that are ready together are joined."""
    futures: Queue[Future[Batch] | BaseException | None] = Queue(_BLOCKS_AHEAD)
    pool = ThreadPoolExecutor(_THREADS, "decode")

    def fetch() -> None:
        try:
            for job in jobs:
                futures.put(pool.submit(job))  # fails, and so ends this, once the pool is shut
            futures.put(None)
        except BaseException as error:
            futures.put(error)
        finally:
            jobs.close()

    def is_ready() -> bool:
        head = None if futures.empty() else futures.queue[0]
        return isinstance(head, Future) and head.done() and not head.exception()

    threading.Thread(target=fetch, name="read", daemon=True).start()
    try:
        held: list[Batch] = []
        while (future := futures.get()) is not None:
            if isinstance(future, BaseException):
                raise future
            held.append(future.result())
            small = sum(len(one.events) + len(one.refused) for one in held) < SMALL_BATCH
            if not (small and len(held) < _BLOCKS_AHEAD and is_ready()):
                yield Batch.join(held)
                held = []
    finally:
        pool.shutdown(cancel_futures=True)
        pa.default_memory_pool().release_unused()  # scoring comes next, and is the peak
        with suppress(Empty):
            while True:
                futures.get_nowait()
