"""The parts of a problem that can be dropped, and the tests of whether some of them conflict."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress
from types import ModuleType

import numpy as np

from quboard.core.abilities import HasGivens
from quboard.core.clock import Clock
from quboard.core.kinds import Constraints
from quboard.core.model import Array, Family, Model, Objective, Variables
from quboard.core.problem import Problem
from quboard.core.solver import Outcome, Settings
from quboard.runs.check import checked_solution
from quboard.runs.run import Run
from quboard.runs.work import model_solver, solve_run
from quboard.studies.explain.cases import NO_FORM, find_point
from quboard.studies.explain.shrink import Feasibility, Test
from quboard.studies.variants import why_no_form, with_spin_bits
from quboard.transforms.bounds import tightened
from quboard.transforms.plan import REWRITINGS, require_taken

_RINGS = 4


def without_bounds(variables: Variables, spins: Array) -> Variables:
    """The domains that stay when bounds are dropped: a binary's or spin's, and integrality."""
    lower, upper = np.where(variables.binary, 0, -np.inf), np.where(variables.binary, 1, np.inf)
    return replace(variables, lower=np.where(spins, -1, lower), upper=np.where(spins, 1, upper))


def _undecided(outcome: Outcome) -> Feasibility:
    return Feasibility("later" if outcome.stop == "time_limit" else "unsure")


class ModelParts:
    """A model's hard constraints, the linear first, and each variable's bounds or fixed value."""

    def __init__(self, run: Run, engine: ModuleType, settings: Settings) -> None:
        (written, self._spins), self._settings = run.problem.as_written(), settings
        self._model = model = replace(written, others=written.hard)
        takes = run.solver.takes
        kinds = (*takes.kinds, *REWRITINGS)
        require_taken(model, replace(takes, continuous=True, kinds=kinds), "explain")
        self._solve = model_solver(run, engine)
        self._ends = np.cumsum([len(model.lower), *map(len, model.others)])
        self._rows, self._free = int(self._ends[-1]), without_bounds(model.variables, self._spins)
        variables = model.variables
        bounded = (variables.lower != self._free.lower) | (variables.upper != self._free.upper)
        self.every = np.concatenate([np.ones(self._rows, bool), bounded])
        self._relaxes = bool(variables.integer.any()) and takes.continuous
        self.doubt = ""
        """Why the solver could not take the last parts that it was refused."""

    def leads(self) -> Iterator[tuple[Test, Array]]:
        """Quick tests that miss some conflicts, each with the linear parts on which to try it."""
        linear, height = self.every.copy(), len(self._model.lower)
        linear[height : self._rows] = False
        implied = tightened(self._model).variables
        near = implied.lower > implied.upper
        if near.any():
            # The cause of crossed bounds is usually a few constraints away from them.
            sizes = abs(self._model.matrix)
            for _ in range(_RINGS):
                rows = sizes @ near > 0
                yield self._by_propagation, np.append(rows, linear[height:])
                near = near | (rows @ sizes > 0)
            yield self._by_propagation, linear
        if self._relaxes:
            yield self._by_relaxation, linear

    def trim(self, kept: Array) -> Array:
        """The parts without the bounds that cannot matter."""
        return np.concatenate([kept[: self._rows], kept[self._rows :] & self._involved(kept)])

    def _others(self, kept: Array) -> list[Constraints]:
        """The kept constraints that are not linear."""
        pairs = zip(self._model.others, np.split(kept, self._ends)[1:-1], strict=True)
        return [group.only(np.flatnonzero(own)) for group, own in pairs if own.any()]

    def _involved(self, kept: Array) -> Array:
        """The variables that are in a kept constraint, or whose bounds cross."""
        matrix, variables = self._model.matrix, self._model.variables
        involved = (variables.lower > variables.upper) & kept[self._rows :]
        involved[matrix.indices[np.repeat(kept[: self._ends[0]], np.diff(matrix.indptr))]] = True
        for group in self._others(kept):
            involved[np.concatenate(group.variables())] = True
        return involved

    def _domains(self, kept: Array) -> tuple[Array, Array]:
        variables, bounded = self._model.variables, kept[self._rows :]
        lower = np.where(bounded, variables.lower, self._free.lower)
        return lower, np.where(bounded, variables.upper, self._free.upper)

    def _keeping(self, kept: Array) -> Model:
        """The model of these parts alone. Its first variables are those that they involve."""
        model, rows = self._model, np.flatnonzero(kept[: self._ends[0]])
        involved, (lower, upper) = self._involved(kept), self._domains(kept)
        # Solvers need a variable, also where every constraint is empty.
        columns = np.flatnonzero(involved) if involved.any() else np.zeros(1, int)
        family, integer = Family("x", (len(columns),)), model.variables.integer[columns]
        position = np.cumsum(involved) - 1
        alone = Model(
            variables=Variables(family, lower[columns], upper[columns], integer),
            groups=(Family("kept", (len(rows),)),),
            matrix=model.matrix[rows][:, columns],
            lower=model.lower[rows],
            upper=model.upper[rows],
            objective=Objective.of(np.zeros(len(columns))),
            others=tuple(group.renumbered(position) for group in self._others(kept)),
        )
        return with_spin_bits(alone, self._spins[columns])

    def test(self, kept: Array, clock: Clock) -> Feasibility:
        keeping, involved = self._keeping(kept), self._involved(kept)
        outcome = find_point(self._solve, keeping, self._settings.within(clock))
        model, variables = self._model, self._model.variables
        if outcome is NO_FORM:
            names = list(compress(variables.names(), involved))
            self.doubt = why_no_form(keeping.others, tightened(keeping).variables, names) or ""
        if outcome.status == "infeasible":
            return Feasibility("infeasible")
        if outcome.point is None:
            return _undecided(outcome)
        point = np.clip(self._spins.astype(float), variables.lower, variables.upper)
        point = np.clip(point, self._free.lower, self._free.upper)
        point[involved] = outcome.point[: involved.sum()]
        others = (group.broken(variables, point) for group in model.others)
        broken = np.concatenate([model.broken(point), *others, variables.outside(point)])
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

    doubt = ""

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
