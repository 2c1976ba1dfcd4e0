"""Where bytes come from: files, folders, pipes, and the archives that they may hold."""

import os
import pathlib
import select
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import IO, Any
lazy import lzma
lazy import tempfile
lazy import zipfile
lazy import zlib

from ripplerank import times
from ripplerank.errors import InputError, TooLargeError
from ripplerank.events.reading import Reading
from ripplerank.events.streams import CHUNK_BYTES, COMPRESSIONS, decompressed, packaging, peek
from ripplerank.events.text import Job, text_jobs
lazy from ripplerank.events.tables.frames import parquet_jobs

STDIN = "-"
MAX_LAYERS = 3  # of archives within archives
MAX_COPY_BYTES = 4 << 30  # of a zip or Parquet file that must be copied to be read out of order

Path = str | os.PathLike[str]

_PATIENCE = 0.05  # seconds for which a pipe may fill a chunk once it has given something
_SUFFIXES = ".json .jsonl .ndjson .csv .tsv .txt .log .parquet .gz .bz2 .xz .zst .zip".split()


def files_in(paths: Iterable[Path]) -> tuple[list[str], list[str]]:
    """The files to read, with folders opened, and the files in folders that are passed over."""
    names, skipped = [], []
    for name in (os.fspath(path) for path in paths):
        path = pathlib.Path(name)
        if name != STDIN and not os.access(path, os.F_OK):
            raise InputError(f"{name}: no such file")
        if name == STDIN or not path.is_dir():
            names.append(name)
            continue
        inside = [one for one in path.rglob("*") if not _hidden(one.relative_to(path))]
        inside = sorted(one for one in inside if one.is_file())
        if not any(map(_is_data, inside)):
            raise InputError(f"{name}: the folder holds no data files")
        names += [str(one) for one in inside if _is_data(one)]
        skipped += [str(one) for one in inside if not _is_data(one)]
    return names, skipped


def _hidden(path: pathlib.PurePath) -> bool:
    return any(part.startswith((".", "__MACOSX", "_SUCCESS")) for part in path.parts)


def _is_data(path: pathlib.PurePath) -> bool:
    if path.stem.upper() in ("README", "LICENSE"):
        return False
    return path.suffix.lower() in _SUFFIXES or not path.suffix[1:2].isalpha()


def stored_size(paths: Iterable[Path]) -> int | None:
    """The bytes that reading these will take in, unless one is a pipe."""
    names = files_in(paths)[0]
    if STDIN in names or not all(pathlib.Path(name).is_file() for name in names):
        return None
    return sum(pathlib.Path(name).stat().st_size for name in names)


@contextmanager
def _named(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}") from None
    except InputError as error:
        raise type(error)(f"{name}: {error}") from None


def file_jobs(
    name: str, reading: Reading, on_bytes: Callable[[int], object]
) -> Iterator[tuple[str, Job]]:
    """The work of decoding a file, each piece with the name of the file or member it is from."""
    with _named(name), ExitStack() as stack:
        # Unbuffered, so that a read gives what has arrived and holds no lock at exit.
        stream: Any = (
            getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
            if name == STDIN
            else stack.enter_context(pathlib.Path(name).open("rb", buffering=0))
        )
        regular = name != STDIN and stat.S_ISREG(os.fstat(stream.fileno()).st_mode)
        if regular and (kind := packaging(stream.read(8))) in ("zip", "parquet"):
            size, told = os.fstat(stream.fileno()).st_size, 0
            for found in _seeking_jobs(kind, stream, name, reading, 1):
                on_bytes(step := max(0, stream.tell() - told))
                told += step
                yield found
            on_bytes(size - told)
            return
        if regular:
            stream.seek(0)
        chunks = _chunks(stream) if stream.seekable() else iter(partial(_gather, stream), b"")
        yield from _jobs(_counted(chunks, on_bytes), name, reading, 0)


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    """Longer where lines are over a kilobyte, or too few would share a batch's fixed cost."""
    size = CHUNK_BYTES
    while chunk := file.read(size):
        yield chunk
        size = CHUNK_BYTES * (4 if 0 < chunk.count(b"\n", 0, 64 << 10) < 64 else 1)


def _counted(chunks: Iterable[bytes], on_bytes: Callable[[int], object]) -> Iterator[bytes]:
    for chunk in chunks:
        on_bytes(len(chunk))
        yield chunk


def _gather(pipe: IO[bytes]) -> bytes:
    data = bytearray(pipe.read(1 << 16) or b"")
    deadline = time.monotonic() + _PATIENCE
    while data and len(data) < CHUNK_BYTES and os.name == "posix":
        left = deadline - time.monotonic()
        if left <= 0 or not select.select([pipe], [], [], left)[0]:
            break
        if not (more := pipe.read(1 << 16)):
            break
        data += more
    return bytes(data)


def _jobs(
    chunks: Iterable[bytes], name: str, reading: Reading, layers: int
) -> Iterator[tuple[str, Job]]:
    head, chunks = peek(chunks, lambda head: len(head) >= 8)
    if head[257:262] == b"ustar" and b"\0" in head[:257]:
        raise InputError("this is a tar archive: unpack it, and give the folder")
    if not (kind := packaging(head)):
        yield from ((name, job) for job in text_jobs(chunks, reading, times.now))
    elif layers >= MAX_LAYERS:
        raise TooLargeError(f"archives are nested more than {MAX_LAYERS} deep")
    elif kind in COMPRESSIONS:
        yield from _jobs(decompressed(chunks, kind), name, reading, layers + 1)
    else:
        with tempfile.TemporaryFile() as copy:
            for chunk in chunks:
                if copy.tell() > MAX_COPY_BYTES:
                    raise TooLargeError(f"this much {kind} data must be a plain file of its own")
                copy.write(chunk)
            yield from _seeking_jobs(kind, copy, name, reading, layers + 1)


def _seeking_jobs(
    kind: str, file: IO[bytes], name: str, reading: Reading, layers: int
) -> Iterator[tuple[str, Job]]:
    if kind == "parquet":
        yield from ((name, job) for job in parquet_jobs(file, reading))
        return
    try:
        with zipfile.ZipFile(file) as archive:
            if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
                raise InputError("this is a workbook or a document: save it as CSV")
            members = [
                member
                for member in archive.infolist()
                if not member.filename.endswith("/")
                and not _hidden(pathlib.PurePosixPath(member.filename))
            ]
            data = [one for one in members if _is_data(pathlib.PurePosixPath(one.filename))]
            for member in data or members:
                with _named(member.filename), archive.open(member) as stream:
                    chunks = iter(partial(stream.read, CHUNK_BYTES), b"")
                    yield from _jobs(chunks, f"{name}/{member.filename}", reading, layers)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, ValueError) as error:
        raise InputError(f"the zip archive is damaged or cut short: {error}") from None
    except RuntimeError as error:  # a password, or a method that Python lacks
        raise InputError(f"the zip archive cannot be opened: {error}") from None
