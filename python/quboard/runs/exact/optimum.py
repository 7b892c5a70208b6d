"""Find the optimum of a model, and prove it to the last step of its objective."""

from __future__ import annotations

import itertools
from dataclasses import replace

from quboard.core.model import Model
from quboard.core.solver import Takes
from quboard.errors import InputError
from quboard.runs.exact.branching import Ending, minimise
from quboard.runs.exact.goals import digit_goal, has_whole_objective, plain_goal
from quboard.runs.exact.record import Engine, Number, Record
from quboard.transforms.linearise import linearised
from quboard.transforms.narrow import narrowed

_NARROWER = 100
"""A solver that trips over the rows gets them once more, narrower by this factor."""


def find_optimum(engine: Engine, takes: Takes, record: Record) -> Ending:
    """Solve the record's model. The ending is optimal only where the best point is proved."""
    model = record.model if takes.products else linearised(record.model)
    ending = _attempt(engine, takes, model, record)
    if ending != "precision" or not engine.clock.left:
        return ending
    widest = max(10, takes.widest_coefficient / _NARROWER)
    return _attempt(engine, replace(takes, widest_coefficient=widest), model, record)


def is_plainly_infeasible(model: Model) -> bool:
    """Whether bounds cross, or a row without entries asks for anything but zero."""
    empty = model.matrix.indptr[1:] == model.matrix.indptr[:-1]
    return bool(
        (model.variables.lower > model.variables.upper).any()
        or (model.lower > model.upper).any()
        or ((model.lower > 0) | (model.upper < 0))[empty].any()
    )


def _attempt(engine: Engine, takes: Takes, model: Model, record: Record) -> Ending:
    narrow = narrowed(model, takes.widest_coefficient)
    if narrow.model is not record.model and is_plainly_infeasible(narrow.model):
        return "infeasible"
    goal = plain_goal(narrow, takes)
    ending = minimise(engine, goal, record)
    if record.point is None or ending not in ("optimal", "precision"):
        return ending
    if record.bound >= record.value:
        return "optimal"
    if has_whole_objective(model):
        return _confirm(engine, takes, model, record)
    # The point and the bound are each within the tolerance of the solver's claim.
    margin = goal.margin(float((record.value - goal.offset) / goal.unit))
    return ending if goal.unseen <= margin else "precision"


def _confirm(engine: Engine, takes: Takes, model: Model, record: Record) -> Ending:
    """Ask for a point that is better by one step, in exact digits, until there is none."""
    try:
        narrow = narrowed(linearised(model), takes.widest_coefficient)
    except InputError:
        return "precision"
    step, first_value = model.objective.whole.step, record.value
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
