"""The steps of an exact solve. Each ends it with an Outcome, or leaves it to the next."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from quboard.core.clock import Clock
from quboard.core.model import Model, Objective
from quboard.core.solver import OUT_OF_TIME, Outcome, Settings, Stop, Takes
from quboard.core.transform import Chain
from quboard.errors import InputError
from quboard.runs.exact.attempts import attempt, is_plainly_infeasible, run, whole_form
from quboard.runs.exact.forms import Approach, form_of
from quboard.runs.exact.ranges import bowl_of, small_boxes, wide_factors, within_value
from quboard.runs.exact.rays import has_ray, has_ray_from, may_be_unbounded
from quboard.runs.exact.search import Claim, ExactSearch
from quboard.runs.exact.simplex import OutOfEffort, Simplex, StepBudget
from quboard.runs.exact.tree import search_in_fractions
from quboard.runs.exact.trust import (
    EXHAUSTIVE,
    QUICK,
    THOROUGH,
    Doubt,
    doubt_in_others,
    has_float_noise,
    has_rounded_limits,
    is_plain,
)
from quboard.transforms.plan import planned

_HUGE = 1e10
_SHARE_FOR_SMALL_VALUES = 0.5
_SECONDS_PAST_THE_LIMIT = 0.2
"""A quick look in fractions may take this long, even if the solver has used all the time."""

_INFEASIBLE = Outcome("infeasible")
_UNBOUNDED = Outcome(
    "unbounded", detail="The model has a solution, and its objective can be improved without end."
)
_IMPRECISE = (
    "The solver's arithmetic cannot carry a proof for this model's numbers. "
    "Give the variables narrower bounds, or try another solver."
)
_ROUNDED = (
    "The model's numbers look rounded. No point keeps its constraints exactly, and this one keeps "
    "them within the tolerance."
)
_IN_FRACTIONS = "This point was found in fractions: the solver's floats were too coarse for it."


def decide(search: ExactSearch) -> Outcome:
    """Take the steps in turn, until one gives the Outcome."""
    for step in _STEPS:
        if outcome := step(search):
            return outcome
    if search.claim.is_cut_short:
        return search.unproved(_stop(search))
    return search.unproved("precision", _IMPRECISE)


def _stop(search: ExactSearch) -> Stop:
    if search.best.has_reached_target:
        return "target"
    if search.claim.ending == "option":
        return "option"
    return "gap" if search.best.is_within_gap else "time_limit"


def _settle_without_a_solver(search: ExactSearch) -> Outcome | None:
    """Crossed bounds are infeasible, and a linear model without rows is best at a corner."""
    model, variables = search.model, search.model.variables
    if is_plainly_infeasible(model):
        return _INFEASIBLE
    if model.matrix.nnz or model.others or model.objective.is_quadratic or may_be_unbounded(model):
        return None
    costs = search.sign * model.objective.linear
    wanted = np.where(costs > 0, -np.inf, np.where(costs < 0, np.inf, 0))
    search.keep(variables.rounded(np.clip(wanted, variables.lower, variables.upper)))
    return search.solved()


def _look_for_a_ray(search: ExactSearch) -> Outcome | None:
    """With a ray, the model is unbounded if it has any point."""
    if not may_be_unbounded(search.model) or not has_ray(search.model, search.calls.clock.left):
        return None
    found = _any_point(search)
    return _UNBOUNDED if found.status == "solved" else replace(found, bound=None)


def _any_point(search: ExactSearch) -> Outcome:
    """The Outcome of the model without its objective."""
    if not search.calls.clock.left:
        return OUT_OF_TIME
    indifferent = replace(
        search.model, objective=Objective.of(np.zeros(len(search.model.variables)))
    )
    return decide(ExactSearch(indifferent, search.calls, Settings()))


def _solve_the_relaxation_exactly(search: ExactSearch) -> Outcome | None:
    """A small model's relaxation gives an exact bound, or shows that there is no point."""
    model = _in_fractions(search, QUICK)
    if model is None or has_float_noise(search.model):
        return None
    objective = model.objective
    try:
        simplex = Simplex(
            model, search.sign * objective.whole.linear, StepBudget(QUICK, search.calls.clock)
        )
        answer = simplex.solve()
    except OutOfEffort:
        return None
    if answer == "optimal" and search.model.optimises:
        least = search.sign * objective.constant + objective.whole.step * simplex.cost
        search.best.raise_bound(least)
    if answer == "optimal":
        values = np.array(simplex.point, float)[model.variables.integer]
        # Among huge integers a solver may search until its time is up.
        return _confirm_in_fractions(search, QUICK) if (np.abs(values) > _HUGE).any() else None
    if answer == "ray":
        return None
    search.polisher.lenient = has_rounded_limits(search.model)
    if search.polisher.lenient:
        return None
    search.note("confirmed_by", "fractions")
    return _INFEASIBLE


