"""Questions for a MILP solver, each of the form: does a point of one model break this of the other?

An answer is a witness, "no", "later" if time ran out, or a ``Doubt``.
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal

import numpy as np

from quboard.core.clock import Clock
from quboard.core.exact import common_step, rational
from quboard.core.model import Array, Family, Model, Objective, Rows, Variables
from quboard.core.solver import OUT_OF_TIME, ModelSolver, Outcome, Settings
from quboard.core.tolerance import LARGEST_MISS, TOLERANCE, unit_beside
from quboard.errors import InputError
from quboard.studies.diff.structure import Inequalities, Structure
from quboard.studies.diff.witness import Witness, allowance, resting_values, witness_at
from quboard.transforms.extension import Extension
from quboard.transforms.substitution import with_values


@dataclass(frozen=True)
class Doubt:
    """Why more time would not answer a question."""

    reason: str


Answer = Witness | Doubt | Literal["no", "later"]
Question = Callable[[Clock], Answer]

_IMPRECISE = Doubt("The solver's arithmetic cannot carry a proof for these numbers.")
_BORDERLINE = Doubt("The models differ by about as much as the tolerance of continuous variables.")
_UNSQUARED = Doubt(
    "The objectives differ in products of continuous or unbounded variables, which this solver "
    "cannot bound, and no point that was tried tells them apart. Try the solver scip."
)
_BOXES = (1e1, 1e3, 1e6, 1e9)
"""Where an expression has no maximum, points are looked for within each of these sizes."""
_ROUNDS = 10
_TRIALS = 4
_LARGE = 20_000
"""From this many nonzeros on, even an easy question about the whole model takes a while."""


class Region:
    """The points of one side, and the questions about them.

    ``fraction`` asks about the variables that only the other side calls integers. All other
    questions take them for integers, and so stay exact.
    """

    def __init__(
        self, structure: Structure, which: int, solve: ModelSolver, settings: Settings
    ) -> None:
        self._structure, self._which = structure, which
        self._solver, self._settings = solve, settings
        self.side, self.other = structure.sides[which], structure.sides[1 - which]
        self.size = len(self.side.has)
        self._own = self._points()
        ours, theirs = self.side.model.variables, self.other.model.variables
        self.relaxed = np.flatnonzero(self.other.has & theirs.integer & ~ours.integer)
        self.model = _with_integers(self._own, self.relaxed)

    def _points(self) -> Model:
        """The side's model, with the other's own variables at rest and a binary for each spin."""
        extension, spins = Extension(self.side.model), np.flatnonzero(self.side.spins)
        resting, own = resting_values(self.other), self.side.has
        extension.lower = np.where(own, extension.lower, resting)
        extension.upper = np.where(own, extension.upper, resting)
        extension.integer = np.where(own, extension.integer, resting == np.rint(resting))
        each, ones = np.arange(len(spins)), np.ones(len(spins))
        bits = extension.add_variables(0 * ones, ones)
        extension.add_rows("spin", [(each, bits, 2), (each, spins, -1)], ones, ones)
        return extension.model(Objective.of(np.zeros(self.size)))

    @property
    def is_large(self) -> bool:
        return self.model.matrix.nnz > _LARGE

    def near_first(self, variables: Array, ask: Callable[..., Answer], *about: object) -> Question:
        """A question that a large model is first asked with only the rows on these variables.

        Fewer rows admit more points, so a no still holds, and a witness is checked anyway.
        """

        def question(clock: Clock) -> Answer:
            if self.is_large:
                answer = ask(self._near(variables), *about, Clock(clock.left / 2))
                if answer == "no" or isinstance(answer, Witness):
                    return answer
            return ask(self, *about, clock)

        return question

    def _near(self, variables: Array) -> Region:
        model, near = self.model, copy.copy(self)
        rows = np.flatnonzero(np.diff(model.matrix[:, variables].indptr))
        kept = Rows(
            Family("near", (len(rows),)), model.matrix[rows], model.lower[rows], model.upper[rows]
        )
        near.model = Model.of(model.variables, [kept])
        return near

    def _solve(self, model: Model, clock: Clock, target: float | None = None) -> Outcome:
        if not clock.left:
            return OUT_OF_TIME
        return self._solver(model, replace(self._settings.within(clock), target=target))

    def _witness(self, point: Array | None) -> Witness | None:
        if point is None:
            return None
        return witness_at(self._structure, self._which, point[: self.size].astype(float))

    def _exists(self, model: Model, clock: Clock) -> Answer:
        """The answer from a model whose every point should be a witness."""
        outcome = self._solve(model, clock)
        if outcome.status == "infeasible":
            return "no"
        return self._witness(outcome.point) or _unsettled(outcome)

    def any_point(self, clock: Clock) -> Answer:
        """Is there a point at all? One that is no witness is a doubt."""
        return self._exists(self._own, clock)

    def zero_spin(self, variable: int, clock: Clock) -> Answer:
        """Can a variable be 0, where the other model has a spin?"""
        extension, zero = Extension(self.model), np.zeros(1)
        extension.add_rows("zero", [(zero, np.array([variable]), 1)], zero, zero)
        return self._exists(extension.model(self.model.objective), clock)

    def fraction(self, clock: Clock) -> Answer:
        """Can one of the ``relaxed`` variables be further from an integer than the tolerance?"""
        extension, variables, domains = Extension(self._own), self.relaxed, self._own.variables
        each, zeros = np.arange(len(variables)), np.zeros(len(variables))
        floor = extension.add_variables(
            np.floor(domains.lower[variables]), np.floor(domains.upper[variables])
        )
        distance = extension.add_variables(zeros, zeros + 0.5, integer=False)
        part = [(each, variables, 1.0), (each, floor, -1.0)]
        extension.add_rows("above", [*part, (each, distance, -1)], zeros, zeros + np.inf)
        extension.add_rows("below", [*part, (each, distance, 1)], zeros - np.inf, zeros + 1)
        costs = np.zeros(extension.size)
        costs[distance] = 1
        outcome = self._solve(extension.model(Objective.of(costs, maximise=True)), clock, 0.25)
        if outcome.point is not None:
            values = outcome.point[variables]
            if np.abs(values - np.rint(values)).max() > TOLERANCE:
                return self._witness(outcome.point) or _IMPRECISE
        if outcome.status == "solved":
            return "no" if (outcome.value or 0) <= TOLERANCE else _BORDERLINE
        return "no" if outcome.status == "infeasible" else _unsettled(outcome)

    def breaks_any(self, rows: Inequalities, least: Array, clock: Clock) -> Answer:
        """Can one of these rows be broken? They are whole, and never below ``least``."""
        extension, each, entries = Extension(self.model), np.arange(len(rows)), rows.matrix.tocoo()
        broken = extension.add_variables(np.zeros(len(rows)), np.ones(len(rows)))
        # With its switch on, a row is at least one above its limit.
        terms = [(entries.row, entries.col, entries.data), (each, broken, least - rows.limit - 1)]
        extension.add_rows("broken", terms, least, np.full(len(rows), np.inf))
        extension.add_rows("one", [(0 * each, broken, 1)], np.ones(1), np.ones(1))
        return self._exists(extension.model(self.model.objective), clock)

    def breaks(self, rows: Inequalities, row: int, continuous: Array, clock: Clock) -> Answer:
        """Can this row be broken? Its numbers may be of any kind."""
        costs, limit = rows.matrix[[row]].toarray()[0], rational(rows.limit[row])
        excess = Objective.of(costs, constant=-limit, maximise=True)
        # This is the least that the tolerance is relative to, as in ``Model.tolerances``.
        terms = np.abs(costs) * np.minimum(1, self.other.model.variables.reach)
        unit = min(terms.max(initial=0, where=continuous), unit_beside(*rows.limit[[row, row]]))
        return self.exceeds(excess, continuous, float(unit), clock)

    def exceeds(self, excess: Objective, continuous: Array, unit: float, clock: Clock) -> Answer:
        """Can an expression rise above zero, or above its tolerance if it has one?"""
        floor = allowance(excess, continuous, np.zeros(self.size), unit)
        if not floor:
            excess = _without_fixed(excess, self.model.variables)
        model = Extension(self.model).model(excess)
        target = None if floor else float(common_step([excess.whole.step, excess.constant]) / 2)
        for _ in range(_ROUNDS):
            try:
                outcome = self._solve(model, clock, target)
            except InputError:
                if not excess.is_quadratic:
                    raise
                return self._tried(model, clock) or (_UNSQUARED if clock.left else "later")
            if outcome.status == "infeasible":
                return "no"
            if outcome.point is None and outcome.stop == "time_limit":
                return "later"
            if outcome.point is None:
                return self._tried(model, clock) or (_IMPRECISE if clock.left else "later")
            point = outcome.point[: self.size].astype(float)
            most = excess.value(point)
            if most > floor and (witness := self._witness(point)):
                return witness
            if outcome.status != "solved":
                return _unsettled(outcome)
            if most <= floor:
                return "no"
            if most > LARGEST_MISS:
                break
            model = _with_small_terms(model, continuous, most)
        return _BORDERLINE

    def _tried(self, model: Model, clock: Clock) -> Witness | None:
        """A witness among corners in random directions, and the points between them."""
        before = None
        for trial in self._trials(model):
            point = self._solve(trial, clock).point
            if point is None:
                continue
            if witness := self._witness(point):
                return witness
            if before is not None:
                between = model.variables.rounded((point + before) / 2)
                if witness := self._witness(between):
                    return witness
            before = point
        return None

    def _trials(self, model: Model) -> Iterator[Model]:
        variables, objective = model.variables, model.objective
        rng = np.random.default_rng(self._settings.seed)
        for size in _BOXES:
            lower = np.where(np.isinf(variables.lower), -size, variables.lower)
            upper = np.where(np.isinf(variables.upper), size, variables.upper)
            for _ in range(_TRIALS if objective.is_quadratic else 1):
                costs = objective.linear.copy()
                for factors in (objective.first, objective.second):
                    costs[factors] = rng.choice([-1, 1], len(factors))
                yield replace(
                    model,
                    variables=replace(variables, lower=lower, upper=upper),
                    objective=Objective.of(costs, maximise=True),
                )


def _unsettled(outcome: Outcome) -> Answer:
    return "later" if outcome.stop == "time_limit" else _IMPRECISE


def _with_integers(model: Model, chosen: Array) -> Model:
    variables, integer = model.variables, model.variables.integer.copy()
    integer[chosen] = True
    rounded = Variables.of((), variables.lower, variables.upper, integer)
    return replace(model, variables=replace(rounded, family=variables.family))


def _without_fixed(expression: Objective, variables: Variables) -> Objective:
    """The expression with fixed continuous variables as constants, so that a proof is exact."""
    size = len(expression.linear)
    fixed = (variables.fixed & ~variables.integer)[:size]
    return with_values(expression, fixed, np.where(fixed, variables.lower[:size], 0))


def _with_small_terms(model: Model, continuous: Array, most: Fraction) -> Model:
    """The model without the points whose terms are so large that they tolerate ``most``."""
    variables, costs = model.variables, np.abs(model.objective.linear)
    limited = np.flatnonzero(continuous & (costs[: len(continuous)] > 0))
    reach = 0.99 * float(most) / TOLERANCE / costs[limited]
    reach = np.where(variables.integer[limited], np.floor(reach), reach)
    lower, upper = variables.lower.copy(), variables.upper.copy()
    lower[limited] = np.maximum(lower[limited], -reach)
    upper[limited] = np.minimum(upper[limited], reach)
    return replace(model, variables=replace(variables, lower=lower, upper=upper))
