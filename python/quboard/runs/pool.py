"""The best several solutions: solve again and again, each time away from those found so far.

Two solutions differ in an integer variable, or in an entry of a puzzle or an assignment. Each
solution has the best continuous values for its integers.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from quboard import limits
from quboard.core.abilities import HasEntries
from quboard.core.model import Array, Model
from quboard.core.problem import Problem
from quboard.errors import InputError
from quboard.problems.registry import as_problem
from quboard.runs.check import beats, wrong_answer
from quboard.runs.result import Answer, Result
from quboard.runs.run import Run
from quboard.runs.watch import Watch, answer_of
from quboard.runtime.events import Progress, emit
from quboard.transforms.bounds import tightened
from quboard.transforms.extension import Extension

_MOST_SOLUTIONS = 10_000
_ROOMS = 100, 1_000_000
"""An integer without a bound is searched so far beyond the values that it has had, in turn."""

SolveRun = Callable[[Run, threading.Event], Result]


@dataclass(frozen=True)
class Pool:
    """How many solutions are wanted, and in how many variables any two must differ."""

    size: int
    distance: int

    @classmethod
    def of(cls, run: Run, size: int | None, distance: int | None) -> Pool | None:
        """The pool that a user asks for, refused if the run cannot fill one."""
        if size is None:
            if distance is not None:
                raise InputError("--distance is for the solutions of a pool. Give --pool too.")
            return None
        size = limits.whole_number("--pool", size, 1, _MOST_SOLUTIONS)
        distance = limits.whole_number(
            "--distance", 1 if distance is None else distance, 1, limits.NONZEROS
        )
        if not run.searches_model or run.solver.kind == "search":
            raise InputError(f"{run.solver.name} takes no --pool. Use auto, highs or anneal.")
        if not _counted(run.problem).any():
            raise InputError(
                f"The solutions of a pool differ in integer variables, and {run.problem} has "
                "none. Leave --pool out."
            )
        return cls(size, distance)

    def turn(self, run: Run, found: int, seconds: float) -> Run:
        """The run with the next solution's share of these seconds. A proof needs the early ones."""
        wanted = self.size - found
        share = 2 / (wanted + 1) if run.solver.proves else 1 / wanted
        return replace(run, settings=replace(run.settings, time_limit=share * seconds))

    def filled(
        self, first: Result, run: Run, solve: SolveRun, watch: Watch, cancel: threading.Event
    ) -> Result:
        """The result of the first turn, with the solutions of the further ones."""
        if not first.checked:
            return replace(first, solutions_proved=first.status == "infeasible")
        filling = _Filling(self, first, run, solve, cancel)
        while len(filling.found) < self.size and not watch.was_stopped:
            emit(Progress("filling the pool", len(filling.found), self.size))
            if not filling.add_one():
                break
            # Where the first is not proved, a later one may be better.
            watch.offer(filling.found[-1])
        found = sorted(filling.found, key=lambda r: run.problem.sign * (r.exact_objective or 0))
        is_full = len(found) == self.size or filling.is_exhausted
        best = watch.with_best(first)
        return replace(
            best,
            stop="on_solution" if watch.was_stopped else best.stop,
            seconds=filling.seconds,
            solutions=[Answer(each.solution, each.objective) for each in found],
            solutions_proved=filling.is_proved and is_full and best.status == "solved",
        )


def _counted(problem: Problem) -> Array:
    """The variables in which two solutions can be said to differ."""
    return problem.model().variables.integer & problem.in_solution()


def _narrowed_by(model: Model, limited: Model) -> Model:
    """The model with the bounds on its integers that another one's rows imply."""
    variables, implied = model.variables, tightened(limited).variables
    lower = np.where(variables.integer, implied.lower, variables.lower)
    upper = np.where(variables.integer, implied.upper, variables.upper)
    return replace(model, variables=replace(variables, lower=lower, upper=upper))


