"""What is known of a model so far: its best checked point, its bound, and the time spent."""

from __future__ import annotations

import math
from dataclasses import replace
from fractions import Fraction
from typing import Any

from quboard.core.clock import Clock
from quboard.core.exact import rational
from quboard.core.model import Array, Model
from quboard.core.solver import ModelSolver, Outcome, Settings, Status, Stop, ignore

Number = Fraction | float
"""An exact value, or an infinite float."""


class Engine:
    """A solver that is called several times within one time limit, and the sum of its facts."""

    def __init__(self, solve: ModelSolver, settings: Settings) -> None:
        self._solve, self.settings = solve, settings
        self.clock = Clock(settings.time_limit)
        self.facts: dict[str, Any] = {"build_seconds": None, "solve_seconds": None, "info": {}}

    def solve(self, model: Model, **changes: Any) -> Outcome:
        """Solve a model in the time that is left, with only the given start, target or report."""
        plain = {"start": None, "target": None, "report": ignore, "read_back": False}
        settings = replace(self.settings, **{"time_limit": self.clock.left, **plain, **changes})
        return self.solve_with(model, settings)

    def solve_with(self, model: Model, settings: Settings) -> Outcome:
        """Solve a model with just these settings."""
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


class Record:
    """The best point and bound of a model. ``value`` and ``bound`` are in the sense to minimise."""

    def __init__(self, model: Model, settings: Settings) -> None:
        self.model, self._report = model, settings.report
        self.point: Array | None = None
        self.value: Number = math.inf
        self.bound: Number = -math.inf
        self.target: Number = -math.inf
        if settings.target is not None:
            self.target = model.objective.sign * rational(settings.target)

    @property
    def is_watched(self) -> bool:
        return self._report is not ignore

    def offer(self, values: Array) -> bool:
        """Keep these values if they round to a better point. Returns whether the point is valid."""
        point, objective = self._point(values), self.model.objective
        if not self.model.admits(point):
            return False
        value = objective.constant if objective.is_constant else objective.value(point)
        if objective.sign * value < self.value:
            self.point, self.value = point, objective.sign * value
            self._announce()
        return True

    def settle_on(self, values: Array) -> bool:
        """Like ``offer``, but prefer this point to one that gains by the rows' tolerance alone."""
        if not self.offer(values):
            return False
        point, integer = self._point(values), self.model.variables.integer
        if self.point is not None and (point[integer] == self.point[integer]).all():
            objective = self.model.objective
            self.point, self.value = point, objective.sign * objective.value(point)
        return True

    def _point(self, values: Array) -> Array:
        """The model's own point, without the variables that a linear form has added."""
        return self.model.variables.rounded(values[: len(self.model.variables)])

    def raise_bound(self, bound: Number) -> None:
        if self.bound < bound < math.inf:
            self.bound = bound
            self._announce()

    def _announce(self) -> None:
        if self.is_watched:
            self._report(self.unproved("time_limit"))

    def unproved(self, stop: Stop, detail: str = "") -> Outcome:
        """The Outcome without a verdict."""
        return self._outcome("unknown" if self.point is None else "feasible", stop, detail)

    def solved(self) -> Outcome:
        self.bound = self.value
        return self._outcome("solved", "finished", "")

    def _outcome(self, status: Status, stop: Stop, detail: str) -> Outcome:
        value, bound = (
            float(self.model.objective.sign * number) if math.isfinite(number) else None
            for number in (self.value, min(self.bound, self.value))
        )
        return Outcome(status, stop, point=self.point, value=value, bound=bound, detail=detail)
