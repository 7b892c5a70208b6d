"""Find the optimum of a model, and prove it to the last step of its objective."""

from __future__ import annotations

import itertools
import math
from dataclasses import replace

from quboard.core.model import Array, Model
from quboard.core.solver import Outcome, Takes
from quboard.errors import InputError
from quboard.runs.exact.branching import Ending, minimise
from quboard.runs.exact.goals import digit_goal, has_whole_objective, plain_goal
from quboard.runs.exact.ranges import has_far_carries, large_sizes, near_zero, within_value
from quboard.runs.exact.record import Engine, Number, Record
from quboard.transforms.linearise import linearised
from quboard.transforms.narrow import Narrowed, narrowed, with_small_values

_NARROWER = 100
"""A solver that trips over the rows gets them once more, narrower by this factor."""
_SHARE_NEAR_ZERO = 0.5
"""The share of the time that the search among small values may take."""


def find_optimum(engine: Engine, takes: Takes, record: Record) -> Ending:
    """Solve the record's model. The ending is optimal only where the best point is proved."""
    model = record.model if takes.products else linearised(record.model)
    narrow = narrowed(model, takes.widest_coefficient)
    if narrow.model is not record.model and is_plainly_infeasible(narrow.model):
        return "infeasible"
    if has_far_carries(narrow):
        # Beside a huge limit, solvers overlook the points that use little of it.
        if _is_best_near_zero(engine, takes, model, record, narrow.scale):
            return "optimal"
        model = within_value(model, record.value, narrow.scale)
        narrow = narrowed(model, takes.widest_coefficient)
    ending = _attempt(engine, takes, narrow, record)
    if ending != "precision" or not engine.clock.left:
        return ending
    takes = replace(takes, widest_coefficient=max(10, takes.widest_coefficient / _NARROWER))
    return _attempt(engine, takes, narrowed(model, takes.widest_coefficient, coarse=True), record)


def is_plainly_infeasible(model: Model) -> bool:
    """Whether bounds cross, or a row without entries asks for anything but zero."""
    empty = model.matrix.indptr[1:] == model.matrix.indptr[:-1]
    return bool(
        (model.variables.lower > model.variables.upper).any()
        or (model.lower > model.upper).any()
        or ((model.lower > 0) | (model.upper < 0))[empty].any()
    )


def _is_best_near_zero(
    engine: Engine, takes: Takes, model: Model, record: Record, scale: Array
) -> bool:
    """Put the best point with small values on the record. Returns whether none can be better."""

    def pass_on(progress: Outcome) -> None:
        if progress.point is not None:
            record.offer(progress.point)

    box = replace(model, variables=near_zero(model.variables, scale))
    seconds = _SHARE_NEAR_ZERO * engine.clock.left
    settings = replace(engine.settings, time_limit=seconds, report=pass_on, read_back=False)
    inner = Record(box, settings)
    narrow = narrowed(box, takes.widest_coefficient)
    ending = _attempt(Engine(engine.solve_with, settings), takes, narrow, inner)
    if inner.point is None or not record.settle_on(inner.point) or ending != "optimal":
        return False
    needed = within_value(model, record.value, scale).variables
    inside = (box.variables.lower <= needed.lower) & (needed.upper <= box.variables.upper)
    return bool(inside.all()) or not model.optimises


def _attempt(engine: Engine, takes: Takes, narrow: Narrowed, record: Record) -> Ending:
    """Solve a narrow model, and do it in digits if its integers are large, or turn out to be."""
    sizes = large_sizes(narrow, takes, record.point, suspect_bounds=False)
    if sizes is None:
        ending = _prove(engine, takes, narrow, record)
        if ending not in ("optimal", "infeasible", "precision"):
            return ending
        sizes = large_sizes(narrow, takes, record.point, suspect_bounds=ending != "optimal")
        if sizes is None or (ending == "optimal" and not record.model.optimises):
            return ending
        record.bound = -math.inf
    if not takes.large_integers:
        return _without_proof(engine, takes, narrow, record)
    if narrow.model.objective.is_quadratic:
        return _attempt_linear(engine, takes, narrow, record)
    small = with_small_values(narrow, sizes, takes.widest_coefficient)
    return _prove(engine, takes, small, record)


def _without_proof(engine: Engine, takes: Takes, narrow: Narrowed, record: Record) -> Ending:
    """Take the solver's best point, but neither its bound nor its verdict."""
    goal = replace(plain_goal(narrow, takes), unseen=math.inf)
    ending = minimise(engine, goal, record)
    if record.point is not None and not record.model.optimises:
        return "optimal"
    return ending if ending in ("time_limit", "target") else "precision"


def _attempt_linear(engine: Engine, takes: Takes, narrow: Narrowed, record: Record) -> Ending:
    """Where products need digits, go on with their linear form, if they have one."""
    try:
        linear = linearised(record.model)
    except InputError:
        if record.point is None:
            return _without_proof(engine, takes, narrow, record)
        return "precision"
    return _attempt(engine, takes, narrowed(linear, takes.widest_coefficient), record)


def _prove(engine: Engine, takes: Takes, narrow: Narrowed, record: Record) -> Ending:
    if narrow.model is not record.model and is_plainly_infeasible(narrow.model):
        return "infeasible"
    goal = plain_goal(narrow, takes)
    ending = minimise(engine, goal, record)
    if record.point is None or ending not in ("optimal", "precision"):
        return ending
    if record.bound >= record.value:
        return "optimal"
    if not has_whole_objective(narrow.model):
        # The point and the bound are each within the tolerance of the solver's claim.
        margin = goal.margin(float((record.value - goal.offset) / goal.unit))
        return ending if goal.unseen <= margin else "precision"
    if narrow.model.objective.is_quadratic:
        return _attempt_linear(engine, takes, narrow, record)
    return _confirm(engine, takes, narrow, record)


def _confirm(engine: Engine, takes: Takes, narrow: Narrowed, record: Record) -> Ending:
    """Ask for a point that is better by one step, in exact digits, until there is none."""
    step, first_value = narrow.model.objective.whole.step, record.value
    for attempt in itertools.count():
        if record.point is None or record.bound >= record.value:
            break
        if record.value <= record.target:
            return "target"
        gain: Number = step
        if attempt > 1 and attempt % 2 == 0:
            # Better points could come one step at a time for ever, so every other try leaps.
            gain = max(step, min(first_value - record.value, (record.value - record.bound) / 2))
        before = record.value, record.bound
        goal = digit_goal(narrow, takes, record.value - gain, record.point)
        ending = minimise(engine, goal, record)
        if ending != "optimal":
            return ending
        if before == (record.value, record.bound):
            return "precision"
    return "optimal"
