"""How Quboard's kernels are compiled and cached."""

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

NOTICEABLE_SECONDS = 0.2
"""Less time than this, given back after compiling, is not worth a new start."""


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
