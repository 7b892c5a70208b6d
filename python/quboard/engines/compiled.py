"""How Quboard's kernels are compiled and cached, and their random numbers."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

from quboard.core import clock
from quboard.core.model import Array
from quboard.engines.kernel_cache import KernelCache
from quboard.runtime.events import Compiled, Compiling, emit

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile a function that runs without the GIL, and cache it where a folder is writable."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    # It may be that neither the install folder nor the home folder can be written.
    with contextlib.suppress(RuntimeError):
        compiled._cache = KernelCache(function)
    return cast(F, compiled)


def helper(function: F) -> F:
    """Compile a small function that allocates nothing, for kernels alone to call."""
    # Without reference counting, which costs more than these functions' own work, and without
    # the wrappers for calls from Python, which take over a third of the time to compile.
    # Numba has no public option for the first, so pyproject.toml bounds its version.
    options = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(F, numba.njit(forceinline=True, error_model="numpy", **options)(function))


class _CompileTimer(event.Listener):
    """Stops the clocks while any thread holds, or waits for, Numba's compiler."""

    def __init__(self) -> None:
        self._lock, self._depth, self._since = threading.Lock(), 0, 0.0

    def on_start(self, _: object) -> None:
        with self._lock:
            self._depth += 1
            if self._depth == 1:
                self._since = time.monotonic()
                emit(Compiling())

    def on_end(self, _: object) -> None:
        with self._lock:
            self._depth -= 1
            if self._depth == 0:
                seconds = time.monotonic() - self._since
                clock.exclude(seconds)
                emit(Compiled(seconds))


@cache
def count_compiling_as_start_up() -> None:
    """Keep kernels that are compiled on first use from using up a time limit."""
    event.register("numba:compiler_lock", _CompileTimer())
    # Numba sets itself up with the first kernel that it loads.
    _first_kernel()


@kernel
def _first_kernel() -> float:
    return float(np.zeros(1).sum())


@helper
def copy_into(source: Array, destination: Array) -> None:
    for k in range(len(source)):
        destination[k] = source[k]


@helper
def _next(stream: Array) -> np.uint64:
    """SplitMix64. Each read has a stream of its own, so results do not depend on the cores."""
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    z = stream[0]
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@helper
def below(stream: Array, bound: int) -> Any:
    """A random whole number from 0 to bound - 1."""
    return np.int64(((_next(stream) >> np.uint64(32)) * np.uint64(bound)) >> np.uint64(32))


@helper
def uniform(stream: Array) -> np.float64:
    """A random number between 0 and 1."""
    return np.float64(_next(stream) >> np.uint64(11)) / 9007199254740992.0


@helper
def accepts(stream: Array, change: float, temperature: float) -> bool:
    """The Metropolis rule."""
    return change <= 0 or (
        change < 20 * temperature and uniform(stream) < np.exp(-change / temperature)
    )
