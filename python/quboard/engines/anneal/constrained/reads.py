"""Independent reads of a 0/1 program's penalty QUBO, spread over threads."""

from __future__ import annotations

import itertools
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from weakref import WeakKeyDictionary

import numpy as np

from quboard.core.model import Array
from quboard.engines.anneal.assignment.anytime import SLICE
from quboard.engines.anneal.constrained import annealing, landscape, moves
from quboard.engines.anneal.constrained.annealing import Schedule
from quboard.engines.anneal.constrained.landscape import Landscape
from quboard.engines.anneal.constrained.program import Program
from quboard.engines.anneal.constrained.walker import Walker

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
    ground = _landscape(program, prices, structured)
    schedule = ground.schedule._replace(sweeps=int(sweeps or default_sweeps(program)))
    key = int(np.random.SeedSequence(seed).generate_state(1, np.uint64)[0])
    numbers, complete = itertools.count(), np.zeros(reads, bool)
    abandoned, end = threading.Event(), math.inf if deadline is None else deadline

    def is_over() -> bool:
        return abandoned.is_set() or time.monotonic() >= end

    def draw() -> None:
        walker = ground.origin.copy()
        while (read := next(numbers)) < reads and (read == 0 or not is_over()):
            ground.restart(walker, seed=_stream(key, first_read + read))
            complete[read] = _read(ground, walker, schedule, structured, is_over)
            states[read] = walker.best[: program.size]

    with ThreadPoolExecutor(threads) as pool:
        others = [pool.submit(draw) for _ in range(min(threads, reads) - 1)]
        try:
            draw()
            for other in others:
                other.result()
        finally:
            abandoned.set()
    return states if complete.all() else states[: max(1, int(complete.argmin()))]


def _stream(key: int, read: int) -> int:
    # The generator counts in large odd steps, so streams that start close together never meet.
    return (key + read) % 2**64


def _landscape(program: Program, prices: Array, structured: bool) -> Landscape:
    known = _latest.get(program)
    if known is not None and known[1] == structured and np.array_equal(known[0], prices):
        return known[2]
    # The landscape gets a copy, or it would keep its own key alive.
    build = landscape.structured if structured else landscape.plain
    ground = build(
        Program(**{name: getattr(program, name) for name in Program.__annotations__}), prices
    )
    _latest[program] = prices.copy(), structured, ground
    return ground


def _read(
    ground: Landscape,
    walker: Walker,
    schedule: Schedule,
    structured: bool,
    is_over: Callable[[], bool],
) -> bool:
    """Anneal a walker from its start. Says whether there was time to finish."""
    layout = ground.layout
    if not structured:
        random = np.random.default_rng(walker.stream)
        moves.go_to(layout, walker, random.integers(2, size=len(walker.point)).astype(float))
    while not annealing.anneal(layout, walker, schedule, SLICE):
        if is_over():
            return False
    if schedule.adaptation and walker.status["best_broken"][0]:
        _quench(ground, walker, schedule)
    return True


def _quench(ground: Landscape, walker: Walker, schedule: Schedule) -> None:
    """Descend from the lowest state at the true prices, which the adaptive ones stay below."""
    moves.go_to(ground.layout, walker, walker.best)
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
        annealing.anneal(ground.layout, walker, descent._replace(repairs=repairs), 2**62)
