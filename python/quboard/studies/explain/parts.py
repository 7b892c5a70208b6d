"""The parts of a problem that can be dropped, and the tests of whether some of them conflict."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from types import ModuleType

import numpy as np

from quboard.core.abilities import HasGivens
from quboard.core.clock import Clock
from quboard.core.model import Array, Family, Model, Objective, Variables
from quboard.core.problem import Problem
from quboard.core.solver import Outcome, Settings, Takes
from quboard.runs.check import checked_solution
from quboard.runs.run import Run
from quboard.runs.work import model_solver, solve_run
from quboard.studies.explain.shrink import Feasibility, Test
from quboard.transforms.bounds import tightened
from quboard.transforms.plan import require_taken

_RINGS = 4


def without_bounds(variables: Variables) -> Variables:
    """The domains that stay when bounds are dropped: 0 or 1 for a binary, and integrality."""
    lower, upper = np.where(variables.binary, 0, -np.inf), np.where(variables.binary, 1, np.inf)
    return replace(variables, lower=lower, upper=upper)


def _undecided(outcome: Outcome) -> Feasibility:
    return Feasibility("later" if outcome.stop == "time_limit" else "unsure")


class ModelParts:
    """A model's constraints, followed by one part for each variable: its bounds or fixed value."""

    def __init__(self, run: Run, engine: ModuleType, settings: Settings) -> None:
        self._model, self._settings = run.problem.model(), settings
        require_taken(self._model, Takes(products=True), "explain")
        self._solve = model_solver(run, engine)
        self._rows, self._free = len(self._model.lower), without_bounds(self._model.variables)
        variables = self._model.variables
        bounded = (variables.lower != self._free.lower) | (variables.upper != self._free.upper)
        self.every = np.concatenate([np.ones(self._rows, bool), bounded])
        self._relaxes = bool(variables.integer.any()) and run.solver.takes.continuous

    def leads(self) -> Iterator[tuple[Test, Array]]:
        """Quick tests that miss some conflicts, each with the parts on which to try it."""
        implied = tightened(self._model).variables
        near = implied.lower > implied.upper
        if near.any():
            # The cause of crossed bounds is usually a few constraints away from them.
            sizes = abs(self._model.matrix)
            for _ in range(_RINGS):
                rows = sizes @ near > 0
                yield self._by_propagation, self.every & np.concatenate([rows, np.ones_like(near)])
                near = near | (rows @ sizes > 0)
            yield self._by_propagation, self.every
        if self._relaxes:
            yield self._by_relaxation, self.every

    def trim(self, kept: Array) -> Array:
        """The parts without the bounds that cannot matter."""
        return np.concatenate([kept[: self._rows], kept[self._rows :] & self._involved(kept)])

    def _involved(self, kept: Array) -> Array:
        """The variables that are in a kept constraint, or whose bounds cross."""
        matrix, variables = self._model.matrix, self._model.variables
        involved = (variables.lower > variables.upper) & kept[self._rows :]
        involved[matrix.indices[np.repeat(kept[: self._rows], np.diff(matrix.indptr))]] = True
        return involved

    def _domains(self, kept: Array) -> tuple[Array, Array]:
        variables, bounded = self._model.variables, kept[self._rows :]
        lower = np.where(bounded, variables.lower, self._free.lower)
        return lower, np.where(bounded, variables.upper, self._free.upper)

    def _keeping(self, kept: Array) -> Model:
        """The model of these parts alone, over the variables that they involve."""
        model, rows = self._model, np.flatnonzero(kept[: self._rows])
        involved, (lower, upper) = np.flatnonzero(self._involved(kept)), self._domains(kept)
        # Solvers need a variable, also where every constraint is empty.
        columns = involved if len(involved) else np.zeros(1, int)
        family, integer = Family("x", (len(columns),)), model.variables.integer[columns]
        return Model(
            variables=Variables(family, lower[columns], upper[columns], integer),
            groups=(Family("kept", (len(rows),)),),
            matrix=model.matrix[rows][:, columns],
            lower=model.lower[rows],
            upper=model.upper[rows],
            objective=Objective.of(np.zeros(len(columns))),
        )

    def test(self, kept: Array, clock: Clock) -> Feasibility:
        outcome = self._solve(self._keeping(kept), self._settings.within(clock))
        if outcome.status == "infeasible":
            return Feasibility("infeasible")
        if outcome.point is None:
            return _undecided(outcome)
        variables, involved = self._model.variables, self._involved(kept)
        point = np.clip(0, variables.lower, variables.upper)
        point = np.clip(point, self._free.lower, self._free.upper)
        point[involved] = outcome.point[: involved.sum()]
        broken = np.concatenate([self._model.broken(point), variables.outside(point)])
        return Feasibility("feasible", np.flatnonzero(broken))

    def _by_propagation(self, kept: Array, clock: Clock) -> Feasibility:
        variables = tightened(self._keeping(kept)).variables
        return Feasibility(
            "infeasible" if (variables.lower > variables.upper).any() else "feasible"
        )

    def _by_relaxation(self, kept: Array, clock: Clock) -> Feasibility:
        model = self._keeping(kept)
        variables = replace(model.variables, integer=np.zeros(len(model.variables), bool))
        outcome = self._solve(replace(model, variables=variables), self._settings.within(clock))
        return Feasibility("infeasible" if outcome.status == "infeasible" else "feasible")


class Givens:
    """A puzzle's pins, blocked cells and clues. Its rules always stay."""

    def __init__(self, run: Run, engine: ModuleType, settings: Settings) -> None:
        self._run, self._engine, self._settings = run, engine, settings
        assert isinstance(run.problem, HasGivens)
        self._whole: HasGivens = run.problem
        self.every = np.ones(self._whole.given_count, bool)

    def leads(self) -> Iterator[tuple[Test, Array]]:
        yield self._by_contradiction, self.every

    def trim(self, kept: Array) -> Array:
        return kept

    def test(self, kept: Array, clock: Clock) -> Feasibility:
        puzzle = self._whole.keeping(kept)
        if puzzle.contradiction():
            return Feasibility("infeasible")
        if puzzle.known_solvable:
            return Feasibility("feasible")
        outcome = self._solve(puzzle, self._settings.within(clock))
        if outcome.status == "infeasible":
            return Feasibility("infeasible")
        if not outcome.has_answer:
            return _undecided(outcome)
        broken = self._whole.broken_givens(checked_solution(puzzle, outcome))
        return Feasibility("feasible", np.flatnonzero(broken))

    def _solve(self, puzzle: Problem, settings: Settings) -> Outcome:
        if self._run.solver.kind == "milp":
            return solve_run(replace(self._run, problem=puzzle), self._engine, settings)
        outcome: Outcome = self._engine.solve_problem(puzzle, settings)
        return outcome

    def _by_contradiction(self, kept: Array, clock: Clock) -> Feasibility:
        contradiction = self._whole.keeping(kept).contradiction()
        return Feasibility("infeasible" if contradiction else "feasible")
