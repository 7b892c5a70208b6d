"""Look for a first feasible point by fixing variables, propagating bounds and backtracking.

Where constraints interlock as in a Sudoku, a few choices force all the rest, and a walk has
almost nothing to steer by. Each variable idles at the value of its range that is nearest to 0.
A dive branches on the tightest constraint that the idle values break, until they break none.

It propagates in its own kernel, one row at a time and with a trail to undo. A choice then takes
microseconds, and a call of ``transforms.bounds.tightened`` takes a millisecond or more.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from quboard.core.model import Array
from quboard.engines.anneal.constrained.layout import Layout
from quboard.engines.anneal.constrained.moves import Struct
from quboard.engines.anneal.constrained.program import Program, by_row
from quboard.engines.compiled import helper, kernel
from quboard.engines.streams import uniform

PAUSED, FOUND, EXHAUSTED = range(3)

_FIRST_FAILURES = 50
_ROW = np.dtype(
    [
        ("low", "f8"),
        ("high", "f8"),
        ("least", "f8"),  # The activity's range within the current bounds.
        ("most", "f8"),
        ("idle", "f8"),  # The activity with every variable idle.
        ("widest", "f8"),  # The most that one variable can move the activity.
        ("weight", "f8"),  # Grows with every failure that the row causes.
        ("is_queued", "i8"),
    ]
)
_RANGE = np.dtype([("variable", "i8"), ("lower", "f8"), ("upper", "f8"), ("height", "i8")])
_STATUS = np.dtype([(name, "i8") for name in ("height", "depth", "queued", "failures", "limit")])


class Diver(NamedTuple):
    """The constraints row by row, and the state of one thread's dive."""

    row_start: Array
    row_variable: Array
    row_value: Array
    reluctance: Array
    """From 0 to 1 by a variable's cost, so that cheap variables tend to be tried first."""
    status: Array
    lower: Array
    upper: Array
    rows: Array
    queue: Array
    trail: Array
    """The ranges that have been narrowed, as they were before."""
    alternatives: Array
    """For each choice, the range that it left out, and the trail's height before it."""
    stream: Array

    @classmethod
    def of(cls, program: Program, seed: int) -> Diver:
        """A diver that has made no choice yet."""
        matrix, lower, upper = program.matrix, program.lower, program.upper
        ends = matrix.data * lower[matrix.indices], matrix.data * upper[matrix.indices]
        rows = np.zeros(matrix.shape[0], _ROW)
        rows["low"], rows["high"] = program.row_lower, program.row_upper
        rows["least"] = by_row(np.add, matrix, np.minimum(*ends))
        rows["most"] = by_row(np.add, matrix, np.maximum(*ends))
        rows["idle"] = matrix @ np.clip(0.0, lower, upper)
        rows["widest"] = by_row(np.maximum, matrix, np.abs(ends[1] - ends[0]))
        rows["weight"] = 1 / np.maximum(1, rows["widest"])
        status = np.zeros(1, _STATUS)
        status["limit"] = _FIRST_FAILURES
        capacity = int(np.minimum(upper - lower, 64).sum()) + 1
        return cls(
            row_start=matrix.indptr.astype(np.uint32),
            row_variable=matrix.indices.astype(np.uint32),
            row_value=matrix.data.astype(float),
            reluctance=np.searchsorted(np.sort(program.linear), program.linear) / program.size,
            status=status,
            lower=lower.astype(float),
            upper=upper.astype(float),
            rows=rows,
            queue=np.zeros(len(rows), np.uint32),
            trail=np.zeros(capacity, _RANGE),
            alternatives=np.zeros(capacity, _RANGE),
            stream=np.array([seed], np.uint64),
        )

    def point(self) -> Array:
        """The idle values."""
        return np.clip(0.0, self.lower, self.upper)


@helper
def _idle(lower: float, upper: float) -> float:
    return min(max(0.0, lower), upper)


@helper
def _set_range(layout: Layout, diver: Diver, variable: int, lower: float, upper: float) -> None:
    raised, lowered = lower - diver.lower[variable], upper - diver.upper[variable]
    moved = _idle(lower, upper) - _idle(diver.lower[variable], diver.upper[variable])
    diver.lower[variable], diver.upper[variable] = lower, upper
    for entry in range(layout.column_start[variable], layout.column_start[variable + 1]):
        row, value = diver.rows[layout.entry_row[entry]], layout.entry_value[entry]
        row.least += value * (raised if value > 0 else lowered)
        row.most += value * (lowered if value > 0 else raised)
        row.idle += value * moved


@helper
def _narrow(layout: Layout, diver: Diver, variable: int, lower: float, upper: float) -> None:
    """Narrow a range, and queue the rows that may now narrow others."""
    status = diver.status[0]
    before = diver.trail[status.height]
    before.variable = variable
    before.lower, before.upper = diver.lower[variable], diver.upper[variable]
    status.height += 1
    _set_range(layout, diver, variable, lower, upper)
    for entry in range(layout.column_start[variable], layout.column_start[variable + 1]):
        row = diver.rows[layout.entry_row[entry]]
        if not row.is_queued and min(row.high - row.least, row.most - row.low) < row.widest:
            row.is_queued = True
            diver.queue[status.queued] = layout.entry_row[entry]
            status.queued += 1


