"""Whether a model has a point, also where a dropped bound has left it with no linear form."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from quboard.core.clock import Clock
from quboard.core.kinds import Constraints, Indicators, OrderedSets, SemiContinuous
from quboard.core.model import Array, Model, Variables
from quboard.core.solver import OUT_OF_TIME, ModelSolver, Outcome, Settings
from quboard.errors import InputError
from quboard.studies.variants import (
    BOXES,
    box_clock,
    boxed,
    with_linear_forms,
    with_switches_applied,
    within,
)
from quboard.transforms.bounds import tightened

NO_FORM = Outcome("unknown", "gave_up")


def find_point(solve: ModelSolver, model: Model, settings: Settings) -> Outcome:
    """A point of the model, a proof that it has none, or else ``NO_FORM`` or the solver's doubt."""
    clock = Clock(settings.time_limit)

    def attempt(case: Model, clock: Clock = clock) -> Outcome:
        try:
            return solve(case, settings.within(clock)) if clock.left else OUT_OF_TIME
        except InputError:
            if not case.others:
                raise
            return NO_FORM

    def in_boxes(sizes: Sequence[float]) -> Outcome | None:
        outcomes = (attempt(boxed(model, size), box_clock(clock)) for size in sizes)
        return next((outcome for outcome in outcomes if outcome.point is not None), None)

    model = _within_ranges(model)
    if (outcome := attempt(model)) is not NO_FORM:
        return outcome
    outcome = in_boxes(BOXES[:1]) or _by_cases(attempt, model)
    return (outcome is NO_FORM and in_boxes(BOXES[1:-1])) or outcome


def _within_ranges(model: Model) -> Model:
    """The model with the bounds that being semi-continuous implies."""
    lower, upper = model.variables.lower.copy(), model.variables.upper.copy()
    for group in model.others:
        if isinstance(group, SemiContinuous):
            np.maximum.at(lower, group.terms.factors, np.minimum(group.lower, 0))
            np.minimum.at(upper, group.terms.factors, np.maximum(group.upper, 0))
    bounds = Variables.of((), lower, upper, model.variables.integer)
    return replace(model, variables=replace(bounds, family=model.variables.family))


def _by_cases(attempt: Callable[[Model], Outcome], model: Model) -> Outcome:
    """Leave out what has no form, and split into cases where a point breaks some of that."""
    pending = [model]
    while pending:
        case = with_switches_applied(_with_whole_bounds(pending.pop()))
        if (case.variables.lower > case.variables.upper).any():
            continue
        outcome = attempt(with_linear_forms(case, case.variables))
        if outcome is NO_FORM:
            outcome = attempt(replace(case, others=()))
        if outcome.status == "infeasible":
            continue
        if outcome.point is None or case.admits(outcome.point):
            return outcome
        if not (cases := _split(case, outcome.point)):
            return NO_FORM
        pending += cases
    return Outcome("infeasible")


def _with_whole_bounds(model: Model) -> Model:
    """The model with the bounds that its rows imply for its integers."""
    own, implied = model.variables, tightened(model).variables
    lower = np.where(own.integer, implied.lower, own.lower)
    upper = np.where(own.integer, implied.upper, own.upper)
    return replace(model, variables=replace(own, lower=lower, upper=upper))


def _split(model: Model, point: Array) -> list[Model]:
    """Narrower models that together have all the points of this one, by a broken constraint."""
    for group in model.others:
        for k in np.flatnonzero(group.broken(model.variables, point)):
            if cases := _cases(model, group.only(np.array([k])), point):
                return cases
    return []


def _cases(model: Model, broken: Constraints, point: Array) -> list[Model]:
    factors, variables = broken.terms.factors, model.variables
    if isinstance(broken, Indicators):
        return [within(model, broken.switch[0], value, value) for value in (0, 1)]
    if isinstance(broken, SemiContinuous):
        ranges = (0, 0), (broken.lower[0], broken.upper[0])
        return [within(model, factors[0], *each) for each in ranges]
    if isinstance(broken, OrderedSets):
        return [within(model, k, 0, 0) for k in factors[point[factors] != 0][[0, -1]]]
    # A product is linear once its other factors are fixed.
    factors = broken.terms.where(broken.terms.degrees > 1).factors
    span = np.where(variables.integer, variables.upper - variables.lower, np.inf)[factors]
    narrow = np.flatnonzero(np.isfinite(span) & (span > 0))
    if not len(narrow):
        return []
    k = factors[narrow[np.argmin(span[narrow])]]
    middle = np.floor((variables.lower[k] + variables.upper[k]) / 2)
    return [within(model, k, -np.inf, middle), within(model, k, middle + 1, np.inf)]
