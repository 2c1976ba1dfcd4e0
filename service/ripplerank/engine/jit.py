"""Compiler settings, and the few primitives that several kernels share."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, event
from numba.extending import intrinsic, overload

from ripplerank.arrays import Array

_Function = TypeVar("_Function", bound=Callable[..., Any])

# How many elements ahead a kernel asks for memory that it will need.
AHEAD = 12


def kernel(function: _Function) -> _Function:
    """Compile on first use and cache on disk. A held GIL would stop Kafka's heartbeat."""
    return cast(_Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def inlined(function: _Function) -> _Function:
    """For helpers of hot loops. They may not allocate, and so need not count references."""
    return cast(_Function, numba.njit(forceinline=True, _nrt=False, error_model="numpy")(function))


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
