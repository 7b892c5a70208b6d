"""Prove that two models admit the same points and value them alike, or find a witness.

Only what the structural comparison has left over is put to the solver.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import sparse

from quboard.core.clock import Clock
from quboard.core.kinds import Terms
from quboard.core.model import Array, Model
from quboard.core.solver import ignore
from quboard.runs.run import Run
from quboard.runs.work import begin, model_solver
from quboard.runtime.events import Progress, emit
from quboard.studies.diff.excess import KNOWN, Breach, Excess, breaches
from quboard.studies.diff.questions import Question, Region, Unsettled
from quboard.studies.diff.structure import Inequalities, Structure
from quboard.studies.diff.witness import Witness, cost_unit, inexact, loose
from quboard.transforms.bounds import tightened
from quboard.transforms.whole_rows import whole_rows

_FIRST_SECONDS, _GROWTH = 1.0, 4
"""Each question first gets this long, so that a hard proof does not hide an easy witness."""
_BATCH = 100
"""How many rows over integers are asked about at once."""
_WIDEST_SWITCH = 1e4
"""A row is asked about alone if its switch would need a larger coefficient."""

TIME_RAN_OUT = Unsettled("Time ran out before a proof or a witness was found. Raise --time-limit.")


@dataclass(frozen=True)
class Proof:
    """No point tells the models apart. ``empty`` says that neither has any."""

    empty: bool = False


def settle(structure: Structure, run: Run) -> Witness | Proof | Unsettled:
    """The job that decides on two models which are written differently."""
    engine, settings = begin(run)
    clock, solve = Clock(settings.time_limit), model_solver(run, engine)
    regions = [Region(structure, k, solve, replace(settings, report=ignore)) for k in (0, 1)]
    questions: list[Question] = []
    empty = False
    for which, region in enumerate(regions):
        # Where models differ widely, any point is a witness.
        seconds = 0 if region.is_large else min(_FIRST_SECONDS, clock.left)
        answer = region.question(Region.any_point)(Clock(seconds))
        if isinstance(answer, Witness):
            return answer
        if answer == "no":
            empty = True
        else:
            questions += _questions(structure, which, region)
    return _ask(questions, clock) or Proof(empty)


def _ask(questions: list[Question], clock: Clock) -> Witness | Unsettled | None:
    """Put the questions in rounds, each with more time. None means that every answer is no."""
    total, settled, seconds, doubt = len(questions), 0, _FIRST_SECONDS, None
    while questions:
        postponed = []
        for question in questions:
            if not clock.left:
                return TIME_RAN_OUT
            emit(Progress("looking for a point that tells the models apart", settled, total))
            share = clock.left if len(questions) == 1 else min(seconds, clock.left)
            answer = question(Clock(share))
            if isinstance(answer, Witness):
                return answer
            if answer == "later":
                postponed.append(question)
                continue
            settled += 1
            if isinstance(answer, Unsettled):
                doubt = answer
        questions, seconds = postponed, seconds * _GROWTH
    return doubt


def _questions(structure: Structure, which: int, region: Region) -> Iterator[Question]:
    """Everything that the other side asks of a point, and that this side does not state."""
    side, other = region.side, region.other
    ours, theirs = side.model.variables, other.model.variables
    if len(region.relaxed):
        yield region.question(Region.fraction)
    for variable in np.flatnonzero(side.has & other.spins & ~side.spins).tolist():
        yield region.question(Region.zero_spin, variable)
    box, changed = tightened(region.model), structure.other_domain
    identity = sparse.eye_array(region.size, format="csr")[changed]
    bounds = Inequalities.between(identity, theirs.lower[changed], theirs.upper[changed])
    yield from _row_questions(region, box, bounds, ~theirs.integer)
    continuous = ~theirs.integer & ~(ours.fixed & theirs.fixed)
    for rows in _constraints(structure, which):
        yield from _row_questions(region, box, rows, continuous)
    for whole in structure.others[1 - which]:
        group = whole.only(np.flatnonzero(~whole.involving(loose(other, side))))
        if isinstance(group, KNOWN):
            for breach in breaches(group, box.variables):
                yield partial(region.commits, breach, continuous)
        elif len(group):
            yield region.question(Region.tries, group)
    comparable = not loose(side, other).any() and not loose(other, side).any()
    if which == 0 and comparable and not structure.same_objective:
        yield from _objective_questions(structure, region)


def _objective_questions(structure: Structure, region: Region) -> Iterator[Question]:
    unknown = [group for own in structure.prices for group in own if not isinstance(group, KNOWN)]
    if unknown:
        yield region.question(Region.tries, unknown[0])
        return
    tolerance = inexact(structure), cost_unit(structure)
    for direction in (1, -1):
        gap = Excess.of_objectives(structure, direction)
        yield region.question(Region.exceeds, gap, *tolerance, near=gap.variables)


def _constraints(structure: Structure, which: int) -> Iterator[Inequalities]:
    """The other side's constraints that this side lacks, and that one of its points decides."""
    side, other = structure.sides[which], structure.sides[1 - which]
    model, unknown, changed = other.model, loose(other, side), ~side.has
    changed[structure.other_domain] = True
    as_bounds = (np.diff(model.matrix.indptr) == 1) & (abs(model.matrix) @ changed > 0)
    single = np.flatnonzero(as_bounds)
    for rows in (
        Inequalities.between(model.matrix[single], model.lower[single], model.upper[single]),
        structure.extra[1 - which],
    ):
        yield rows.only(np.flatnonzero(abs(rows.matrix) @ unknown == 0))


