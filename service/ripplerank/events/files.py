"""Reading files of events as a stream of batches, in bounded memory."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import BinaryIO

import msgspec
import pyarrow as pa

from ripplerank import times
from ripplerank.errors import InputError
from ripplerank.events.batch import MAX_EVENT_BYTES, Batch
from ripplerank.events.decode import decode_lines
from ripplerank.events.lines import Lines

STDIN = "-"

_BLOCK_BYTES = 4 << 20
_THREADS = min(4, os.cpu_count() or 1)


def read_files(
    paths: Iterable[str | os.PathLike[str]], on_bytes: Callable[[int], object] = lambda size: None
) -> Iterator[Batch]:
    """Batches in file order, decoded a few blocks ahead on other threads."""
    names = [os.fspath(path) for path in paths]
    for name in names:
        if name != STDIN and not Path(name).exists():
            raise InputError(f"{name}: no such file")
    with ThreadPoolExecutor(_THREADS, "decode") as pool:
        ahead: deque[Future[Batch]] = deque()
        for name in names:
            for lines in _blocks(name, on_bytes):
                ahead.append(pool.submit(_decode, lines, name))
                if len(ahead) > _THREADS:
                    yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()


def _decode(lines: Lines, name: str) -> Batch:
    batch = decode_lines(lines)
    batch.refused = [msgspec.structs.replace(one, source=name) for one in batch.refused]
    return batch


def _blocks(name: str, on_bytes: Callable[[int], object]) -> Iterator[Lines]:
    try:
        stream: BinaryIO = sys.stdin.buffer if name == STDIN else pa.input_stream(name)
        first, rest = 1, b""
        while block := stream.read(_BLOCK_BYTES):
            on_bytes(len(block))
            end = block.rfind(b"\n") + 1
            if end:
                lines = Lines.numbered(
                    b"".join([rest, memoryview(block)[:end]]), first, times.now()
                )
                first, rest = first + len(lines), b""
                yield lines
            rest = (rest + block[end:])[: MAX_EVENT_BYTES + 1]
        if rest:
            yield Lines.numbered(rest, first, times.now())
    except OSError as error:
        raise InputError(f"{name}: {error}") from error
