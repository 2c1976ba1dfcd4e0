"""Compiler settings, and the few primitives that several kernels share."""

import hashlib
import inspect
import logging
import sys
from collections.abc import Callable
from enum import EnumType
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import caching, cgutils, event
from numba.core.runtime import rtsys
from numba.extending import intrinsic, is_jitted, overload

from ripplerank.arrays import Array

# How many elements ahead a kernel asks for memory that it will need.
AHEAD = 12


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """numba's cache, made quicker to open and aware of helpers in other files."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first load its whole compiler, and SciPy: a third of a short run.
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return super()._index_key(signature, codegen), _borrowed(self._py_func.__module__)


@cache
def _borrowed(module: str) -> bytes:
    """A hash of the files from which a module's kernels take helpers and enums. numba looks only
    at a kernel's own file, and so would run an old helper after an upgrade."""
    files = {
        inspect.getfile(getattr(value, "py_func", value))
        for value in vars(sys.modules[module]).values()
        if is_jitted(value) or isinstance(value, EnumType)
    }
    digests = (hashlib.sha256(Path(file).read_bytes()).digest() for file in files | {__file__})
    return b"".join(sorted(digests))


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first use and cache on disk. A held GIL would stop Kafka's heartbeat."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    compiled._cache = _Cache(function)
    return cast(Function, compiled)


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """For helpers of hot loops. They may not allocate, and so need not count references."""
    return cast(Function, numba.njit(forceinline=True, _nrt=False, error_model="numpy")(function))


@inlined
def mix(bits: Any) -> Any:
    """Scramble 64 bits: the output function of SplitMix64."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def uniform(state: Array) -> float:
    """The next number in [0, 1) of the generator whose state is `state[0]`."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    return float(mix(state[0]) >> np.uint64(11)) * 2.0**-53


def prefetch(array: Array, index: Any) -> None:
    """Start loading `array[index]` into the cache. It does nothing when not compiled."""


def _emit_prefetch(context: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        form = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        call = cgutils.get_or_insert_function(builder.module, form, "llvm.prefetch.p0")
        builder.call(call, [address, *map(cgutils.int32_t, (0, 3, 1))])  # read, keep, data

    return numba.void(array, numba.int64), emit


_prefetch = intrinsic(_emit_prefetch)
overload(prefetch, strict=False, jit_options={"_nrt": False, "forceinline": True})(
    lambda array, index: lambda array, index: _prefetch(array, index)
)


class _FirstCompile(event.Listener):  # type: ignore[misc]
    """Explains the one long wait after an install."""

    told = False

    def on_start(self, happening: Any) -> None:
        ours = happening.data["dispatcher"].py_func.__module__.startswith("ripplerank.")
        if ours and not self.told:
            self.told = True
            logging.getLogger("ripplerank").info("compiling kernels; later runs will reuse them")

    def on_end(self, happening: Any) -> None:
        pass


event.register("numba:compile", _FirstCompile())
