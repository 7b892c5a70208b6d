"""Minimise a goal until an exactly checked point bears out the solver's claim.

A solver accepts an integer that is off by a millionth, and a row that is missed by as much. Beside
a large amount that is worth more than the model allows. The solver's point is then excluded, by a
cut or by branching on an integer, and the rest is solved again.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from quboard.core.clock import Clock
from quboard.core.incumbent import Number
from quboard.core.model import Array, Family, Model, Rows
from quboard.core.solver import Outcome
from quboard.runs.check import wrong_answer
from quboard.runs.exact.forms import Form
from quboard.runs.exact.goals import Goal
from quboard.runs.exact.polish import Polished
from quboard.runs.exact.search import CUT_SHORT, Claim, Ending, ExactSearch
from quboard.runs.exact.trust import Doubt
from quboard.transforms.whole_rows import has_continuous

_WIDEST_ERROR = 1e-4
"""No solver's tolerance lets a value be further off than this."""
_LEAST_GAP = 1e-6
_MOST_EXCLUSIONS = 200
"""A solver that is wrong about so many points of one model will not get to the end."""


@dataclass(frozen=True, eq=False)
class SolverAtWork:
    """The solver at work on one form of a model, with these options and within this time."""

    search: ExactSearch
    form: Form
    options: Any
    clock: Clock

    def minimise(self, goal: Goal, known: Number = -math.inf) -> Claim:
        """Solve a goal, of whose value a bound may be known, and offer its points to the search."""
        best = self.search.best
        pending: list[tuple[Model, Number]] = [(goal.model, known)]
        bounds: list[Number] = []
        ending: Ending = "optimal"
        target, exclusions = goal.target(best.target), 0
        bounds_count = self.form.doubt <= Doubt.NEAR_TIES and self.form.chain.keeps != "some"
        gap = best.gap if bounds_count and not goal.spread else 0.0
        while pending and ending == "optimal":
            model, bound = pending.pop()
            outcome = self._solve(goal, model, target, gap)
            if outcome.status == "infeasible":
                continue
            values, polished = self._take(goal, outcome)
            if outcome.status == "solved" and values is not None:
                value = float(goal.model.objective.values(values[None])[0])
                bound = max(bound, goal.least(value, values))
                if best.value > goal.most(value, values):
                    exclusions += 1
                    rest = _without(model, values, polished)
                    if rest and not self.form.is_relaxed and exclusions <= _MOST_EXCLUSIONS:
                        pending += [(part, bound) for part in rest]
                        continue
                    ending = "precision"
            elif outcome.stop == "target" and target is not None and not best.has_reached_target:
                # Only the solver's floats have reached the target.
                pending.append((model, bound))
                target = None
            elif outcome.stop == "gap" and gap:
                if outcome.bound is not None:
                    bound = max(bound, goal.least(outcome.bound))
                if not best.is_within_gap_of(bound):
                    # The solver's share is of an objective without its constant.
                    pending.append((model, bound))
                    gap = _narrower(gap, best.value, goal)
                    continue
                ending = "gap"
            else:
                ending = _ending(outcome)
                if outcome.bound is not None and ending in CUT_SHORT:
                    bound = max(bound, goal.least(outcome.bound))
            bounds.append(bound)
        least = min([*bounds, *(bound for _, bound in pending)], default=math.inf)
        claim = Claim("infeasible" if least == math.inf else ending, least)
        return Claim("precision") if self.search.is_refuted(claim) else claim

    def _solve(self, goal: Goal, model: Model, target: float | None, gap: float) -> Outcome:
        search, calls = self.search, self.search.calls
        changes = {
            "options": self.options,
            "time_limit": self.clock.left,
            "target": target,
            "gap": gap,
        }
        if model is not goal.model:
            return calls.solve(model, **changes)

        def report(progress: Outcome) -> None:
            if progress.point is not None and _is_point_of(model, progress.point):
                search.offer(self._original(progress.point))
            if progress.bound is not None and self._believes(progress.bound):
                search.believe(goal.least(progress.bound))

        def borrow() -> Array | None:
            point = search.borrow()
            return None if point is None else self.form.chain.forward(point)

        if search.is_watched:
            changes["report"] = report
        start = None if search.best.answer is None else self.form.chain.forward(search.best.answer)
        read_back = calls.settings.read_back and model is search.model
        return calls.solve(model, start=start, borrow=borrow, read_back=read_back, **changes)

    def _believes(self, bound: float) -> bool:
        """Whether a bound counts as it comes, since the rest of the run cannot discredit it."""
        form, variables = self.form, self.form.model.variables
        if form.doubt is not Doubt.NONE or form.chain.keeps == "some":
            return False
        return bool(np.isfinite(variables.reach).all() or abs(bound) <= form.takes.widest_objective)

    def _original(self, values: Array) -> Array:
        return self.form.chain.back(values[: len(self.form.model.variables)])

    def _take(self, goal: Goal, outcome: Outcome) -> tuple[Array | None, Polished]:
        """Offer the solver's point. Returns its values, if they are usable, and the result."""
        if outcome.point is None:
            if outcome.status in ("solved", "feasible"):
                raise wrong_answer("no solution came with it")
            return None, Polished()
        values, variables = np.asarray(outcome.point, float), goal.model.variables
        if values.shape != variables.lower.shape or np.isnan(values).any():
            raise wrong_answer("its point lacks a value for each variable")
        if not _is_point_of(goal.model, values):
            return None, Polished()
        polished = self.search.offer(self._original(values), improve=bool(variables.integer.any()))
        has_digits = len(variables) > self.form.own
        is_excused = has_digits or self.options.voiding
        if polished.point is None and not is_excused and _is_far_off(goal.model, values):
            raise wrong_answer("its point breaks the model")
        return values, polished


