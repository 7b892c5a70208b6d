"""Verdicts that hold for a model's own numbers, from solvers that work in floats.

``steps`` is the outline. The solver gets a form of the model that is within its range (``forms``,
``goals``). Each of its points is polished and checked against the model as written (``polish``),
and its claim is held against that point (``branching``, ``attempts``). Where the numbers leave a
doubt (``trust``), fractions (``simplex``, ``tree``) or an independent run must confirm the claim.
An objective whose terms cancel takes those steps twice (``cancelling``).
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from quboard.core.kinds import QUADRATIC
from quboard.core.model import Model
from quboard.core.solver import ModelSolver, Outcome, Settings, Takes, voided, without_bounds
from quboard.core.tolerance import TOLERANCE, has_more_digits
from quboard.core.transform import Chain, Rewriting, Transform
from quboard.errors import InputError, NoLinearForm
from quboard.runs.exact import outer
from quboard.runs.exact.cancelling import solve_without_cancelling
from quboard.runs.exact.polish import Polisher
from quboard.runs.exact.rays import may_be_unbounded
from quboard.runs.exact.search import Calls, ExactSearch
from quboard.runs.exact.steps import decide
from quboard.runs.exact.trust import doubt_in_others
from quboard.transforms.bounds import tightened
from quboard.transforms.plan import planned, solve_through
from quboard.transforms.shifting import without_constants


def solve_exactly(solve: ModelSolver, takes: Takes, model: Model, settings: Settings) -> Outcome:
    """Solve any model with a MILP solver, claiming no more than the solver's arithmetic proves.

    A point that is returned or reported is one that the model admits. ``value`` and ``bound``
    have the model's sense and constant.

    Args:
        solve: The solver's function, which takes a model as it is.
        takes: What that function can be given.
        model: The model as written.
        settings: The time limit, which covers every call of the solver, and the other settings.

    Raises:
        InputError: The model has products or continuous variables that the solver cannot take.
        SolverError: The solver failed, or gave a point that no tolerance explains.
    """
    solve = partial(_claiming_no_more, solve)
    chain = _planned_for(model, takes)
    chain = chain.then(without_constants(chain.model))
    chain = chain.then(_with_missing_bounds(chain.model))
    if outer.is_wanted(chain.model, takes):
        calls = Calls(*outer.with_tangents(solve, takes), settings)
    else:
        calls = Calls(solve, takes, settings)
        # Products in the objective are left for later, when narrower ranges may be known.
        chain = chain.then(planned(chain.model, replace(takes, products=True)))

    def decided(inner: Model, settings: Settings) -> Outcome:
        # What confirmed an earlier verdict says nothing of this one.
        calls.facts["info"].pop("confirmed_by", None)
        return replace(decide(ExactSearch(inner, calls, settings)), info=calls.facts["info"])

    outcome = solve_through(chain, partial(solve_without_cancelling, decided), model, settings)
    outcome = _without_widening(model, outcome, calls)
    as_it_is = not model.others and all(map(takes.has, model.kinds))
    built_as_written = "built" in calls.facts and not chain.steps
    if settings.read_back and not built_as_written and as_it_is and model.matrix.nnz:
        calls.solve(model, time_limit=0.0, read_back=True)
    return replace(outcome, **{**calls.facts, "info": outcome.info})


def _claiming_no_more(solve: ModelSolver, model: Model, settings: Settings) -> Outcome:
    """One run. Solvers say "optimal" at a gap too, and whatever their options have cut off."""
    if settings.options.voiding:
        return voided(solve(model, without_bounds(settings)))
    outcome = solve(model, settings)
    if not settings.gap or outcome.status != "solved" or outcome.bound is None:
        return outcome
    assert outcome.point is not None
    objective = model.objective
    value = objective.values(outcome.point[None])[0]
    is_closed = objective.sign * (value - outcome.bound) <= TOLERANCE
    return outcome if is_closed else replace(outcome, status="feasible", stop="gap")


def has_linear_form(takes: Takes, model: Model) -> bool:
    """Whether a solver that takes only linear models can be given this one."""
    try:
        partly = _planned_for(model, takes).model
        if not outer.is_wanted(partly, takes):
            planned(partly, takes)
    except NoLinearForm:
        return False
    return True


def _planned_for(model: Model, takes: Takes) -> Chain:
    """The model without the kinds that the solver lacks, but for products.

    A kind that it has is rewritten too if its numbers need digits or units, and it can be.
    """
    kept = replace(takes, products=True, continuous=True, kinds=(*takes.kinds, QUADRATIC))
    chain = planned(model, kept)
    native = replace(chain.model, others=tuple(g for g in chain.model.others if takes.has(g.kind)))
    needs_digits = not takes.continuous and any(
        has_more_digits(g.terms.coefficients, 6).any() for g in native.others
    )
    if needs_digits or doubt_in_others(native):
        with suppress(InputError):
            return planned(model, replace(kept, kinds=()))
    return chain


def _with_missing_bounds(model: Model) -> Transform[Model] | None:
    """The model with the bounds that its rows imply for integers, where those had none."""
    variables = model.variables
    if not may_be_unbounded(model) or np.isfinite(variables.reach[variables.integer]).all():
        return None
    implied = tightened(model).variables
    lower = np.where(variables.integer & np.isinf(variables.lower), implied.lower, variables.lower)
    upper = np.where(variables.integer & np.isinf(variables.upper), implied.upper, variables.upper)
    bounded = replace(model, variables=replace(variables, lower=lower, upper=upper))
    return Rewriting("implied bounds", bounded)


def _without_widening(model: Model, outcome: Outcome, calls: Calls) -> Outcome:
    """The point within its rows as written, if it can be: some were widened for fixed values."""
    if outcome.point is None or model.others or not model.variables.continuous.any():
        return outcome
    if not model.fixed_rounding().any():
        return outcome
    point = Polisher(model, calls.clock).polished(outcome.point, improve=True).point
    if point is None:
        return outcome
    value = float(model.value(point))
    bound = value if outcome.status == "solved" else outcome.bound
    return replace(outcome, point=point, value=value, bound=bound)
