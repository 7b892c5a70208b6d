"""The anytime search for a program's best feasible point."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from quboard.engines.anneal import assignment
from quboard.engines.anneal.assignment import anytime
from quboard.engines.anneal.assignment.anytime import Array, Best, Incumbent, Search
from quboard.engines.anneal.constrained import factors, groups, landscape, portfolio, presolve
from quboard.engines.anneal.constrained.landscape import Landscape
from quboard.engines.anneal.constrained.presolve import Reduction
from quboard.engines.anneal.constrained.program import Program


def minimise(
    program: Program,
    *,
    seed: int,
    threads: int,
    deadline: float,
    patient: bool,
    target: float | None,
    start: Array | None = None,
    on_improvement: Callable[[Array, float], None],
    stop: threading.Event | None = None,
) -> Best:
    """Look for the feasible point of least value. With no objective, any will do.

    Args:
        program: What to minimise.
        seed: Of the random numbers.
        threads: How many searches run side by side.
        deadline: When to stop, as a value of ``time.monotonic``.
        patient: Whether to go on when the search has long stopped improving.
        target: Stop at this value or a lower one.
        start: A point to search from. If it is feasible, the result is no worse.
        on_improvement: Called on the caller's thread with each better point and its value.
        stop: Ends the search when it is set.
    """
    incumbent = Incumbent()
    reduction = presolve.reduce(program)
    if reduction is None:
        return incumbent.best
    task = Task(program, reduction, incumbent, start)
    incumbent.goal = max(task.lower_bound(), -math.inf if target is None else target)

    found = factors.factorise(reduction.program)
    if found is not None and not incumbent.meets_goal:
        reported = math.inf

        def pass_on(places: Array, _: float) -> None:
            nonlocal reported
            task.offer(found.point(places), "")
            if incumbent.best.point is not None and incumbent.best.value < reported:
                reported = incumbent.best.value
                on_improvement(incumbent.best.point, reported)

        best = assignment.minimise(
            found.flow,
            found.distance,
            linear=found.linear,
            seed=seed,
            threads=threads,
            deadline=deadline,
            patient=patient,
            target=incumbent.goal - task.constant + 1e-13 * abs(incumbent.goal),
            on_improvement=pass_on,
            stop=stop,
        )
        return replace(incumbent.best, method=incumbent.best.method or best.method)

    return anytime.run(
        [task.search(random) for random in anytime.generators(seed, threads)],
        incumbent,
        deadline=deadline,
        patience=lambda: math.inf if patient else task.patience(),
        on_improvement=on_improvement,
        stop=stop,
    )


class Task:
    """The link between the searches, which walk on the reduced program, and the original."""

    def __init__(
        self, program: Program, reduction: Reduction, incumbent: Incumbent, start: Array | None
    ) -> None:
        self.program, self.reduction, self.incumbent = program, reduction, incumbent
        self.reduced = reduction.program
        self.constant = program.value(reduction.shift)
        self.start = None if start is None else np.rint(start).astype(float)
        if self.start is not None and program.is_feasible(self.start):
            incumbent.offer(self.start, program.value(self.start), "the starting point")

    def lower_bound(self) -> float:
        """A value that no feasible point is below."""
        family = groups.disjoint_family(self.reduced, groups.one_hot_rows(self.reduced))
        return self.constant + groups.lower_bound(self.reduced, family)

    def patience(self) -> float:
        """The work without improvement after which an impatient search gives up."""
        bits = np.log2(self.reduced.upper - self.reduced.lower + 1).sum()
        if self.incumbent.best.point is None:
            return min(1e6 * 2 ** min(bits / 2, 30), 1e9 + 2e4 * self.reduced.matrix.nnz)
        return min(1e6 + 5e3 * bits**3, 1e9 + 2e3 * self.reduced.matrix.nnz)

    def offer(self, walked: Array, method: str) -> None:
        """Check a point of the reduced program against the original, and hand it in."""
        point = self.reduction.restore(walked[: self.reduced.size])
        value = self.program.value(point)
        if value < self.incumbent.best.value and self.program.is_feasible(point):
            self.incumbent.offer(point, value, method)

    def best_point(self) -> Array | None:
        """The best point so far or else the start, as a point of the reduced program."""
        point = self.start if self.incumbent.best.point is None else self.incumbent.best.point
        if point is None:
            return None
        return np.clip(point[self.reduction.kept], self.reduced.lower, self.reduced.upper)

    @cached_property
    def with_swaps(self) -> Landscape:
        return landscape.structured(self.reduced, prices=None)

    @cached_property
    def without_swaps(self) -> Landscape:
        if not len(self.with_swaps.layout.table):
            return self.with_swaps
        return landscape.structured(self.reduced, prices=None, swaps=False)

    def search(self, random: np.random.Generator) -> Search:
        """One thread's search."""
        if not self.reduced.size:
            self.offer(np.zeros(0), "propagation")
            return iter([0.0])
        searches = [portfolio.anneal(self.with_swaps, self.offer, random)]
        if len(self.reduced.row_lower):
            searches.append(self._weigh(random))
        return portfolio.interleave(searches)

    def _weigh(self, random: np.random.Generator) -> Search:
        # Annealing goes first for about as long as a second landscape takes to build.
        yield 100.0 * self.reduced.matrix.nnz
        yield from portfolio.weigh(self.without_swaps, self.offer, random, self.best_point)
