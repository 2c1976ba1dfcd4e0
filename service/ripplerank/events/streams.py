"""Streams of bytes: decompressing them and turning them into UTF-8, a chunk at a time."""

import codecs
import json
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any
lazy import bz2
lazy import lzma
lazy from compression import zstd

from ripplerank.errors import InputError

CHUNK_BYTES = 4 << 20

_SIGNATURES = {
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh[1-9][1\x17]",
    "xz": rb"\xfd7zXZ\x00",
    "zstd": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
    "zip": rb"PK\x03\x04|PK\x05\x06",
    "parquet": rb"PAR1[\x00-\x1f]",
}
COMPRESSIONS = ("gzip", "bzip2", "xz", "zstd")


def peek(
    chunks: Iterable[bytes], enough: Callable[[bytes], object]
) -> tuple[bytes, Iterator[bytes]]:
    """The start of a stream, read until it is `enough`, and the whole stream again."""
    head, chunks = b"", iter(chunks)
    for chunk in chunks:
        if enough(head := head + chunk):
            break
    return head, chain([head] if head else [], chunks)


def packaging(head: bytes) -> str | None:
    return next((name for name, start in _SIGNATURES.items() if re.match(start, head)), None)


class _Inflater:
    """zlib, made to behave as the other decompressors do."""

    def __init__(self) -> None:
        self._zlib = zlib.decompressobj(zlib.MAX_WBITS | 32)
        self.eof, self.needs_input, self.unused_data = False, True, b""

    def decompress(self, data: bytes, limit: int) -> bytes:
        out = self._zlib.decompress(self._zlib.unconsumed_tail + data, limit)
        self.eof, self.unused_data = self._zlib.eof, self._zlib.unused_data
        self.needs_input = len(out) < limit
        return out


def _codec(name: str) -> tuple[Callable[[], Any], type[Exception]]:
    if name == "bzip2":
        return bz2.BZ2Decompressor, OSError
    if name == "xz":
        return lambda: lzma.LZMADecompressor(memlimit=256 << 20), lzma.LZMAError
    if name == "zstd":
        return zstd.ZstdDecompressor, zstd.ZstdError
    return _Inflater, zlib.error


def decompressed(chunks: Iterable[bytes], name: str) -> Iterator[bytes]:
    """Archives may follow one another. No chunk outgrows the usual size, whatever the ratio."""
    fresh, damage = _codec(name)
    codec = None
    for chunk in chunks:
        held, size = [], 0
        # Small pieces, since what is left of one is copied at the end of each archive.
        for at in range(0, len(chunk), 1 << 18):
            data = chunk[at : at + (1 << 18)]
            while data or (codec and not codec.needs_input):
                if codec is None and not data.strip(b"\0"):
                    break
                codec = codec or fresh()
                try:
                    held.append(codec.decompress(data, CHUNK_BYTES - size))
                except damage as error:
                    raise InputError(f"the {name} data is damaged: {error}") from None
                data, codec = (codec.unused_data, None) if codec.eof else (b"", codec)
                if (size := size + len(held[-1])) == CHUNK_BYTES:
                    yield b"".join(held)
                    held, size = [], 0
        if size:
            yield b"".join(held)
    if codec:
        raise InputError(f"the {name} data is cut short: it ends before its end marker")


def as_utf8(chunks: Iterable[bytes], encoding: str | None) -> Iterator[bytes]:
    """Without a byte order mark. UTF-8 passes unchecked, so that a bad line spoils only itself."""
    head, chunks = peek(chunks, lambda head: len(head) >= 4)
    encoding = encoding or json.detect_encoding(head)
    if codecs.lookup(encoding).name in ("utf-8", "utf-8-sig"):
        first = next(chunks, b"").removeprefix(codecs.BOM_UTF8)
        yield from filter(None, chain([first], chunks))
        return
    try:
        yield from (text.encode() for text in codecs.iterdecode(chunks, encoding))
    except UnicodeError as error:
        raise InputError(f"the text is not valid {encoding}: {error}") from None