@helper
def _propagate(layout: Layout, diver: Diver, index: int) -> bool:
    """Narrow a row's variables to the room that it has. Says whether it can still be kept."""
    row = diver.rows[index]
    room_up, room_down = row.high - row.least, row.most - row.low
    if room_up < 0 or room_down < 0:
        return False
    for k in range(diver.row_start[index], diver.row_start[index + 1]):
        variable, value = diver.row_variable[k], diver.row_value[k]
        lower, upper = diver.lower[variable], diver.upper[variable]
        if abs(value) * (upper - lower) > min(room_up, room_down):
            rise = np.floor((room_up if value > 0 else room_down) / abs(value))
            fall = np.floor((room_down if value > 0 else room_up) / abs(value))
            if rise + fall < upper - lower:
                return False
            if diver.status[0].height < len(diver.trail):
                _narrow(layout, diver, variable, max(lower, upper - fall), min(upper, lower + rise))
    return True


@helper
def _rewind(layout: Layout, diver: Diver, height: int) -> None:
    status = diver.status[0]
    for k in range(status.queued):
        diver.rows[diver.queue[k]].is_queued = False
    status.queued = 0
    while status.height > height:
        status.height -= 1
        before = diver.trail[status.height]
        _set_range(layout, diver, before.variable, before.lower, before.upper)


@helper
def _tightest_broken_row(diver: Diver) -> int:
    chosen, least = -1, np.inf
    for index in range(len(diver.rows)):
        row = diver.rows[index]
        if not row.low <= row.idle <= row.high:
            room = row.most - row.low if row.idle < row.low else row.high - row.least
            if room < least * row.weight:
                chosen, least = index, room / row.weight
    return chosen


@helper
def _choose(diver: Diver, index: int, alternative: Struct) -> tuple[float, float]:
    """Pick a variable that can ease a row. Returns its new range, and fills in the rest."""
    row, least = diver.rows[index], np.inf
    wanted = (row.low if row.idle < row.low else row.high) - row.idle
    chosen = np.inf, -np.inf
    for k in range(diver.row_start[index], diver.row_start[index + 1]):
        variable, step = diver.row_variable[k], wanted / diver.row_value[k]
        lower, upper = diver.lower[variable], diver.upper[variable]
        idle = _idle(lower, upper)
        if idle == (upper if step > 0 else lower):
            continue
        rank = diver.reluctance[variable] + uniform(diver.stream)
        if rank < least:
            least, alternative.variable = rank, variable
            if step > 0:
                edge = min(upper, idle + np.ceil(step))
                chosen, alternative.lower, alternative.upper = (edge, upper), lower, edge - 1
            else:
                edge = max(lower, idle + np.floor(step))
                chosen, alternative.lower, alternative.upper = (lower, edge), edge + 1, upper
    return chosen


@helper
def _backtrack(layout: Layout, diver: Diver) -> None:
    """Take the latest choice's alternative, or after too many failures start again."""
    status = diver.status[0]
    status.failures += 1
    starts_again = status.failures > status.limit
    status.depth = 0 if starts_again else status.depth - 1
    other = diver.alternatives[status.depth]
    _rewind(layout, diver, other.height)
    if starts_again:
        status.failures, status.limit = 0, status.limit + status.limit // 8
    else:
        _narrow(layout, diver, other.variable, other.lower, other.upper)


@helper
def _branch(layout: Layout, diver: Diver, index: int) -> bool:
    """Make a choice that eases a row. Says whether there was one, and room for it on the trail."""
    status = diver.status[0]
    if status.height == len(diver.trail):
        return False
    other = diver.alternatives[status.depth]
    lower, upper = _choose(diver, index, other)
    if lower > upper:
        return False
    other.height = status.height
    status.depth += 1
    _narrow(layout, diver, other.variable, lower, upper)
    return True


@kernel
def dive(layout: Layout, diver: Diver, work: int) -> int:
    """Go on for about this much work. Returns PAUSED, FOUND or EXHAUSTED."""
    status = diver.status[0]
    narrowing_work = 10 + 10 * len(diver.row_value) // len(diver.lower)
    while work > 0:
        height = status.height
        if status.queued:
            status.queued -= 1
            index = diver.queue[status.queued]
            diver.rows[index].is_queued = False
            goes_on = _propagate(layout, diver, index)
        else:
            index = _tightest_broken_row(diver)
            if index < 0:
                return FOUND
            goes_on = _branch(layout, diver, index)
            work -= 2 * len(diver.rows)
        work -= 20 + 3 * (diver.row_start[index + 1] - diver.row_start[index])
        work -= (status.height - height) * narrowing_work
        if not goes_on:
            if status.depth == 0:
                return EXHAUSTED
            diver.rows[index].weight += 1 / diver.rows[index].widest
            _backtrack(layout, diver)
    return PAUSED
