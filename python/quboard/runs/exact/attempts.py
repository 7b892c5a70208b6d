"""Put a model to the solver, in one form after another, until a run ends with a usable claim."""

from __future__ import annotations

import itertools
import math
from dataclasses import replace

from quboard.core.clock import Clock
from quboard.core.incumbent import Number
from quboard.core.model import Model
from quboard.core.transform import Chain
from quboard.engines.milp import Options
from quboard.errors import InputError, SolverError
from quboard.runs.exact.branching import SolverAtWork
from quboard.runs.exact.forms import Approach, Form, form_of
from quboard.runs.exact.goals import digit_goal, has_whole_objective, plain_goal
from quboard.runs.exact.ranges import within_value
from quboard.runs.exact.search import Claim, ExactSearch
from quboard.runs.exact.trust import Doubt, doubt_in_values, is_plain


def is_plainly_infeasible(model: Model) -> bool:
    """Whether bounds cross, or a row without entries asks for anything but zero."""
    empty = model.matrix.indptr[1:] == model.matrix.indptr[:-1]
    return bool(
        (model.variables.lower > model.variables.upper).any()
        or (model.lower > model.upper).any()
        or ((model.lower > 0) | (model.upper < 0))[empty].any()
    )


def attempt(search: ExactSearch, approach: Approach) -> tuple[Claim, Doubt]:
    """The solver's claim about the whole model, and the doubt that goes with it."""
    form = whole_form(search, approach)
    while True:
        value_before = search.best.value
        claim, doubt = run(search, form, approach, search.calls.clock)
        if claim.ending == "gap" and doubt > Doubt.NEAR_TIES:
            # Its bound does not count, so the solver has to go on to a verdict.
            search.best.gap = 0.0
            continue
        following = _next_approach(search, form, approach, claim, doubt)
        if following is None and search.is_wide and search.best.value < value_before:
            # The better point allows narrower ranges.
            following = approach if doubt or claim.ending == "precision" else None
        if following is None or claim.is_cut_short:
            return claim, doubt
        try:
            approach, form = following, whole_form(search, following)
        except InputError:
            # The products have no linear form.
            return Claim("precision"), Doubt.TOTAL


def whole_form(search: ExactSearch, approach: Approach) -> Form:
    """The form that stands for every point as good as the best."""
    state = approach, search.is_wide, search.best.value
    if search.last_form is None or search.last_form[0] != state:
        chain = Chain(search.model)
        if search.is_wide:
            chain = chain.then(within_value(search.model, search.best.value))
        search.last_form = state, form_of(chain, search.calls.takes, approach, search.best.answer)
    return search.last_form[1]


def _next_approach(
    search: ExactSearch, form: Form, approach: Approach, claim: Claim, doubt: Doubt
) -> Approach | None:
    """What to change where a run has shown that its form will not do."""
    takes, is_quadratic = search.calls.takes, form.model.objective.is_quadratic
    if search.is_proved:
        return None
    if form.is_relaxed and (claim.ending == "precision" or doubt):
        return replace(approach, exact_rows=True)
    if doubt is Doubt.TOTAL and takes.large_integers and is_quadratic:
        return replace(approach, linear=True)
    if doubt is Doubt.TOTAL and takes.large_integers and not form.in_digits:
        suspect = replace(approach, suspect_bounds=claim.ending != "optimal")
        if form.large_sizes(search.best.answer, suspect_bounds=suspect.suspect_bounds) is not None:
            return suspect
    if claim.ending == "precision" and is_quadratic and has_whole_objective(form.model):
        return replace(approach, linear=True)
    return None


def run(search: ExactSearch, form: Form, approach: Approach, clock: Clock) -> tuple[Claim, Doubt]:
    """Solve one form, to the last step of its objective."""
    if form.chain.steps and is_plainly_infeasible(form.model):
        claim = Claim("infeasible", math.inf)
        return Claim("precision") if search.is_refuted(claim) else claim, Doubt.NONE
    options = search.calls.settings.options
    if approach.independent and isinstance(options, Options):
        options = replace(options, presolve=False, native={})
    elif not approach.independent and form.chain.steps and form.chain.keeps != "some":
        search.note("transforms", form.chain.names)
    try:
        claim = _to_the_last_step(SolverAtWork(search, form, options, clock))
    except SolverError:
        if not form.doubt:
            raise
        # Such numbers make solvers fail, or hand back points that are far from valid.
        claim = Claim("precision")
    return claim, max(form.doubt, _doubt_in_point(search, form, claim))


def _doubt_in_point(search: ExactSearch, form: Form, claim: Claim) -> Doubt:
    """What the run has shown about the size of the values."""
    point = search.best.answer
    if is_plain(form.model):
        return Doubt.NONE
    suspect_bounds = claim.ending in ("infeasible", "precision")
    if form.large_sizes(point, suspect_bounds=suspect_bounds) is not None:
        return Doubt.TOTAL
    values = None if point is None else form.chain.forward(point)
    return Doubt.NONE if values is None else doubt_in_values(form.model, values)


def _to_the_last_step(solver: SolverAtWork) -> Claim:
    search, form = solver.search, solver.form
    goal = plain_goal(form.model, form.takes)
    claim = solver.minimise(goal)
    if search.best.answer is None or claim.ending not in ("optimal", "precision"):
        return claim
    if claim.bound >= search.best.value or not search.model.optimises:
        return replace(claim, ending="optimal")
    if not has_whole_objective(form.model):
        # The point and the bound are each within the tolerance of the solver's claim.
        margin = goal.margin(float((search.best.value - goal.offset) / goal.unit))
        return claim if goal.unseen <= margin else replace(claim, ending="precision")
    if form.model.objective.is_quadratic or form.doubt is Doubt.TOTAL:
        return replace(claim, ending="precision")
    return _in_exact_digits(solver, claim.bound)


def _in_exact_digits(solver: SolverAtWork, bound: Number) -> Claim:
    """Ask for a point that is better by one step, in exact digits, until there is none."""
    best, form = solver.search.best, solver.form
    step, first_value = form.model.objective.whole.step, best.value
    for turn in itertools.count():
        if best.answer is None or bound >= best.value:
            break
        if best.has_reached_target:
            return Claim("target", bound)
        if best.is_within_gap_of(bound):
            return Claim("gap", bound)
        gain: Number = step
        if turn > 1 and turn % 2 == 0:
            # Better points could come one step at a time for ever, so every other try leaps.
            gain = max(step, min(first_value - best.value, (best.value - bound) / 2))
        before, near = (best.value, bound), form.chain.forward(best.answer)
        claim = solver.minimise(digit_goal(form.model, form.takes, best.value - gain, near), bound)
        if claim.ending != "optimal":
            return claim
        bound = claim.bound
        if before == (best.value, bound):
            return Claim("precision", bound)
    return Claim("optimal", bound)
