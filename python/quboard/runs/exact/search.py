"""The state of one exact solve: the model, the solver under its clock, and the best point."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Literal

import numpy as np

from quboard.core.clock import Clock
from quboard.core.exact import rational
from quboard.core.incumbent import Incumbent, Number
from quboard.core.model import Array, Model
from quboard.core.solver import (
    ModelSolver,
    Outcome,
    Settings,
    Status,
    Stop,
    Takes,
    ignore,
    no_point,
)
from quboard.core.tolerance import SUMMING, TOLERANCE
from quboard.runs.exact.forms import Form
from quboard.runs.exact.goals import has_whole_objective
from quboard.runs.exact.polish import Polished, Polisher

Ending = Literal[
    "optimal", "infeasible", "unbounded", "time_limit", "target", "gap", "option", "precision"
]
CUT_SHORT: tuple[Ending, ...] = ("time_limit", "target", "gap", "option")
"""The endings at a limit of the user's, after which no further run is made."""


@dataclass(frozen=True)
class Claim:
    """How a run ended, and the value that it says no point is better than."""

    ending: Ending
    bound: Number = -math.inf

    @property
    def is_verdict(self) -> bool:
        return self.ending in ("optimal", "infeasible")

    @property
    def is_cut_short(self) -> bool:
        return self.ending in CUT_SHORT


class Calls:
    """A solver that is called several times within one time limit, and the sum of its facts."""

    def __init__(self, solve: ModelSolver, takes: Takes, settings: Settings) -> None:
        self._solve, self.takes, self.settings = solve, takes, settings
        self.clock = Clock(settings.time_limit)
        self.facts: dict[str, Any] = {"build_seconds": None, "solve_seconds": None, "info": {}}

    def solve(self, model: Model, **changes: Any) -> Outcome:
        """Solve a model in the time that is left, with only the given start, stops or report."""
        plain = {"start": None, "target": None, "gap": 0.0, "report": ignore, "read_back": False}
        alone = replace(self.settings, time_limit=self.clock.left, borrow=no_point)
        settings = replace(alone, **{**plain, **changes})
        clock = Clock(settings.time_limit)
        outcome = self._solve(model, settings)
        for timing in ("build_seconds", "solve_seconds"):
            if (seconds := getattr(outcome, timing)) is not None:
                self.facts[timing] = (self.facts[timing] or 0) + seconds
        self.facts["info"].update(outcome.info)
        if settings.read_back:
            self.facts["built"] = outcome.built
        if outcome.status in ("infeasible", "unbounded") and not clock.left:
            # At the time limit, this may only mean that a step was cut short.
            return replace(outcome, status="unknown", stop="time_limit")
        return outcome


class ExactSearch:
    """What is known of a model so far. Only polished points and confirmed bounds enter ``best``.

    Attributes:
        best: The best point and bound, in the sense to minimise.
        claim: What the solver said last.
        is_wide: Whether ranges are cut down to those of the points that are as good as the best.
        last_form: The whole form that was built last, after what it was built for.
    """

    def __init__(self, model: Model, calls: Calls, settings: Settings) -> None:
        self.model, self.calls, self._report = model, calls, settings.report
        target = -math.inf if settings.target is None else self.sign * rational(settings.target)
        self.best: Incumbent[Array] = Incumbent(
            target=target,
            gap=settings.gap,
            continuous=not model.variables.integer.all(),
            on_change=self._announce,
        )
        self.polisher = Polisher(model, calls.clock)
        self.start, self.claim, self.is_wide = settings.start, Claim("precision"), False
        self._borrow = settings.borrow
        self.last_form: tuple[object, Form] | None = None

    @property
    def sign(self) -> int:
        return self.model.objective.sign

    @property
    def is_watched(self) -> bool:
        return self._report is not ignore

    @property
    def is_proved(self) -> bool:
        return self.best.is_proved or (self.best.answer is not None and not self.model.optimises)

    def offer(self, values: Array, *, improve: bool = False) -> Polished:
        """Polish a solver's values, and keep the point if it is better."""
        polished = self.polisher.polished(values, improve=improve)
        if polished.point is not None:
            self.keep(polished.point)
        return polished

    def borrow(self) -> Array | None:
        """Offer the point of a solver beside this one. Gives it polished, if it is now the best."""
        point, before = self._borrow(), self.best.value
        if point is not None and len(point) == len(self.model.variables):
            self.offer(point)
        return self.best.answer if self.best.value < before else None

    def keep(self, point: Array) -> None:
        """Keep a valid point if it is better, and drop a bound that it refutes."""
        objective = self.model.objective
        value = objective.constant if objective.is_constant else objective.value(point)
        excess = self.best.bound - self.sign * value
        if excess > 0 and excess > self.rounding(point):
            self.best.bound = -math.inf
        self.best.offer(point, self.sign * value)

    def rounding(self, point: Array) -> Fraction:
        """By how much a polished point's value may differ from that of the exact point."""
        if has_whole_objective(self.model):
            return Fraction()
        objective, sizes = self.model.objective, np.abs(point)
        terms = sizes @ (np.abs(objective.linear) + abs(objective.quadratic) @ sizes)
        value = objective.values(point[None])[0]
        return Fraction(TOLERANCE * max(1, abs(value)) + SUMMING * terms)

    def believe(self, bound: Number) -> None:
        """Take a solver's bound, unless a valid point refutes it."""
        if bound <= self.best.value:
            self.best.raise_bound(bound)

    def is_refuted(self, claim: Claim) -> bool:
        """Whether the solver has ruled out a point that is valid."""
        return claim.bound > self.best.value

    def note(self, key: str, value: Any) -> None:
        """Put a fact into the result's ``info``."""
        self.calls.facts["info"][key] = value

    def _announce(self) -> None:
        if self.is_watched:
            self._report(self.unproved("time_limit"))

    def unproved(self, stop: Stop, detail: str = "") -> Outcome:
        """The Outcome without a verdict."""
        status: Status = "unknown" if self.best.answer is None else "feasible"
        return self._outcome(status, stop, min(self.best.bound, self.best.value), detail)

    def solved(self, detail: str = "") -> Outcome:
        return self._outcome("solved", "finished", self.best.value, detail)

    def _outcome(self, status: Status, stop: Stop, bound: Number, detail: str) -> Outcome:
        value, limit = (
            float(self.sign * number) if math.isfinite(number) else None
            for number in (self.best.value, bound)
        )
        return Outcome(status, stop, self.best.answer, value=value, bound=limit, detail=detail)
