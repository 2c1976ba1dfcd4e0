"""Moving between numpy and Arrow, and arrays that grow."""

import mmap
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

type Array = NDArray[Any]
type Records = Any  # a numpy record array; the stubs lose its fields at the first slice
type Column = Any  # an Arrow array; pyarrow's compute functions are untyped

_OWN_PAGES_FROM = 1 << 20
_HUGE_PAGES_FROM = 8 << 20
_SPARE_BYTES = 256 << 20


def records(dtype: np.dtype[Any], size: int = 1) -> Records:
    return np.zeros(size, dtype).view(np.recarray)


def zeros(size: int, dtype: DTypeLike) -> Array:
    """For arrays that last. A large one gets pages of its own, because in malloc's heap it would
    be touched whole and its room would not go back to the system."""
    length = size * np.dtype(dtype).itemsize
    if length < _OWN_PAGES_FROM:
        return np.zeros(size, dtype)
    pages = mmap.mmap(-1, length, access=mmap.ACCESS_COPY)
    if length >= _HUGE_PAGES_FROM:
        with suppress(AttributeError, OSError):  # only Linux has them, and not every one
            pages.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(pages, dtype)


def grown[Grown: Array](array: Grown, size: int) -> Grown:
    """`array`, or a zero-filled longer copy. Room that is never written takes no memory, while
    each copy touches fresh pages, so it grows in long strides."""
    if size <= len(array):
        return array
    stride = min(8 * size, size + _SPARE_BYTES // array.itemsize)
    longer: Any = zeros(max(stride, 2 * len(array)), array.dtype).view(type(array))
    # As bytes, because numpy copies records one field at a time.
    longer[: len(array)].view(np.uint8)[:] = array.view(np.uint8)
    return longer  # type: ignore[no-any-return]


def release_memory() -> None:
    """Give the system back what Arrow's allocator and malloc have kept of freed arrays."""
    pa.default_memory_pool().release_unused()
    pa.system_memory_pool().release_unused()


def numbers(column: Column) -> Array:
    """An Arrow column of numbers or booleans without nulls, as a numpy array."""
    return column.to_numpy(zero_copy_only=False)  # type: ignore[no-any-return]


def present(column: Column) -> Array:
    if column.null_count in (0, len(column)):
        return np.full(len(column), not column.null_count)
    return numbers(column.is_valid())


def string_buffers(column: Column) -> tuple[Array, Array]:
    """The offsets and the UTF-8 bytes of a string column. A null is an empty string."""
    if column.null_count:
        column = column.fill_null("")
    _, offsets, data = column.buffers()
    width = np.int64 if column.type == pa.large_string() else np.int32
    bounds = np.frombuffer(offsets, width, len(column) + 1, column.offset * width().itemsize)
    text = np.frombuffer(data or b"", np.uint8)
    # One type for every caller, so that each kernel compiles once.
    text.flags.writeable = False
    return bounds.astype(np.int64), text
