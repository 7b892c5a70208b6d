"""Magic squares by a chain of small MILPs, each of which finishes one line."""

from __future__ import annotations

import math

import numpy as np

from quboard.core.clock import Clock
from quboard.core.model import Array, Family, Model, Rows, Variables
from quboard.core.solver import ModelSolver, Outcome, Settings
from quboard.problems.magic.board import MagicBoard
from quboard.problems.magic.digits import by_digits
from quboard.problems.magic.swaps import PartialSquare, Swaps
from quboard.runtime.events import Progress, emit

_STEP_SECONDS = 2.0
_BY_DIGITS = 5
"""Up to this order a line has too few swaps to choose from, and digits do better."""
_WHOLE_WITH_CLUES = 12
"""Up to this order, enough clues can bring the whole model within a solver's reach."""


def _step_model(swaps: Swaps) -> Model:
    """One binary a swap: the gains add up to the need, and no cell is swapped twice."""
    width = len(swaps.gain)
    each = np.arange(width)
    cells, cell = np.unique(np.concatenate([swaps.inside, swaps.outside]), return_inverse=True)
    rows = [
        Rows.of(Family("line", (1,)), 0 * each, each, width, (swaps.need,) * 2, swaps.gain),
        Rows.of(Family("cell", (len(cells),)), cell, np.tile(each, 2), width, (-np.inf, 1)),
    ]
    return Model.of(Variables.binaries(Family("x", (width,))), rows)


def solve_staged(puzzle: MagicBoard, solve: ModelSolver, settings: Settings) -> Outcome:
    """Start afresh until a square is finished. Leave time for the whole model if it may do."""
    in_reach = not puzzle.plain and puzzle.n <= _WHOLE_WITH_CLUES
    attempts = puzzle.n if in_reach else math.inf
    clock = Clock(settings.time_limit / 2 if in_reach else settings.time_limit)
    rng = np.random.default_rng(settings.seed)

    def choose(swaps: Swaps) -> Array | None:
        point = solve(_step_model(swaps), settings.within(clock, _STEP_SECONDS)).point
        return None if point is None else point == 1

    def go_on(finished: int) -> bool:
        emit(Progress("finishing lines", finished, 2 * puzzle.n + 2))
        return clock.left > 0

    while clock.left and attempts > 0:
        attempts -= 1
        if puzzle.n <= _BY_DIGITS:
            square = by_digits(puzzle, solve, settings.within(clock, _STEP_SECONDS), rng)
        else:
            square = PartialSquare(puzzle, rng).finish(choose, go_on)
        if square is not None:
            return Outcome("solved", solution=square, method="staged")
    return Outcome("unknown", "gave_up" if clock.left else "time_limit", method="staged")
