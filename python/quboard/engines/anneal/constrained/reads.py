"""Independent reads of a 0/1 program's penalty QUBO, spread over threads."""

from __future__ import annotations

import itertools
import math
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from weakref import WeakKeyDictionary

import numpy as np

from quboard.core.model import Array
from quboard.engines.anneal.anytime import SLICE
from quboard.engines.anneal.constrained import annealing, moves
from quboard.engines.anneal.constrained.annealing import Schedule
from quboard.engines.anneal.constrained.landscape import (
    Landscape,
    plain_landscape,
    structured_landscape,
)
from quboard.engines.anneal.constrained.program import Program
from quboard.engines.anneal.constrained.walker import Walker

_SMALL_PUZZLE = 20_000
_READS_AT_ONCE = 32

_latest: WeakKeyDictionary[Program, tuple[Array, bool, Landscape]] = WeakKeyDictionary()
"""Each program's last landscape, since a run asks for its reads in several batches."""


def default_sweeps(program: Program) -> int:
    """The sweeps of a read, unless it reaches an energy that nothing can beat."""
    if program.quadratic.nnz or program.linear.any():
        return min(max(100, 6_000_000 // max(1, program.matrix.nnz)), 1000)
    return max(1, min(4000, 50 * program.size))


def sample(
    program: Program,
    prices: Array,
    *,
    reads: int,
    sweeps: int | None,
    seed: int,
    threads: int,
    first_read: int = 0,
    deadline: float | None = None,
    structured: bool,
) -> Array:
    """Anneal the objective plus penalties, and return each read's lowest state as int8.

    A constraint that is missed by k costs its price times k² if it is an equality, and otherwise
    times k(k + 1)/2.

    Args:
        program: One whose variables are all binary.
        prices: One for each constraint.
        reads: How many states to return.
        sweeps: The length of a read, by default ``default_sweeps``.
        seed: With a read's number, this decides the read.
        threads: How many reads run side by side.
        first_read: The number of the first read.
        deadline: A value of ``time.monotonic`` after which only the leading complete reads are
            returned, or with none of those the first read's lowest state so far.
        structured: Whether to use swaps, chains and adaptive prices, which suits prices that are
            safe. Otherwise single flips anneal the energy just as it is.
    """
    states = np.zeros((reads, program.size), np.int8)
    if not states.size:
        return states
    landscape = _landscape(program, prices, structured)
    drawing = _Drawing(
        landscape=landscape,
        schedule=landscape.schedule._replace(sweeps=int(sweeps or default_sweeps(program))),
        structured=structured,
        seeds=np.random.PCG64(seed).advance(first_read).random_raw(reads),
        states=states,
        complete=np.zeros(reads, bool),
        deadline=math.inf if deadline is None else deadline,
    )
    stride = min(_READS_AT_ONCE, math.ceil(reads / threads / 4)) if drawing.is_small_puzzle else 1
    firsts = itertools.count(step=stride)
    with ThreadPoolExecutor(threads) as pool:
        others = [pool.submit(drawing.draw, firsts, stride) for _ in range(min(threads, reads) - 1)]
        try:
            drawing.draw(firsts, stride)
            for other in others:
                other.result()
        finally:
            drawing.abandoned.set()
    return states if drawing.complete.all() else states[: max(1, int(drawing.complete.argmin()))]


def _landscape(program: Program, prices: Array, structured: bool) -> Landscape:
    known = _latest.get(program)
    if known is not None and known[1] == structured and np.array_equal(known[0], prices):
        return known[2]
    # The landscape gets a copy, or it would keep its own key alive.
    build = structured_landscape if structured else plain_landscape
    landscape = build(replace(program), prices)
    _latest[program] = prices.copy(), structured, landscape
    return landscape


@dataclass(frozen=True, eq=False)
class _Drawing:
    """The reads of one call, which the threads take in turn."""

    landscape: Landscape
    schedule: Schedule
    structured: bool
    seeds: Array
    states: Array
    complete: Array
    deadline: float
    abandoned: threading.Event = field(default_factory=threading.Event)

    @property
    def is_small_puzzle(self) -> bool:
        """Whether reads are likely to be too short for a call each."""
        return (
            0 < self.landscape.layout.table.size <= _SMALL_PUZZLE and not self.schedule.adaptation
        )

    def is_over(self) -> bool:
        return self.abandoned.is_set() or time.monotonic() >= self.deadline

    def draw(self, firsts: Iterator[int], stride: int) -> None:
        """Take ``stride`` reads at a time until none are left or time is up."""
        landscape, walker = self.landscape, self.landscape.origin.copy()
        while (first := next(firsts)) < len(self.seeds) and (first == 0 or not self.is_over()):
            last, done = min(first + stride, len(self.seeds)), 0
            if self.is_small_puzzle:
                seeds, states = self.seeds[first:last], self.states[first:last]
                done = annealing.anneal_briefly(
                    landscape.layout, walker, landscape.origin, self.schedule, seeds, states, SLICE
                )
                self.complete[first : first + done] = True
            for read in range(first + done, last):
                if read == 0 or not self.is_over():
                    self.complete[read] = self._anneal(walker, self.seeds[read])
                    self.states[read] = walker.best[: self.states.shape[1]]

    def _anneal(self, walker: Walker, seed: int) -> bool:
        """Make one read. Says whether there was time to finish."""
        layout = self.landscape.layout
        self.landscape.restart(walker, seed)
        if not self.structured:
            bits = np.random.default_rng(seed).integers(2, size=len(walker.point))
            moves.go_to(layout, walker, bits.astype(float))
        while not annealing.anneal(layout, walker, self.schedule, SLICE):
            if self.is_over():
                return False
        if self.schedule.adaptation and walker.status["best_broken"][0]:
            _quench(self.landscape, walker, self.schedule)
        return True


def _quench(landscape: Landscape, walker: Walker, schedule: Schedule) -> None:
    """Descend from the lowest state at the true prices, which the adaptive ones stay below."""
    moves.go_to(landscape.layout, walker, walker.best)
    walker.rows["square"], walker.rows["slope"] = (
        walker.rows["true_square"],
        walker.rows["true_slope"],
    )
    walker.rows["multiplier"] = 0.0
    frozen = 1e-9 * schedule.cold
    descent = schedule._replace(sweeps=3, hot=frozen, cold=frozen, rest=0.0, adaptation=0.0)
    # Single flips come last, since a chain may pass a miss on to a row that it has left behind.
    for repairs in (schedule.repairs, 0):
        walker.rewind()
        annealing.anneal(landscape.layout, walker, descent._replace(repairs=repairs), 2**62)
