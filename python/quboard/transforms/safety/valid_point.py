"""Look briefly for a good valid state, whose value bounds the optimum from above."""

from __future__ import annotations

import numpy as np

from quboard.core.model import Array, Objective
from quboard.core.penalties import Penalties, miss_by

_MOST_FLIPS = 2000
_MOST_WORK = 15_000_000
"""Entries visited by all flips together. A count, so that every run gives the same weights."""


def good_valid_state(objective: Objective, penalties: Penalties) -> Array | None:
    """The best valid state met by a tabu search in which a row that stays broken gains weight."""
    size, entries = penalties.bits, penalties.rows.tocoo()
    row, bit, coefficient = entries.row, entries.col, entries.data
    products = objective.symmetric
    squares = products.diagonal() / 2
    low, high = penalties.low[row], penalties.high[row]
    lengths = np.bincount(row, minlength=len(penalties.low))
    unit = lengths / np.maximum(1, np.bincount(row, np.abs(coefficient), len(lengths)))
    typical_cost = (np.abs(objective.linear) + abs(products).sum(axis=1) / 2).mean()
    row_weight, cost_weight = unit.copy(), 1 / typical_cost

    rng = np.random.default_rng(0)
    state, activity, free_from = np.zeros(size), np.zeros(len(lengths)), np.zeros(size)
    best, best_value = None, np.inf
    flips = min(_MOST_FLIPS, 15 * size, _MOST_WORK // (len(row) + products.nnz // 10 + size))
    for flip in range(flips + 1):
        misses = miss_by(activity, penalties.low, penalties.high)
        field, valid = products @ state, not misses.any()
        if valid and (value := state @ (objective.linear + field / 2)) < best_value:
            best, best_value = state.astype(np.int8), value
        direction = 1 - 2 * state
        after = activity[row] + coefficient * direction[bit]
        worse = miss_by(after, low, high) - misses[row]
        change = cost_weight * (direction * (objective.linear + field) + squares)
        change += np.bincount(bit, row_weight[row] * worse, size)
        change[free_from > flip] = np.inf
        chosen = int(change.argmin())
        if change[chosen] >= 0:
            row_weight += unit * (misses > 0)
            cost_weight *= 1.1 if valid else 1
        state[chosen] = 1 - state[chosen]
        activity = penalties.rows @ state
        free_from[chosen] = flip + 2 + rng.integers(min(5, size))
    return best
