"""Run searches side by side until time is up, and keep the best point that any of them finds."""

from __future__ import annotations

import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from quboard.core.model import Array

Search = Iterator[float]
"""Offers its points to an Incumbent, and pauses every few milliseconds to yield the work done.

Work is counted by the kernels, in units of roughly a nanosecond. Unlike time it is the same in
every run, so a search on one thread that ends by itself always ends on the same point.
"""

Offer = Callable[[Array, float, str], None]
"""Takes a feasible point, its value, and the name of the method that found it."""

SLICE = 10_000_000
"""The work between two pauses."""

_PATIENCE_FACTOR = 3
"""A search has stalled when this many times the work behind its best point has added nothing."""


@dataclass(frozen=True)
class Best:
    """The best feasible point of a search. With none, ``point`` is None and ``value`` infinite."""

    point: Array | None
    value: float
    method: str
    """What found the point."""


class Incumbent:
    """The best point so far, shared by the threads.

    Args:
        goal: A value at or below which there is nothing more to look for.
    """

    def __init__(self, goal: float = -math.inf) -> None:
        self.best = Best(point=None, value=math.inf, method="")
        self.goal = goal
        self._lock = threading.Lock()
        self._finds: Counter[int] = Counter()

    @property
    def finds(self) -> int:
        """How many improvements the calling thread has made."""
        return self._finds[threading.get_ident()]

    def offer(self, point: Array, value: float, method: str) -> None:
        """Keep a copy of a feasible point if it is the best so far."""
        with self._lock:
            if value < self.best.value:
                self._finds[threading.get_ident()] += 1
                self.best = Best(point=point.copy(), value=float(value), method=method)

    @property
    def meets_goal(self) -> bool:
        """Whether the best value is at or below the goal, but for rounding."""
        value = self.best.value
        return math.isfinite(value) and value <= self.goal + 1e-14 * abs(value)


def generators(seed: int, count: int) -> list[np.random.Generator]:
    """Independent random generators, one for each thread."""
    return np.random.default_rng(seed).spawn(count)


def run(
    searches: list[Search],
    incumbent: Incumbent,
    *,
    deadline: float,
    patience: Callable[[], float],
    on_improvement: Callable[[Array, float], None],
) -> Best:
    """Run each search on a thread, the first on this one, which also makes the reports.

    Args:
        searches: The run ends as soon as one of them does.
        incumbent: Where the searches put their points.
        deadline: A value of ``time.monotonic``. Each search gets one slice even if it is past.
        patience: Gives the least work without improvement after which the run ends.
        on_improvement: Called with each better point and its value.
    """
    finished = threading.Event()

    def is_over() -> bool:
        return finished.is_set() or incumbent.meets_goal or time.monotonic() >= deadline

    def follow(search: Search) -> None:
        try:
            for _ in search:
                if is_over():
                    break
        finally:
            finished.set()

    reported, work, work_to_best = math.inf, 0.0, 0.0
    with ThreadPoolExecutor(len(searches)) as pool:
        others = [pool.submit(follow, search) for search in searches[1:]]
        try:
            for done in searches[0]:
                work += done
                best = incumbent.best
                if best.point is not None and best.value < reported:
                    reported, work_to_best = best.value, work
                    on_improvement(best.point, best.value)
                if is_over() or work > work_to_best + max(
                    patience(), _PATIENCE_FACTOR * work_to_best
                ):
                    break
        finally:
            finished.set()
    for other in others:
        other.result()
    best = incumbent.best
    if best.point is not None and best.value < reported:
        on_improvement(best.point, best.value)
    return best
