"""Questions for a MILP solver, each of the form: does a point of one model break this of the other?

An answer is a witness, "no", "later" if time ran out, or an ``Unsettled``.
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Literal

import numpy as np

from quboard.core.clock import Clock
from quboard.core.kinds import Constraints, Terms
from quboard.core.model import Array, Family, Model, Objective, Rows, Variables
from quboard.core.solver import OUT_OF_TIME, ModelSolver, Outcome, Settings
from quboard.core.tolerance import LARGEST_MISS, TOLERANCE, unit_beside
from quboard.errors import InputError
from quboard.studies.diff.excess import Breach, Excess
from quboard.studies.diff.structure import Inequalities, Structure
from quboard.studies.diff.witness import Witness, resting_values, witness_at
from quboard.studies.variants import (
    BOXES,
    box_clock,
    boxed,
    why_no_form,
    with_linear_forms,
    with_spin_bits,
    with_switches_applied,
    within,
)
from quboard.transforms.bounds import tightened
from quboard.transforms.extension import Extension
from quboard.transforms.plan import REWRITINGS
from quboard.transforms.substitution import with_values


@dataclass(frozen=True)
class Unsettled:
    """Why more time would not answer a question."""

    reason: str


Answer = Witness | Unsettled | Literal["no", "later"]
Question = Callable[[Clock], Answer]

_IMPRECISE = Unsettled("The solver's arithmetic cannot carry a proof for these numbers.")
_BORDERLINE = Unsettled(
    "The models differ by about as much as the tolerance of continuous variables."
)
_UNSQUARED = Unsettled(
    "The objectives differ in products of continuous or unbounded variables, which this solver "
    "cannot bound, and no point that was tried tells them apart. Try the solver scip."
)
_ROUNDS = 10
_TRIALS = 4
_LARGE = 20_000
"""From this many nonzeros on, even an easy question about the whole model takes a while."""


class _NoForm(InputError):
    """The solver cannot take a question's constraints or products, as they are or rewritten."""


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
        extension = Extension(replace(self.side.model, others=self.side.model.hard))
        resting, own = resting_values(self.other), self.side.has
        extension.lower = np.where(own, extension.lower, resting)
        extension.upper = np.where(own, extension.upper, resting)
        extension.integer = np.where(own, extension.integer, resting == np.rint(resting))
        return with_spin_bits(extension.model(Objective.of(np.zeros(self.size))), self.side.spins)

    @property
    def is_large(self) -> bool:
        return self.model.nonzeros > _LARGE

    def question(
        self, ask: Callable[..., Answer], *about: object, near: Array | None = None
    ) -> Question:
        """A question that a large model is first asked with only the constraints on ``near``.

        Fewer constraints admit more points, so a no still holds, and a witness is checked anyway.
        """

        def put(region: Region, clock: Clock) -> Answer | None:
            try:
                return ask(region, *about, clock)
            except _NoForm:
                return None

        def question(clock: Clock) -> Answer:
            if near is not None and self.is_large:
                answer = put(self._with(partial(_near, variables=near)), Clock(clock.left / 2))
                if answer == "no" or isinstance(answer, Witness):
                    return answer
            return put(self, clock) or self._without_form(put, clock)

        return question

    def _without_form(self, put: Callable[[Region, Clock], Answer | None], clock: Clock) -> Answer:
        """The answer where the solver cannot take the side's own constraints."""
        domains = tightened(self.model).variables
        answer = put(self._with(partial(with_linear_forms, variables=domains)), clock)
        answer = answer or put(self._with(partial(replace, others=())), clock)
        if answer == "no" or isinstance(answer, Witness):
            return answer
        for size in BOXES:
            answer = put(self._with(partial(boxed, size=size)), box_clock(clock))
            if isinstance(answer, Witness):
                return answer
        return self._no_form() if clock.left else "later"

    def _no_form(self) -> Unsettled:
        """Which of the user's constraints the solver cannot take."""
        structure, hard = self._structure, self.model.others
        if unknown := [group.kind for group in hard if group.kind not in REWRITINGS]:
            return Unsettled(f"{self.side.name} has {unknown[0]}, and this solver takes none.")
        asked = (*structure.others[1 - self._which], *structure.prices[0], *structure.prices[1])
        why = why_no_form((*hard, *asked), tightened(self.model).variables, self.side.names)
        if why is None:
            return _UNSQUARED
        return Unsettled(
            f"{why} No point that was tried tells the models apart. Try the solver scip."
        )

    def _with(self, change: Callable[[Model], Model]) -> Region:
        changed = copy.copy(self)
        changed._own, changed.model = change(self._own), change(self.model)
        return changed

    def _solve(self, model: Model, clock: Clock, target: float | None = None) -> Outcome:
        if not clock.left:
            return OUT_OF_TIME
        try:
            return self._solver(model, replace(self._settings.within(clock), target=target))
        except InputError as error:
            if model.others or model.objective.is_quadratic:
                raise _NoForm(*error.args) from None
            raise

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
        outcome = self._widest(extension, distance, clock)
        if outcome.point is not None:
            values = outcome.point[variables]
            if np.abs(values - np.rint(values)).max() > TOLERANCE:
                return self._witness(outcome.point) or _IMPRECISE
        return _within_tolerance(outcome)

    def _widest(self, extension: Extension, margins: Array, clock: Clock) -> Outcome:
        """Maximise the sum of some margins, until it is far beyond any tolerance."""
        costs = np.bincount(margins, minlength=extension.size)
        return self._solve(extension.model(Objective.of(costs, maximise=True)), clock, 0.25)

    def breaks_any(self, rows: Inequalities, least: Array, clock: Clock) -> Answer:
        """Can one of these rows be broken? They are whole, and never below ``least``."""
        extension, each, entries = Extension(self.model), np.arange(len(rows)), rows.matrix.tocoo()
        broken = extension.add_variables(np.zeros(len(rows)), np.ones(len(rows)))
        # With its switch on, a row is at least one above its limit.
        terms = [(entries.row, entries.col, entries.data), (each, broken, least - rows.limit - 1)]
        extension.add_rows("broken", terms, least, np.full(len(rows), np.inf))
        extension.add_rows("one", [(0 * each, broken, 1)], np.ones(1), np.ones(1))
        return self._exists(extension.model(self.model.objective), clock)

    def commits(self, breach: Breach, continuous: Array, clock: Clock) -> Answer:
        """Can a constraint be broken in this way? Its numbers may be of any kind."""
        condition: tuple[int, float, float] | None = None
        if breach.switch is not None:
            condition = (*breach.switch, breach.switch[1])
        elif breach.nonzero is not None:
            variable, sign = breach.nonzero
            if not self.model.variables.integer[variable]:
                return self.question(Region._both_above, breach, variable, sign)(clock)
            condition = (variable, 1, np.inf) if sign > 0 else (variable, -np.inf, -1)
        region, terms = self, breach.terms
        if condition is not None:
            region = self._with(lambda model: with_switches_applied(within(model, *condition)))
            if (region.model.variables.lower > region.model.variables.upper).any():
                return "no"
        sizes = self._least_sizes(terms)
        largest = sizes.max(initial=0, where=terms.per_term(np.logical_or, continuous))
        unit = min(largest, unit_beside(*np.full(2, breach.limit)))
        excess = Excess.over(terms, breach.limit, self.size)
        about = excess, continuous, float(unit)
        return region.question(Region.exceeds, *about, near=terms.factors)(clock)

    def _least_sizes(self, terms: Terms) -> Array:
        """The least that each term's tolerance is relative to, as in ``Model.tolerances``."""
        reach = terms.per_term(np.multiply, np.minimum(1, self.other.model.variables.reach))
        return np.abs(terms.coefficients) * reach

    def _both_above(self, breach: Breach, variable: int, sign: int, clock: Clock) -> Answer:
        """Can a continuous variable have this sign while linear terms are above their limit?"""
        extension, row = Extension(self.model), np.zeros(1)
        margin = extension.add_variables(np.zeros(1), np.ones(1), integer=False)
        for terms, limit in ((breach.terms, breach.limit), (Terms.of([[(sign, (variable,))]]), 0)):
            sizes = self._least_sizes(terms)
            unit = sizes.min(initial=float(unit_beside(*np.full(2, limit))), where=sizes > 0)
            entries = [(terms.rows, terms.factors, terms.coefficients), (row, margin, -unit)]
            extension.add_rows("margin", entries, row + limit, row + np.inf)
        outcome = self._widest(extension, margin, clock)
        return self._witness(outcome.point) or _within_tolerance(outcome)

    def tries(self, group: Constraints, clock: Clock) -> Answer:
        """Does some corner tell the models apart, where nothing can be asked about a kind?"""
        nothing = Objective.of(np.zeros(self.size))
        if witness := self._tried(Excess(nothing, (group,)), clock):
            return witness
        reason = (
            f"The models differ in {group.kind}, about which no solver can be asked, and no point "
            "that was tried tells them apart."
        )
        return Unsettled(reason) if clock.left else "later"

    def exceeds(self, excess: Excess, continuous: Array, unit: float, clock: Clock) -> Answer:
        """Can an expression rise above zero, or above its tolerance if it has one?"""
        floor = excess.allowance(continuous, np.zeros(self.size), unit)
        if not floor:
            variables = self.model.variables
            excess = replace(excess, objective=_without_fixed(excess.objective, variables))
        model = excess.maximised(self.model)
        target = None if floor else float(excess.step / 2)
        # A violation that is too fine to count in steps is known only to a tolerance.
        proves = floor or model.variables.integer[len(self.model.variables) :].all()
        for _ in range(_ROUNDS):
            try:
                outcome = self._solve(model, clock, target)
            except _NoForm:
                return self._tried(excess, clock) or (self._no_form() if clock.left else "later")
            if outcome.status == "infeasible":
                return "no"
            if outcome.point is None and outcome.stop == "time_limit":
                return "later"
            if outcome.point is None:
                return self._tried(excess, clock) or (_IMPRECISE if clock.left else "later")
            point = outcome.point[: self.size].astype(float)
            most = excess.value(self.side.model.variables, point)
            if most > floor and (witness := self._witness(point)):
                return witness
            if outcome.status != "solved":
                return _unsettled(outcome)
            if most <= floor:
                return "no" if proves else _IMPRECISE
            if most > LARGEST_MISS:
                break
            model = _with_small_terms(model, continuous, most)
        return _BORDERLINE

    def _tried(self, excess: Excess, clock: Clock) -> Witness | None:
        """A witness among corners in random directions, and the points between them."""
        before = None
        for trial in self._trials(excess):
            point = self._solve(trial, clock).point
            if point is None:
                continue
            if witness := self._witness(point):
                return witness
            if before is not None:
                between = self.model.variables.rounded((point + before) / 2)
                if witness := self._witness(between):
                    return witness
            before = point
        return None

    def _trials(self, excess: Excess) -> Iterator[Model]:
        rng, nonlinear = np.random.default_rng(self._settings.seed), excess.nonlinear
        for size in BOXES:
            for _ in range(_TRIALS if len(nonlinear) else 1):
                costs = excess.objective.linear.copy()
                costs[nonlinear] = rng.choice([-1, 1], len(nonlinear))
                yield Extension(boxed(self.model, size)).model(Objective.of(costs, maximise=True))


def _near(model: Model, variables: Array) -> Model:
    """The model with only the constraints on these variables."""
    rows = np.flatnonzero(np.diff(model.matrix[:, variables].indptr))
    family, flags = (
        Family("near", (len(rows),)),
        np.isin(np.arange(len(model.variables)), variables),
    )
    kept = Rows(family, model.matrix[rows], model.lower[rows], model.upper[rows])
    others = [group.only(np.flatnonzero(group.involving(flags))) for group in model.others]
    return Model.of(model.variables, [kept], others=others)


def _within_tolerance(outcome: Outcome) -> Answer:
    """The answer from maximising a distance, where that gave no witness."""
    if outcome.status == "solved":
        return "no" if (outcome.value or 0) <= TOLERANCE else _BORDERLINE
    return "no" if outcome.status == "infeasible" else _unsettled(outcome)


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
