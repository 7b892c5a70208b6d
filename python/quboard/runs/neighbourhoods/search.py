"""Solve one neighbourhood after another, with the kinds and the sizes that have paid so far."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from quboard.core.clock import Clock
from quboard.core.model import Array, Model
from quboard.core.solver import Settings
from quboard.core.tolerance import noise
from quboard.engines import highs
from quboard.engines.anneal.anytime import Candidate, Scheduler
from quboard.errors import SolverError
from quboard.runs.exact.polish import Polisher, continuous_optimum
from quboard.runs.neighbourhoods.parts import part_around
from quboard.runs.neighbourhoods.rankings import Rankings

_SECONDS, _SECONDS_PER_NONZERO = 0.1, 1e-6
"""How long a part should take. It is cut off at twice that."""
_FAILURES_TO_DOUBLE = 30
"""After so many parts without a gain, they may take twice as long, and so on in proportion."""
_FIRST_SHARE = 0.2
_LEAST_STEP = 0.15
_RELAXATION_PARTS = 3
"""The relaxation may take as long as so many parts."""


@dataclass
class Neighbourhood:
    """A way to choose parts, and its record.

    Args:
        name: What a result calls it.
        ranking: Its order of the variables.
        frees_zeros: Whether all that are zero stay free, so that what is released can go anywhere.
        frees_amounts: Whether only binaries are fixed, so that flows can follow them.
        odds: Those with which an integer is set free.
    """

    name: str
    ranking: Callable[[Array], Array | None]
    frees_zeros: bool = False
    frees_amounts: bool = False
    odds: float = _FIRST_SHARE / (1 - _FIRST_SHARE)
    tries: int = 0
    gains: int = 0
    seconds: float = 0.0

    def resize(self, *, grow: bool) -> None:
        """Change the size, by less as the tries add up."""
        step = 1 + max(_LEAST_STEP, 1 / math.sqrt(self.tries))
        self.odds *= step if grow else 1 / step


class NeighbourhoodSearch:
    """Improves a valid point of a linear model.

    Attributes:
        point: Where it stands. It also moves to points that are just as good, unchecked.
        failures: The parts since the last gain.
        is_exhausted: Whether a part was the whole model, and HiGHS finished it.
    """

    def __init__(self, model: Model, point: Array, seed: int, clock: Clock) -> None:
        self._model, self._clock, self._random = model, clock, np.random.default_rng(seed)
        self._costs = model.objective.sign * model.objective.linear
        self._polisher = Polisher(model, clock)
        self._rankings = rankings = Rankings(model, self._random)
        self._kinds = [
            Neighbourhood("constraints", rankings.by_constraints),
            Neighbourhood("a window of values", rankings.by_window),
            Neighbourhood(
                "constraints, with all zeros free", rankings.by_constraints, frees_zeros=True
            ),
            Neighbourhood("chance", rankings.at_random),
            Neighbourhood("costs", rankings.by_costs),
            Neighbourhood("chance, with all zeros free", rankings.at_random, frees_zeros=True),
            Neighbourhood("differences", rankings.by_differences),
            Neighbourhood("the relaxation", rankings.by_relaxation),
        ]
        variables = model.variables
        if variables.binary.any() and (variables.integer & ~variables.binary).any():
            self._kinds += [
                Neighbourhood(
                    "constraints, among binaries", rankings.by_constraints, frees_amounts=True
                ),
                Neighbourhood("chance, among binaries", rankings.at_random, frees_amounts=True),
            ]
        self._scheduler = Scheduler(len(self._kinds))
        # Where most integers cost nothing, many points tie, and gains lie beyond such plateaus.
        self._drifts = (self._costs[model.variables.integer] == 0).mean() > 0.5
        self.point, self.failures, self.is_exhausted = point, 0, False

    @property
    def tries(self) -> int:
        return sum(kind.tries for kind in self._kinds)

    @property
    def gains(self) -> int:
        return sum(kind.gains for kind in self._kinds)

    def take(self, point: Array) -> None:
        """Go on from another search's point if it is better, and else keep it for comparison."""
        if self._gain(point) > 0:
            self.point, point, self.failures = point, self.point, 0
        self._rankings.others.append(point)

    def step(self) -> Candidate | None:
        """Solve one part. Gives the polished and checked point, if that is a better one."""
        if self.tries == len(self._kinds):
            self._rankings.relaxed = self._relaxed()
        clock = Clock(self._seconds)
        turn, free = self._choose()
        kind = self._kinds[turn]
        values, is_finished = self._solve(free)
        better = None if values is None else self._move_to(values)
        self.is_exhausted = is_finished and bool((free | self._model.variables.fixed).all())
        self.failures = 0 if better is not None else self.failures + 1
        kind.tries += 1
        kind.gains += better is not None
        kind.seconds += clock.spent
        is_easy = is_finished and clock.left > 0
        if better is None or not is_easy:
            kind.resize(grow=is_easy)
        # Its gains in a second, as if it had begun with half a gain in the time of three parts.
        self._scheduler.shares[turn] = (kind.gains + 0.5) / (kind.seconds + 3 * clock.limit)
        self._scheduler.charge(turn, clock.spent)
        return None if better is None else Candidate(better, f"neighbourhood by {kind.name}")

    @property
    def _seconds(self) -> float:
        least = _SECONDS + _SECONDS_PER_NONZERO * self._model.nonzeros
        return least * (1 + self.failures / _FAILURES_TO_DOUBLE)

    def _relaxed(self) -> Array | None:
        variables = self._model.variables
        continuous = replace(variables, integer=np.zeros(len(variables), bool))
        clock = Clock(min(self._clock.left, _RELAXATION_PARTS * self._seconds))
        return continuous_optimum(replace(self._model, variables=continuous), clock)

    def _choose(self) -> tuple[int, Array]:
        """The kind whose turn it is, and the variables that it sets free."""
        turn, variables = self._scheduler.choose(), self._model.variables
        while (ranks := self._kinds[turn].ranking(self.point)) is None:
            self._scheduler.charge(turn, self._seconds)
            turn = self._scheduler.choose()
        kind, can_be_fixed = self._kinds[turn], variables.integer & ~variables.fixed
        if kind.frees_zeros:
            can_be_fixed &= self.point != 0
        if kind.frees_amounts:
            can_be_fixed &= variables.binary
        shuffled = self._random.permutation(np.flatnonzero(can_be_fixed))
        in_order = shuffled[np.argsort(ranks[shuffled], kind="stable")]
        free = np.ones(len(variables), bool)
        free[in_order[math.ceil(len(in_order) * kind.odds / (1 + kind.odds)) :]] = False
        return turn, free

    def _solve(self, free: Array) -> tuple[Array | None, bool]:
        """The best values that HiGHS finds for a part, and whether it got to the end."""
        part = part_around(self._model, self.point, free)
        start, seed = self.point[free], int(self._random.integers(2**31 - 1))
        settings = Settings(min(2 * self._seconds, self._clock.left), seed, threads=1)
        try:
            if self._drifts:
                # Given the point, HiGHS would never hand back another that is just as good.
                value = float(self._costs[free] @ start)
                outcome = highs.solve_part(part.model, settings, value + 1e-5 + noise(value))
            else:
                outcome = highs.solve_part(part.model, replace(settings, start=start))
        except SolverError:
            return None, False
        values = None if outcome.point is None else part.back(outcome.point)
        return values, outcome.stop == "finished"

    def _move_to(self, values: Array) -> Array | None:
        """Move to values that are no worse. Gives their polished point, if it is better."""
        point = self._model.variables.rounded(values)
        if (gain := self._gain(point)) == 0:
            self.point = point
        if gain <= 0:
            return None
        polished = self._polisher.polished(point).point
        if polished is None or self._gain(polished) <= 0:
            return None
        self.take(polished)
        return polished

    def _gain(self, point: Array) -> float:
        """By how much a point is better. What rounding can explain counts as zero."""
        gain = float(self._costs @ (self.point - point))
        return gain if abs(gain) > noise(float(self._costs @ point)) else 0.0
