"""Minimise a goal until an exactly checked point bears out the solver's claim.

A solver accepts an integer that is off by a millionth. Beside a large coefficient, that leak can
be worth more than a row allows. Then the leaking integer is branched on here.
"""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Literal

import numpy as np

from quboard.core.model import Array, Model, Variables
from quboard.core.solver import Outcome
from quboard.runs.check import wrong_answer
from quboard.runs.exact.goals import Goal
from quboard.runs.exact.record import Engine, Number, Record

Ending = Literal["optimal", "infeasible", "unbounded", "time_limit", "target", "precision"]

_WIDEST_LEAK = 1e-4
"""No solver's tolerance lets an integer be further off than this."""
_POLISH_SECONDS = 1.0
"""A point that came at the time limit still gets this long to become a valid one."""


def minimise(engine: Engine, goal: Goal, record: Record) -> Ending:
    """Solve the goal, and put the points and the bound that this yields on the record."""
    pending: list[tuple[Variables, Number]] = [(goal.model.variables, record.bound)]
    bounds: list[Number] = []
    ending: Ending = "optimal"
    target = goal.target(record.target)
    while pending and ending == "optimal":
        variables, bound = pending.pop()
        outcome = _solve(engine, goal, record, variables, target)
        if outcome.status == "infeasible":
            continue
        if outcome.status in ("solved", "feasible") and outcome.point is None:
            raise wrong_answer("no solution came with it")
        values = None if outcome.point is None else _take(engine, goal, record, outcome.point)
        if outcome.status == "solved" and values is not None:
            claim = float(goal.model.objective.values(values[None])[0])
            bound = max(bound, goal.least(claim, values))
            if record.value > goal.most(claim, values):
                if branches := _branches(goal.model, variables, values):
                    pending += [(branch, bound) for branch in branches]
                    continue
                ending = "precision"
        elif outcome.stop == "target" and target is not None and record.value > record.target:
            # Only the solver's floats have reached the target.
            pending.append((variables, bound))
            target = None
        else:
            ending = _ending(outcome)
            if outcome.bound is not None and ending in ("time_limit", "target"):
                bound = max(bound, goal.least(outcome.bound))
        bounds.append(bound)
    bounds += [bound for _, bound in pending]
    if not bounds and record.point is None:
        return "infeasible"
    if min(bounds, default=math.inf) > record.value:
        # The solver has ruled out a point that is valid.
        record.bound = -math.inf
        return "precision"
    record.raise_bound(min(bounds))
    return ending


def _ending(outcome: Outcome) -> Ending:
    if outcome.status == "unbounded":
        return "unbounded"
    if outcome.stop == "time_limit":
        return "time_limit"
    return "target" if outcome.stop == "target" else "precision"


def _solve(
    engine: Engine, goal: Goal, record: Record, variables: Variables, target: float | None
) -> Outcome:
    if variables is not goal.model.variables:
        return engine.solve(replace(goal.model, variables=variables), target=target)

    def report(progress: Outcome) -> None:
        if progress.point is not None and _is_point_of(goal.model, progress.point):
            record.offer(goal.narrow.original(progress.point))
        if progress.bound is not None:
            record.raise_bound(goal.least(progress.bound))

    return engine.solve(
        goal.model,
        start=goal.narrow.start(record.point),
        target=target,
        report=report if record.is_watched else engine.settings.report,
        read_back=engine.settings.read_back and goal.model is record.model,
    )


def _is_point_of(model: Model, values: Array) -> bool:
    return values.shape == model.variables.lower.shape and bool((np.abs(values) < 2**62).all())


def _take(engine: Engine, goal: Goal, record: Record, point: Array) -> Array | None:
    """Put a solver's point on the record if it can be made valid, and return its values."""
    values, variables = np.asarray(point, float), goal.model.variables
    if values.shape != variables.lower.shape or np.isnan(values).any():
        raise wrong_answer("its point lacks a value for each variable")
    if not _is_point_of(goal.model, values):
        return None
    valid = record.offer(goal.narrow.original(values))
    if variables.integer.any() and not record.model.variables.integer.all():
        polished = _polished(engine, goal.model, values)
        if polished is not None:
            valid |= record.settle_on(goal.narrow.original(polished))
    if not valid and (goal.narrow.scale > 1).any():
        # In a large unit, what the solver takes for zero is no longer within the tolerance.
        valid = record.offer(goal.narrow.original(np.where(np.abs(values) < 1e-6, 0, values)))
    has_digits = len(variables) > len(goal.narrow.scale)
    if not valid and not has_digits and _is_far_off(goal.model, values):
        raise wrong_answer("its point breaks the model")
    return values


def _polished(engine: Engine, model: Model, values: Array) -> Array | None:
    """The best continuous values beside the rounded integers."""
    variables, whole = model.variables, np.rint(values)
    fixed = Variables(
        variables.family,
        np.where(variables.integer, whole, variables.lower),
        np.where(variables.integer, whole, variables.upper),
        np.zeros(len(variables), bool),
    )
    seconds = max(engine.clock.left, _POLISH_SECONDS)
    outcome = engine.solve(replace(model, variables=fixed), time_limit=seconds)
    if outcome.status != "solved" or outcome.point is None:
        return None
    return outcome.point if _is_point_of(model, outcome.point) else None


def _misses(model: Model, values: Array) -> Array:
    activity = model.matrix @ values
    return np.maximum(model.lower - activity, activity - model.upper)


def _is_far_off(model: Model, values: Array) -> bool:
    """Whether values break a model by more than any tolerance explains."""
    variables, allowed = model.variables, _WIDEST_LEAK * np.maximum(1, np.abs(values))
    outside = np.maximum(variables.lower - values, values - variables.upper) > allowed
    fractional = variables.integer & (np.abs(values - np.rint(values)) > allowed)
    broken = _misses(model, values) > abs(model.matrix) @ allowed
    return bool(outside.any() or fractional.any() or broken.any())


def _branches(model: Model, variables: Variables, values: Array) -> list[Variables]:
    """The domains with the likeliest culprit below, above and at its value. Empty without one."""
    whole = np.where(variables.integer, np.rint(values), values)
    free, sizes = variables.integer & ~variables.fixed, abs(model.matrix)
    weight = sizes.sum(axis=0) + np.abs(model.objective.linear) + 1
    blame = free * np.abs(values - whole) * weight
    if blame.max() < 1e-9:
        # Some solvers round their integers, and so hide the leak.
        blame = free * (sizes.T @ (_misses(model, whole) > 1e-7).astype(float))
    if not blame.any():
        return []
    culprit = int(np.argmax(blame))
    low, high = variables.lower[culprit], variables.upper[culprit]
    value = min(max(whole[culprit], low), high)
    branches = []
    for least, most in ((low, value - 1), (value + 1, high), (value, value)):
        if least <= most:
            lower, upper = variables.lower.copy(), variables.upper.copy()
            lower[culprit], upper[culprit] = least, most
            branches.append(replace(variables, lower=lower, upper=upper))
    return branches
