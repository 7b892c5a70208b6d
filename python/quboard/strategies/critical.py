"""Find, by MILP, the point that breaks rows and gains the most for what its penalty costs.

A point that breaks rows threatens a QUBO when ``optimum - cost >= penalty``. Its ratio
``(optimum - cost) / penalty`` is therefore the factor by which the prices must be multiplied to tie
it. Dinkelbach's method climbs to the largest ratio: it minimises ``cost + ratio * penalty``, and
any point below the optimum has a larger ratio still.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from types import ModuleType

import numpy as np
from scipy import sparse

from quboard.core.model import Array, Family, Model, Rows
from quboard.engines.base import Clock, Settings
from quboard.errors import NoVerdict
from quboard.problems.integers import common_step, rational
from quboard.qubo.penalties import Penalties, activity_range
from quboard.strategies.whole import solve_part

_MOST_UNITS = 200_000


@dataclass(frozen=True)
class Threat:
    """A state of the free variables, and its ratio."""

    state: Array
    ratio: Fraction


def exact_dot(numbers: Array, counts: Array) -> Fraction:
    used = np.flatnonzero(counts)
    return sum((rational(numbers[k]) * int(counts[k]) for k in used), Fraction())


def threats(
    penalties: Penalties,
    costs: Array,
    prices: Array,
    optimum: Fraction,
    ratio: Fraction,
    engine: ModuleType,
    settings: Settings,
) -> Iterator[Threat]:
    """Points with ever larger ratios above ``ratio``. Their end proves that there is no more."""
    clock = Clock(settings.time_limit)
    gap = optimum - exact_dot(costs, costs < 0)
    least, most = activity_range(penalties.rows)
    worst_misses = np.stack([penalties.low - least, most - penalties.high]).clip(min=0)
    cap = 2.0
    while gap > 0:
        # A miss whose penalty alone passes the whole gap cannot be part of a threat.
        factor = np.where(penalties.low == penalties.high, 1, 2)
        useful = np.floor(np.sqrt(factor * float(gap / ratio) / prices) + 1e-6) if ratio else np.inf
        needed = np.minimum(worst_misses, useful)
        misses = np.minimum(needed, cap).astype(int)
        if misses.sum() > _MOST_UNITS:
            raise NoVerdict(
                "The rows can be missed by so many different amounts that the proof would be "
                "too large."
            )
        model = _relaxed(penalties, costs, prices, ratio, misses)
        outcome = solve_part(model, engine, clock.rest(settings))
        if outcome.point is not None:
            state = outcome.point[: len(costs)]
            penalty = exact_dot(prices, penalties.cost(penalties.misses(state[None]))[0])
            gain = optimum - exact_dot(costs, state)
            if penalty and gain > ratio * penalty:
                ratio = gain / penalty
                yield Threat(state, ratio)
                continue
        if outcome.status != "solved":
            raise NoVerdict("The time limit came before the proof.")
        if (misses == needed).all():
            return
        cap = math.inf if ratio and needed.sum() < 2000 else 8 * cap


def _relaxed(
    penalties: Penalties, costs: Array, prices: Array, ratio: Fraction, misses: Array
) -> Model:
    """The model in which a row may be missed, below and above, by buying one unit after another.

    Each unit costs more than the one before, so a solver buys them in order and pays the penalty.
    """
    height, counts = len(prices), misses.ravel()
    side, row = np.divmod(np.repeat(np.arange(2 * height), counts), max(height, 1))
    k = np.arange(len(row)) - np.repeat(counts.cumsum() - counts, counts) + 1
    marginal = np.where(penalties.low[row] == penalties.high[row], 2 * k - 1, k)
    units = sparse.csr_array((1.0 - 2 * side, (row, np.arange(len(row)))), (height, len(row)))
    objective = np.concatenate([costs, float(ratio) * prices[row] * marginal])
    # In whole numbers where possible, so that a gain cannot hide within a solver's tolerance.
    step = float(common_step([common_step(costs), ratio * common_step(prices)]))
    objective /= max(step, np.abs(objective).max() / 1e9)
    matrix = sparse.hstack([penalties.rows, units], format="csr")
    least, most = activity_range(penalties.rows)
    lower = np.where(penalties.low > least, penalties.low, -np.inf)
    upper = np.where(penalties.high < most, penalties.high, np.inf)
    rows = Rows(Family("row", (height,)), matrix, lower, upper)
    return Model.of(Family("x", (len(objective),)), [rows], objective)
