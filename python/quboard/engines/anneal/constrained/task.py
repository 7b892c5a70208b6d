"""A program as the searches see it: reduced, and linked to the best point so far."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from quboard.core.model import Array
from quboard.engines.anneal.constrained.landscape import Landscape, structured_landscape
from quboard.engines.anneal.constrained.presolve import Reduction
from quboard.engines.anneal.constrained.program import Program


@dataclass(frozen=True, eq=False)
class Task:
    """A program to search.

    Attributes:
        program: What to minimise.
        offer: Takes a feasible point and the name of the method that found it.
        best_point: Gives the best feasible point so far, if there is one.
        start: Where to look first for a feasible point.
    """

    program: Program
    offer: Callable[[Array, str], None]
    best_point: Callable[[], Array | None]
    start: Array

    def through(self, reduction: Reduction) -> Task:
        """The task of searching a reduced form of the program."""

        def best_point() -> Array | None:
            point = self.best_point()
            return None if point is None else reduction.project(point)

        return Task(
            program=reduction.program,
            offer=lambda point, method: self.offer(reduction.restore(point), method),
            best_point=best_point,
            start=reduction.project(self.start),
        )

    @cached_property
    def with_swaps(self) -> Landscape:
        return structured_landscape(self.program, prices=None)

    @cached_property
    def without_swaps(self) -> Landscape:
        if not len(self.with_swaps.layout.table):
            return self.with_swaps
        return structured_landscape(self.program, prices=None, swaps=False)
