"""Magic squares by a chain of small MILPs, each of which finishes one line."""

from __future__ import annotations

import math
from types import ModuleType

import numpy as np

from quboard.engines.base import Clock, Outcome, Settings
from quboard.model import Array, Family, Model, Rows
from quboard.problems.magic import Magic
from quboard.problems.magic_swaps import Draft, Swaps
from quboard.runtime.events import Progress, emit
from quboard.strategies.digits import by_digits
from quboard.strategies.whole import solve_part

_STEP_SECONDS = 2.0
_BY_DIGITS = 5
"""Up to this order a line has too few swaps to choose from, and digits do better."""


def _step_model(swaps: Swaps) -> Model:
    """One binary a swap: the gains add up to the need, and no cell is swapped twice."""
    width = len(swaps.gain)
    each = np.arange(width)
    cells, cell = np.unique(np.concatenate([swaps.inside, swaps.outside]), return_inverse=True)
    rows = [
        Rows.of(Family("line", (1,)), 0 * each, each, width, (swaps.need,) * 2, swaps.gain),
        Rows.of(Family("cell", (len(cells),)), cell, np.tile(each, 2), width, (-np.inf, 1)),
    ]
    return Model.of(Family("x", (width,)), rows)


def solve_staged(
    puzzle: Magic, engine: ModuleType, settings: Settings, attempts: float = math.inf
) -> Outcome:
    """Start afresh until a square is finished, or the attempts or the time run out."""
    clock, rng = Clock(settings.time_limit), np.random.default_rng(settings.seed)

    def choose(swaps: Swaps) -> Array | None:
        point = solve_part(_step_model(swaps), engine, clock.rest(settings, _STEP_SECONDS)).point
        return None if point is None else point == 1

    def go_on(finished: int) -> bool:
        emit(Progress("finishing lines", finished, 2 * puzzle.n + 2))
        return clock.left > 0

    while clock.left and attempts > 0:
        attempts -= 1
        if puzzle.n <= _BY_DIGITS:
            square = by_digits(puzzle, engine, clock.rest(settings, _STEP_SECONDS), rng)
        else:
            square = Draft(puzzle, rng).finish(choose, go_on)
        if square is not None:
            return Outcome("solved", solution=square, method="staged")
    return Outcome("unknown", "gave_up" if clock.left else "time_limit", method="staged")
