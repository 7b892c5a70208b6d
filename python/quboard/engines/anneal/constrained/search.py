"""The anytime search for a program's best feasible point."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable

import numpy as np

from quboard.core.model import Array
from quboard.engines.anneal import anytime
from quboard.engines.anneal.anytime import Best, Incumbent, Search
from quboard.engines.anneal.assignment import search as assignment
from quboard.engines.anneal.constrained import factors, groups, portfolio, presolve
from quboard.engines.anneal.constrained.program import Program
from quboard.engines.anneal.constrained.task import Task

_ENUMERATED_BITS = 17
"""The binary logarithm of the most numbers, in points and their activities, that are listed."""


def minimise(
    program: Program,
    *,
    seed: int,
    threads: int,
    deadline: float,
    patient: bool,
    target: float | None,
    on_improvement: Callable[[Array, float], None],
) -> Best:
    """Look for the feasible point of least value. With no objective, any will do.

    Args:
        program: What to minimise.
        seed: Of the random numbers.
        threads: How many searches run side by side.
        deadline: When to stop, as a value of ``time.monotonic``.
        patient: Whether to go on when the search has long stopped improving.
        target: Stop at this value or a lower one.
        on_improvement: Called on the caller's thread with each better point and its value.
    """
    incumbent = Incumbent()
    reduction = presolve.reduce(program)
    if reduction is None:
        return incumbent.best
    task = _task(program, incumbent).through(reduction)
    bound = program.value(reduction.shift) + groups.lower_bound(
        task.program, groups.one_hot_family(task.program)
    )
    incumbent.goal = bound if target is None else max(bound, target)

    generators = anytime.generators(seed, threads)
    found = factors.factorise(task.program)
    if _is_tiny(task.program):
        searches = [_enumerate(task)]
    elif found is None:
        searches = [portfolio.search(task, incumbent, random) for random in generators]
    else:
        searches = assignment.searches(
            found.problem,
            offer=lambda places, _, method: task.offer(found.point(places), method),
            generators=generators,
        )

    def patience() -> float:
        if patient:
            return math.inf
        if found is not None:
            return assignment.patience(found.problem)
        return _patience(task.program, has_point=incumbent.best.point is not None)

    return anytime.run(
        searches,
        incumbent,
        deadline=deadline,
        patience=patience,
        on_improvement=on_improvement,
    )


def _task(program: Program, incumbent: Incumbent) -> Task:
    """The task whose points, once checked against the program itself, go to the incumbent."""

    def offer(point: Array, method: str) -> None:
        value = program.value(point)
        if value < incumbent.best.value and program.is_feasible(point):
            incumbent.offer(point, value, method)

    return Task(
        program=program,
        offer=offer,
        best_point=lambda: incumbent.best.point,
        start=np.zeros(program.size),
    )


def _bits(program: Program) -> float:
    """The binary logarithm of the number of points."""
    return float(np.log2(program.upper - program.lower + 1).sum())


def _is_tiny(program: Program) -> bool:
    """Whether trying every point is as quick as a search, which would first have to be compiled."""
    return (
        not program.size
        or _bits(program) + math.log2(sum(program.matrix.shape)) <= _ENUMERATED_BITS
    )


def _enumerate(task: Task) -> Search:
    program = task.program
    ranges = map(np.arange, program.lower, program.upper + 1)
    points = np.array(list(itertools.product(*ranges)), float)
    activity = points @ program.matrix.T
    points = points[((program.row_lower <= activity) & (activity <= program.row_upper)).all(axis=1)]
    if len(points):
        values = ((program.linear + points @ program.quadratic) * points).sum(axis=1)
        task.offer(points[values.argmin()], "enumeration" if program.size else "propagation")
    yield 0.0


def _patience(program: Program, has_point: bool) -> float:
    """The work without improvement after which an impatient search gives up."""
    bits = _bits(program)
    if has_point:
        return min(1e7 + 5e3 * bits**3, 1e9 + 2e3 * program.matrix.nnz)
    return min(1e8 + 1e6 * 2 ** min(bits / 2, 30), 1e9 + 2e4 * program.matrix.nnz)