def _take_the_start(search: ExactSearch) -> None:
    """A start that stops short of the variables that were added is completed first."""
    start = search.start
    if start is not None and len(start) < len(search.model.variables):
        rest, facts = search.model.starting_with(start), dict(search.calls.facts["info"])
        start = decide(ExactSearch(rest, search.calls, Settings())).point
        search.calls.facts["info"] = facts
    if start is not None:
        search.offer(start)


def _try_small_values(search: ExactSearch) -> Outcome | None:
    """Beside a huge limit, solvers overlook the points that use little of it. So try those first.

    The best of them also bounds the variables of every better point.
    """
    model, takes, approach = search.model, search.calls.takes, Approach()
    if is_plain(model):
        return None
    has_wide_factors = wide_factors(model).any() and (takes.products or bowl_of(model) is not None)
    if not has_wide_factors and not whole_form(search, approach).has_big_m:
        return None
    search.is_wide, clock = True, Clock(_SHARE_FOR_SMALL_VALUES * search.calls.clock.left)
    for box in small_boxes(model):
        form = form_of(Chain(model).then(box), takes, approach, None)
        claim, doubt = run(search, form, approach, clock)
        if search.best.answer is None:
            continue
        needed = within_value(model, search.best.value)
        is_enough = needed is not None and box.model.variables.contains(needed.model.variables)
        if is_enough and claim.ending == "optimal" and not doubt:
            return _confirm_in_fractions(search, QUICK) or search.solved()
        break
    return search.solved() if search.is_proved else None


def _run_the_solver(search: ExactSearch) -> Outcome | None:
    """One run decides, unless the numbers raise a doubt: then a second must agree."""
    first, doubt = attempt(search, Approach())
    search.claim = first
    if first.is_cut_short:
        if doubt <= Doubt.NEAR_TIES:
            search.believe(first.bound)
        if first.ending == "gap" and search.is_proved:
            return search.solved()
        if first.ending != "time_limit" or has_float_noise(search.model):
            # Fractions miss the points that hold only up to rounding, and the solver is not done.
            return None
        clock = Clock(min(_SECONDS_PAST_THE_LIMIT, search.calls.clock.limit))
        return _confirm_in_fractions(search, QUICK, clock)
    if search.polisher.lenient:
        # The model is infeasible, but for a point within the tolerance, which no second run keeps.
        return _INFEASIBLE if search.best.answer is None else _verdict(search, first)
    sure = first.is_verdict and not doubt
    effort = QUICK if sure else 10 * QUICK if doubt <= Doubt.NEAR_TIES else THOROUGH
    if outcome := _confirm_in_fractions(search, effort):
        return outcome
    if sure and (outcome := _verdict(search, first)):
        return outcome
    if not doubt:
        search.believe(first.bound)
    if doubt is Doubt.TOTAL or not search.calls.clock.left:
        return None

    second, second_doubt = attempt(search, Approach(independent=True))
    if second_doubt is Doubt.TOTAL:
        return None
    if not second_doubt and (outcome := _verdict(search, second)):
        return outcome
    agreed = replace(second, bound=min(first.bound, second.bound))
    if first.is_verdict and not search.is_refuted(first) and (outcome := _verdict(search, second)):
        search.note("confirmed_by", "a second run")
        return outcome
    search.claim = agreed if not second.is_verdict else Claim("precision")
    if not search.is_refuted(first):
        search.believe(agreed.bound)
    return None