def _row_questions(
    region: Region, box: Model, rows: Inequalities, continuous: Array
) -> Iterator[Question]:
    """A question for each row that the bounds in ``box`` do not imply, or for a batch of them."""
    lower, upper = box.variables.lower[: region.size], box.variables.upper[: region.size]
    whole, source = _in_whole_numbers(region, rows, continuous)
    least, most = Terms.linear(whole.matrix).activity_range(box.variables)
    with np.errstate(invalid="ignore"):
        size = abs(whole.matrix) @ np.maximum(np.abs(lower), np.abs(upper))
        narrow = (size < 1e15) & (np.abs(whole.limit + 1 - least) <= _WIDEST_SWITCH)
    implied = (size < 1e15) & (most <= whole.limit)
    batched = np.flatnonzero(narrow & ~implied)
    for start in range(0, len(batched), _BATCH):
        batch = batched[start : start + _BATCH]
        asked = whole.only(batch)
        yield region.question(Region.breaks_any, asked, least[batch], near=asked.matrix.indices)

    alone = np.ones(len(rows), bool)
    alone[source[narrow | implied]] = False
    alone &= Terms.linear(rows.matrix).activity_range(box.variables)[1] > rows.limit
    for row in np.flatnonzero(alone).tolist():
        breach = Breach(Terms.linear(rows.matrix[[row]]), rows.limit[row])
        yield partial(region.commits, breach, continuous)


def _in_whole_numbers(
    region: Region, rows: Inequalities, continuous: Array
) -> tuple[Inequalities, Array]:
    """The rows over integers that floats hold as coprime integers, and their positions."""
    variables = region.side.model.variables
    integer = region.model.variables.integer[: region.size] & ~continuous
    unlimited = np.full(len(rows), -np.inf)
    model = replace(
        region.side.model,
        variables=replace(variables, integer=integer),
        matrix=rows.matrix,
        lower=unlimited,
        upper=rows.limit,
    )
    whole = whole_rows(model)
    fits = np.flatnonzero((whole.largest() < 1e15) & (np.abs(whole.upper) < 1e15))
    coefficients, limits = (
        np.clip(numbers, -(10**15), 10**15).astype(float)
        for numbers in (whole.coefficients, whole.upper)
    )
    shape = len(whole.source), region.size
    matrix = sparse.csr_array((coefficients, whole.variables, whole.start), shape)
    return Inequalities(matrix, limits, rows.row[whole.source]).only(fits), whole.source[fits]
