"""This machine's cores, lent to one run at a time, whichever process the run belongs to."""

from __future__ import annotations

import contextlib
import fcntl
import math
import os
import platform
import threading
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import platformdirs

from quboard.core.solver import usable_cores
from quboard.errors import InputError, counted

Cores = tuple[int, ...]

_POLL_SECONDS = 0.01
_QUOTA = Path("/sys/fs/cgroup/cpu.max")


@cache
def _physical_core(core: int) -> str:
    """A name that the hardware threads of one core have in common."""
    try:
        return Path(f"/sys/devices/system/cpu/cpu{core}/topology/thread_siblings_list").read_text()
    except OSError:
        return str(core)


def groups(size: int) -> list[Cores]:
    """The usable cores in groups of this size, no two of which share a physical core."""
    logical = usable_cores()
    if size > len(logical):
        raise InputError(
            f"--threads is {size}, but this machine has {counted(len(logical), 'core')}. "
            f"Give {len(logical)} or fewer."
        )
    apart = list({_physical_core(core): core for core in logical}.values())
    if size > len(apart):
        return [tuple(logical[:size])]
    return [tuple(apart[start : start + size]) for start in range(0, len(apart) - size + 1, size)]


def side_by_side(size: int) -> int:
    """How many runs on ``size`` cores each fit on this machine, or in its container's quota."""
    try:
        allowed, period = _QUOTA.read_text().split()
        quota = int(allowed) / int(period)
    except (OSError, ValueError):
        quota = math.inf
    return max(1, int(min(len(groups(size)), quota / size)))


@contextlib.contextmanager
def lease(size: int, cancel: threading.Event) -> Iterator[Cores]:
    """Wait for cores that no other lease of this user holds. Gives none if it is cancelled.

    A lease is a lock on a file, so it ends with its process however that ends.
    """
    folder = platformdirs.user_cache_path("quboard") / "cores" / platform.node()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cores are shared out through {folder}, which cannot be made: {error.strerror}. "
            "Set XDG_CACHE_HOME to a folder that can be written."
        ) from None
    choices = groups(size)
    # Containers cannot see each other's leases, so they should not all begin with core 0.
    first = os.getpid() % len(choices)
    choices = choices[first:] + choices[:first]
    with contextlib.ExitStack() as held:
        # Whoever waits holds the turn, so that a busy command cannot keep the cores for good.
        with contextlib.ExitStack() as turn:
            _lock_any(turn, [[folder / f"turn-{hash(tuple(usable_cores()))}"]], cancel)
            files = [[folder / str(core) for core in cores] for cores in choices]
            index = _lock_any(held, files, cancel)
        yield () if index is None else choices[index]


def _lock_any(
    held: contextlib.ExitStack, choices: Sequence[Sequence[Path]], cancel: threading.Event
) -> int | None:
    """Lock all the files of one choice until ``held`` is closed, and tell which."""
    while not cancel.is_set():
        for index, paths in enumerate(choices):
            with contextlib.ExitStack() as attempt, contextlib.suppress(BlockingIOError):
                for path in paths:
                    stream = attempt.enter_context(path.open("ab"))
                    fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    # A forked child would otherwise keep the lock alive.
                    attempt.callback(fcntl.flock, stream, fcntl.LOCK_UN)
                held.enter_context(attempt.pop_all())
                return index
        cancel.wait(_POLL_SECONDS)
    return None
