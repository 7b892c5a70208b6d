"""Find a Qubo's one-hot structure and temperatures, and lay it out for the kernel."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import sparse

from quboard.model import Array
from quboard.qubo.qubo import Qubo

ACTIVITY, LOW, HIGH, SQUARE, SLOPE, TRUE_SQUARE, TRUE_SLOPE, FIRST_SLOPE = range(8)
"""Columns of ``Layout.rows``. A miss by d costs d * (SQUARE * d + SLOPE) in the search, and
likewise with the TRUE pair in the formulation."""


class Layout(NamedTuple):
    """A Qubo as flat arrays. A group is a one-hot row that every move keeps satisfied."""

    cost: Array
    rows: Array
    column_start: Array
    column_row: Array
    column_value: Array
    row_start: Array
    row_variable: Array
    loose: Array
    """The variables that are in no group."""
    is_loose: Array
    choice_start: Array
    choices: Array
    """Each group's variables. In an assignment, -1 is a pairing that has no variable."""
    hole_cost: Array
    """In an assignment, what each row and each column costs when it is left empty."""
    assignment: bool
    adaptive: bool
    floor: float
    """No state costs less, so a read that gets here is over."""
    hot: float
    cold: float
    sweeps: int


def _members(rows: sparse.csr_array, row: int) -> Array:
    return rows.indices[rows.indptr[row] : rows.indptr[row + 1]]


def _disjoint(rows: sparse.csr_array, candidates: Array) -> tuple[Array, Array]:
    """Rows that share no variable, and each variable's position among them or -1."""
    owner = np.full(rows.shape[1], -1, np.int32)
    chosen: list[int] = []
    for row in candidates:
        if (owner[_members(rows, row)] < 0).all():
            owner[_members(rows, row)] = len(chosen)
            chosen.append(row)
    return np.array(chosen, int), owner


def _assignment(size: int, first: Array, second: Array) -> Array | None:
    """The table of variables, if two families of groups cross like an assignment problem's."""
    grouped = np.flatnonzero(first >= 0)
    if size < 2 or size * size > 4 * len(grouped) or ((first >= 0) != (second >= 0)).any():
        return None
    table = np.full((size, size), -1, np.int32)
    table[first[grouped], second[grouped]] = grouped
    return table.ravel() if (table >= 0).sum() == len(grouped) else None


def lay_out(qubo: Qubo) -> Layout:
    p, price = qubo.penalties, qubo.price
    lengths = np.diff(p.rows.indptr)
    all_ones = ((p.rows == 1).sum(axis=1) == lengths) & (lengths > 0)
    one_hot = np.flatnonzero((p.low == 1) & (p.high == 1) & all_ones)
    groups, owner = _disjoint(p.rows, one_hot)
    crossing, partner = _disjoint(p.rows, np.setdiff1d(one_hot, groups))
    table = _assignment(len(groups), owner, partner) if len(crossing) == len(groups) else None

    cost, grouped = qubo.linear.astype(float), owner >= 0
    cheapest = np.full(len(groups), np.inf)
    np.minimum.at(cheapest, owner[grouped], cost[grouped])
    cost[grouped] -= cheapest[owner[grouped]]
    if table is None:
        implied, hole_cost = groups, np.zeros((2, 0))
        choices, choice_start = p.rows[groups].indices, p.rows[groups].indptr
    else:
        implied = np.concatenate([groups, crossing])
        hole_cost = np.stack([price[groups] - cheapest, price[crossing]])
        choices, choice_start = table, np.arange(len(groups) + 1) * len(groups)

    kept = np.setdiff1d(np.flatnonzero(lengths), implied)
    by_row = p.rows[kept]
    by_column = by_row.tocsc()
    rows = np.zeros((len(kept), 8))
    rows[:, LOW], rows[:, HIGH] = p.low[kept], p.high[kept]
    rows[:, TRUE_SLOPE] = np.where(p.low < p.high, price / 2, 0)[kept]
    rows[:, TRUE_SQUARE] = price[kept] - rows[:, TRUE_SLOPE]

    adaptive = qubo.valid_energy is None and bool(cost.any())
    if adaptive:
        # Weights that are safe dwarf the objective and freeze the search. It prices a miss
        # linearly instead, at first so that a typical flip trades evenly against the objective.
        typical = np.abs(cost[cost != 0]).mean()
        coefficient = abs(by_row).sum(axis=1) / lengths[kept]
        rows[:, FIRST_SLOPE] = rows[:, SLOPE] = np.minimum(typical / coefficient, price[kept])
        hot, cold = typical * 0.15, typical * 0.02
    else:
        rows[:, SQUARE], rows[:, SLOPE] = rows[:, TRUE_SQUARE], rows[:, TRUE_SLOPE]
        hot, cold = _temperatures(by_row, price[kept])
    return Layout(
        cost,
        rows,
        by_column.indptr.astype(np.int32),
        by_column.indices.astype(np.int32, copy=False),
        by_column.data,
        by_row.indptr.astype(np.int32),
        by_row.indices.astype(np.int32, copy=False),
        np.flatnonzero(~grouped).astype(np.int32),
        ~grouped,
        choice_start.astype(np.int32),
        choices.astype(np.int32),
        hole_cost,
        table is not None,
        adaptive,
        float(np.minimum(cost, 0).sum()),
        float(hot),
        float(cold),
        1000 if adaptive else min(4000, 50 * len(cost)),
    )


def _temperatures(rows: sparse.csr_array, price: Array) -> tuple[float, float]:
    """From a heat at which the least step of a typical row comes easily, to where none does."""
    if not len(price):
        return 1.0, 1.0
    values = rows.data.astype(np.int64)
    first = np.repeat(values[rows.indptr[:-1]], np.diff(rows.indptr))
    # A one-hot move trades one coefficient for another, so their differences set the step.
    step = np.maximum(1, np.gcd.reduceat(values - first, rows.indptr[:-1]))
    least = price * step**2
    # The more a row's coefficients differ, the fewer moves take so small a step.
    lengths = np.diff(rows.indptr)
    variance = rows.power(2).sum(axis=1) / lengths - (rows.sum(axis=1) / lengths) ** 2
    spread = 1 + np.sqrt(variance.clip(min=0)) / step
    return 0.25 * np.median(least * spread), 0.1 * least.min()
