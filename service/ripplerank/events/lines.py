"""A block of text lines that remembers where each one came from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ripplerank.arrays import Array


@dataclass
class Lines:
    data: bytes  # ends with a line feed
    ends: Array  # the index of the line feed after each line
    positions: Array  # each line's number, or the offset of its Kafka message
    received: Array

    @classmethod
    def numbered(cls, data: bytes, first: int, received: int) -> Self:
        data = data if data.endswith(b"\n") else data + b"\n"
        ends = _line_feeds(data)
        return cls(data, ends, np.arange(first, first + len(ends)), np.full(len(ends), received))

    @classmethod
    def of(cls, texts: Sequence[bytes], positions: ArrayLike, received: ArrayLike) -> Self:
        """One or more lines from each text, all of them at that text's position."""
        data = b"\n".join([*texts, b""])
        ends = _line_feeds(data)
        repeats = 1 if len(ends) == len(texts) else [text.count(b"\n") + 1 for text in texts]
        return cls(
            data,
            ends,
            np.asarray(positions, np.int64).repeat(repeats),
            np.asarray(received, np.int64).repeat(repeats),
        )

    @classmethod
    def joined(cls, texts: Sequence[bytes], positions: Array, received: Array) -> Self:
        """Each text as one line, whatever it holds."""
        ends = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)) + 1) - 1
        return cls(b"\n".join([*texts, b""]), ends, positions, received)

    def __len__(self) -> int:
        return len(self.ends)

    def __getitem__(self, index: int) -> bytes:
        return self.data[self.ends[index - 1] + 1 if index else 0 : self.ends[index]]

    def __iter__(self) -> Iterator[bytes]:
        return map(
            self.data.__getitem__, map(slice, self.starts.tolist(), self.ends.tolist(), strict=True)
        )

    def sliced(self, count: int, size: int | None = None) -> Iterator[Lines]:
        """These lines in runs of at most `count`, which stop once they have `size` bytes."""
        first = start = 0
        while first < len(self):
            full = int(np.searchsorted(self.ends, start + size)) + 1 if size else len(self)
            some = slice(first, min(first + count, full, len(self)))
            end = int(self.ends[some.stop - 1]) + 1
            ends = self.ends[some] - start
            yield Lines(self.data[start:end], ends, self.positions[some], self.received[some])
            first, start = some.stop, end

    @property
    def starts(self) -> Array:
        return np.concatenate([[0], self.ends[:-1] + 1])


def _line_feeds(data: bytes) -> Array:
    return np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