def _ending(outcome: Outcome) -> Ending:
    if outcome.status == "unbounded":
        return "unbounded"
    return next((ending for ending in CUT_SHORT if ending == outcome.stop), "precision")


def _narrower(gap: float, value: Number, goal: Goal) -> float:
    """The gap to ask for after a run that stopped too soon."""
    if math.isinf(value):
        return 0.0
    gap *= min(0.5, 0.9 * abs(float(value)) / (abs(float(value - goal.offset)) or 1))
    return gap if gap > _LEAST_GAP else 0.0


def _is_point_of(model: Model, values: Array) -> bool:
    return values.shape == model.variables.lower.shape and bool((np.abs(values) < 2**62).all())


def _misses(model: Model, values: Array) -> Array:
    activity = model.matrix @ values
    return np.maximum(model.lower - activity, activity - model.upper)


def _is_far_off(model: Model, values: Array) -> bool:
    """Whether values break a model by more than any tolerance explains."""
    variables, allowed = model.variables, _WIDEST_ERROR * np.maximum(1, np.abs(values))
    outside = np.maximum(variables.lower - values, values - variables.upper) > allowed
    fractional = variables.integer & (np.abs(values - np.rint(values)) > allowed)
    broken = _misses(model, values) > abs(model.matrix) @ allowed
    return bool(outside.any() or fractional.any() or broken.any())


def _without(model: Model, values: Array, polished: Polished) -> list[Model]:
    """Models that together have every valid point, and in which the solver cannot repeat itself."""
    variables = model.variables
    whole = np.where(variables.integer, np.rint(values), values)
    free, sizes = variables.integer & ~variables.fixed, abs(model.matrix)
    blame = free * np.abs(values - whole) * (sizes.sum(axis=0) + np.abs(model.objective.linear) + 1)
    if (
        polished.impossible
        and not model.others
        and blame.max() < _WIDEST_ERROR
        and (cut := _no_good(model, whole))
    ):
        return [cut]
    if blame.max() < 1e-9:
        # Some solvers round their integers, and so hide which one was off.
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
            branches.append(replace(model, variables=replace(variables, lower=lower, upper=upper)))
    return branches


def _no_good(model: Model, whole: Array) -> Model | None:
    """The model with a row that changes one of the integers beside the continuous variables.

    There is such a row only where each of them is at one of its bounds.
    """
    variables, mixed = model.variables, has_continuous(model)
    chosen = variables.integer & ~variables.fixed & (mixed @ abs(model.matrix) > 0)
    direction = chosen * ((whole == variables.lower).astype(float) - (whole == variables.upper))
    others_hold = (_misses(model, whole)[~mixed] <= 0).all()
    if not chosen.any() or not direction[chosen].all() or not others_hold:
        return None
    row = sparse.csr_array(direction[None])
    return model.with_rows([Rows(Family("no_good", (1,)), row, direction @ whole + 1, np.inf)])