class _Filling:
    """The solutions so far, and whether each is proved the best of those far from the earlier."""

    def __init__(
        self, pool: Pool, first: Result, run: Run, solve: SolveRun, cancel: threading.Event
    ) -> None:
        self._pool, self._run, self._solve, self._cancel = pool, run, solve, cancel
        model = run.problem.model()
        self._problem, self._model = run.problem, _narrowed_by(model, model)
        self._counted = _counted(run.problem)
        self.found, self.seconds = [first], first.seconds
        self._points = run.problem.encode(first.solution)[None].astype(float)
        self.is_proved, self.is_exhausted = first.status == "solved", False

    def add_one(self) -> bool:
        """Look for the next solution. Returns whether there was one."""
        for room in _ROOMS:
            model = self._within_reach(self._model, room)
            result = self._best_in(model)
            covers_all = model is self._model
            if covers_all or result is None or result.status != "infeasible":
                break
        if not covers_all and result is not None and result.status == "solved" and self.is_proved:
            result, covers_all = self._beyond_reach(result)
        if result is None or not result.checked:
            self.is_exhausted = covers_all and result is not None and result.status == "infeasible"
            return False
        self.is_proved &= covers_all and result.status == "solved"
        point = result.problem.encode(result.solution)[: len(model.variables)]
        solution = self._problem.decode(point)
        if broken := self._problem.violations(solution):
            raise wrong_answer(broken[0])
        self.found.append(answer_of(self._run, solution, self.seconds, result.solver))
        self._points = np.vstack([self._points, point])
        return True

    def _within_reach(self, model: Model, room: int) -> Model:
        """The model with bounds on all integers, which telling two values apart takes."""
        variables, counted, points = model.variables, self._counted, self._points
        if np.isfinite(variables.reach[counted]).all():
            return model
        lower = np.where(counted & np.isinf(variables.lower), points.min(0) - room, variables.lower)
        upper = np.where(counted & np.isinf(variables.upper), points.max(0) + room, variables.upper)
        return replace(model, variables=replace(variables, lower=lower, upper=upper))

    def _beyond_reach(self, result: Result) -> tuple[Result, bool]:
        """From the best within made-up bounds, the best of all if that can be shown."""
        model, value = self._model, result.exact_objective or 0
        if not beats(self._problem, self.found[-1].exact_objective or 0, value):
            return result, True
        objective = model.objective
        if objective.is_quadratic or len(model.hard) < len(model.others):
            return result, False
        most = float(objective.sign * (value - objective.constant))
        model = _narrowed_by(model, model.as_good_as(most + 1e-9 * abs(most)))
        if np.isinf(model.variables.reach[self._counted]).any():
            return result, False
        again = self._best_in(model)
        return (again, True) if again is not None and again.status == "solved" else (result, False)

    def _best_in(self, model: Model) -> Result | None:
        """The best point that is far from those found. If a turn finds none, it gets all time."""
        problem = as_problem(self._away_from_found(model))
        run = replace(self._run, problem=problem, settings=replace(self._run.settings, start=None))
        result = None
        for found in (len(self.found), self._pool.size - 1):
            left = self._run.settings.time_limit - self.seconds
            if left <= 0 or self._cancel.is_set():
                break
            result = self._solve(self._pool.turn(run, found, left), self._cancel)
            self.seconds += result.seconds
            if result.checked or result.stop != "time_limit":
                break
        return result

    def _away_from_found(self, model: Model) -> Model:
        """The model with a row for each point, which counts the variables that differ from it."""
        variables, extension, points = model.variables, Extension(model), self._points
        counted = self._counted
        if isinstance(self._problem, HasEntries):
            # An entry is one binary that is 1, of several.
            counted = counted & (points == 1)
        is_outside = counted & ((points < variables.lower) | (points > variables.upper))
        counted = counted & ~is_outside & ~variables.fixed
        least = self._pool.distance - is_outside.sum(axis=1)
        # How far a variable has moved from a bound will do, where one step is all that counts.
        is_plain = counted & ((variables.upper - variables.lower == 1) | (self._pool.distance == 1))
        away = is_plain * ((points == variables.lower).astype(int) - (points == variables.upper))
        row, variable = np.nonzero(away)
        terms = [(row, variable, away[row, variable])]
        row, variable = np.nonzero(counted & (away == 0))
        values, place = np.unique([variable, points[row, variable]], axis=1, return_inverse=True)
        for switches in _switches(extension, values[0].astype(int), values[1]):
            terms.append((row, switches[place.ravel()], np.ones(len(row))))
        extension.add_rows(
            "differs", terms, least + (away * points).sum(axis=1), np.full(len(points), np.inf)
        )
        return extension.model(model.objective)


def _switches(extension: Extension, variable: Array, value: Array) -> tuple[Array, Array]:
    """Binaries that can be 1 only where a variable is above its value, and only where below."""
    each, lower, upper = np.arange(len(value)), extension.lower[variable], extension.upper[variable]
    no_limit = np.full(len(each), np.inf)
    above = extension.add_variables(np.zeros(len(each)), (value < upper).astype(float))
    below = extension.add_variables(np.zeros(len(each)), (value > lower).astype(float))
    own = each, variable, 1.0
    extension.add_rows("above", [own, (each, above, lower - value - 1)], lower, no_limit)
    extension.add_rows("below", [own, (each, below, upper - value + 1)], -no_limit, upper)
    return above, below
