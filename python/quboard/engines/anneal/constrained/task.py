"""A program as the searches see it: reduced, and linked to the best point so far."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from threading import get_ident

import numpy as np

from quboard.core.incumbent import Incumbent
from quboard.core.model import Array
from quboard.engines.anneal.anytime import Candidate
from quboard.engines.anneal.constrained.followers import Followers, find_followers
from quboard.engines.anneal.constrained.landscape import Landscape, structured_landscape
from quboard.engines.anneal.constrained.program import Program
from quboard.engines.anneal.constrained.reduction import Reduction


@dataclass(frozen=True, eq=False)
class Task:
    """A program to search.

    Attributes:
        program: What to minimise.
        offer: Takes a feasible point and the name of the method that found it.
        best_point: Gives the best feasible point so far, if there is one.
        start: Where to look first for a feasible point.
        gains: By how much each thread has improved the value, by its id. A first point gains 1.
    """

    program: Program
    offer: Callable[[Array, str], None]
    best_point: Callable[[], Array | None]
    start: Array
    gains: defaultdict[int, float]

    @classmethod
    def of(cls, program: Program, incumbent: Incumbent[Candidate]) -> Task:
        """The task whose points, once checked against the program itself, go to the incumbent."""
        gains: defaultdict[int, float] = defaultdict(float)

        def offer(point: Array, method: str) -> None:
            value = program.value(point)
            if incumbent.is_improved_by(value) and program.is_feasible(point):
                gain = 1.0 if incumbent.answer is None else float(incumbent.value) - value
                gains[get_ident()] += gain * incumbent.offer(Candidate(point.copy(), method), value)

        def best_point() -> Array | None:
            return None if incumbent.answer is None else incumbent.answer.point

        return cls(program, offer, best_point, np.zeros(program.size), gains)

    @property
    def own_gain(self) -> float:
        return self.gains[get_ident()]

    def through(self, reduction: Reduction) -> Task:
        """The task of searching a reduced form of the program."""

        def best_point() -> Array | None:
            point = self.best_point()
            return None if point is None else reduction.nearest(point)

        return Task(
            program=reduction.model,
            offer=lambda point, method: self.offer(reduction.back(point), method),
            best_point=best_point,
            start=reduction.nearest(self.start),
            gains=self.gains,
        )

    @cached_property
    def with_swaps(self) -> Landscape:
        return structured_landscape(self.program, prices=None)

    @cached_property
    def followers(self) -> Followers:
        return find_followers(self.program, np.ones(self.program.size, bool))

    @cached_property
    def with_followers(self) -> Landscape:
        return structured_landscape(self.program, prices=None, followers=self.followers)

    @cached_property
    def without_swaps(self) -> Landscape:
        if not len(self.with_swaps.layout.table):
            return self.with_swaps
        return structured_landscape(self.program, prices=None, swaps=False)