def _verdict(search: ExactSearch, claim: Claim) -> Outcome | None:
    """The Outcome for a claim that is believed, unless a valid point refutes it."""
    if not claim.is_verdict or search.is_refuted(claim):
        return None
    if claim.ending == "optimal":
        return search.solved(_ROUNDED if search.polisher.lenient else "")
    # Solvers say "infeasible" for "unbounded" too.
    return None if may_be_unbounded(search.model) else _INFEASIBLE


def _tell_infeasible_from_unbounded(search: ExactSearch) -> Outcome | None:
    """Solvers say one for the other. Without costs, they cannot."""
    model = search.model
    if search.claim.is_cut_short or not may_be_unbounded(model):
        return None
    if search.best.answer is None:
        found = _any_point(search)
        if found.point is None:
            return replace(found, bound=None)
        search.keep(found.point)
    point = search.best.answer
    if point is not None and (model.others or model.objective.is_quadratic):
        return _UNBOUNDED if has_ray_from(model, point, search.calls) else None
    return None


def _search_exhaustively(search: ExactSearch) -> Outcome | None:
    """Where floats have failed, fractions get a long turn."""
    if search.claim.is_cut_short:
        return None
    return search.solved() if search.is_proved else _confirm_in_fractions(search, EXHAUSTIVE)


def _in_fractions(search: ExactSearch, steps: float) -> Model | None:
    """The linear model for a search in fractions, if one is called for and may be affordable."""
    model = search.model
    is_exact_in_floats = is_plain(model) and not doubt_in_others(model)
    if search.polisher.lenient or is_exact_in_floats or 20 * model.nonzeros > steps:
        return None
    chain = Chain(model).then(within_value(model, search.best.value) if search.is_wide else None)
    try:
        return planned(chain.model, Takes()).model
    except InputError:
        return None


def _confirm_in_fractions(
    search: ExactSearch, steps: float, clock: Clock | None = None
) -> Outcome | None:
    """Decide the model by branch and bound in fractions, if that takes no more than these steps."""
    model, best, size = _in_fractions(search, steps), search.best, len(search.model.variables)
    if model is None:
        return None
    improvements, cutoff = len(best.history), best.value
    is_noisy = has_float_noise(search.model)
    to_find_again = best.answer if is_noisy and search.model.optimises else None
    if to_find_again is not None:
        cutoff += search.rounding(to_find_again) or model.objective.whole.step
    bound, finished = search_in_fractions(
        model,
        cutoff,
        StepBudget(steps, clock or search.calls.clock),
        lambda values: search.offer(values[:size]),
    )
    if not finished:
        if search.model.optimises and not is_noisy:
            best.raise_bound(bound)
        return None
    if to_find_again is not None and bound == math.inf:
        # The best point holds only up to rounding, and so may better ones.
        return None
    if bound < best.value and (
        best.answer is None or best.value - bound > search.rounding(best.answer)
    ):
        # The point that was found has more digits than floats hold.
        return None
    search.note("confirmed_by", "fractions")
    if best.answer is None:
        return _INFEASIBLE
    return search.solved(_IN_FRACTIONS if len(best.history) > improvements else "")


_STEPS: tuple[Callable[[ExactSearch], Outcome | None], ...] = (
    _settle_without_a_solver,
    _look_for_a_ray,
    _solve_the_relaxation_exactly,
    _take_the_start,
    _try_small_values,
    _run_the_solver,
    _tell_infeasible_from_unbounded,
    _search_exhaustively,
)
