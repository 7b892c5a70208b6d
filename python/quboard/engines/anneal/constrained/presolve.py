"""Make a program easier to walk: tighten its bounds, and take out the variables that follow."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from quboard.core.model import Array
from quboard.engines.anneal.constrained.program import Program, by_row, row_of_entries

_EXACT = 2.0**52
_PROPAGATED_ENTRIES = 10_000_000
"""Rounds of propagation end when they have visited this many coefficients."""
_MOST_ROUNDS = 100
_MOST_NEW_PRODUCTS = 4_000_000


@dataclass(frozen=True, eq=False)
class Reduction:
    """A smaller program, whose point y stands for the original's ``expansion @ y + shift``."""

    program: Program
    kept: Array
    """The original variables that remain."""
    expansion: sparse.csr_array | None
    """None if all remain."""
    shift: Array

    def restore(self, point: Array) -> Array:
        """The original program's point."""
        return point if self.expansion is None else self.expansion @ point + self.shift

    def project(self, point: Array) -> Array:
        """The smaller program's point that is nearest to one of the original's."""
        return np.clip(point[self.kept], self.program.lower, self.program.upper)


def activity_range(matrix: sparse.csr_array, lower: Array, upper: Array) -> tuple[Array, Array]:
    """The least and the most that each constraint can add up to, or infinity if inexact."""
    if matrix.data.min(initial=0) >= 0 and lower.min(initial=0) >= 0:
        least, most = matrix @ lower, matrix @ upper
        return np.where(least < _EXACT, least, -np.inf), np.where(most < _EXACT, most, np.inf)
    ends = matrix.data * lower[matrix.indices], matrix.data * upper[matrix.indices]

    def total(terms: Array, otherwise: float) -> Array:
        is_exact = by_row(np.add, matrix, np.abs(terms)) < _EXACT
        return np.where(is_exact, by_row(np.add, matrix, terms), otherwise)

    return total(np.minimum(*ends), -np.inf), total(np.maximum(*ends), np.inf)


def tighten(program: Program) -> Program | None:
    """Propagate bounds, and drop the constraints that cannot break. None means infeasible."""
    matrix, lower, upper = program.matrix, program.lower.copy(), program.upper.copy()
    if (program.row_lower > program.row_upper).any():
        return None
    for _ in range(min(_MOST_ROUNDS, 1 + _PROPAGATED_ENTRIES // max(1, matrix.nnz))):
        least, most = activity_range(matrix, lower, upper)
        room_up, room_down = program.row_upper - least, most - program.row_lower
        if (room_up < 0).any() or (room_down < 0).any():
            return None
        if not _narrow(matrix, lower, upper, room_up, room_down):
            break
        if (lower > upper).any():
            return None
    binding = np.flatnonzero((least < program.row_lower) | (most > program.row_upper))
    return replace(
        program,
        lower=lower,
        upper=upper,
        matrix=matrix if len(binding) == len(least) else matrix[binding],
        row_lower=program.row_lower[binding],
        row_upper=program.row_upper[binding],
    )


def _narrow(
    matrix: sparse.csr_array, lower: Array, upper: Array, room_up: Array, room_down: Array
) -> bool:
    """Let no variable use more than a constraint's room. Says whether a bound moved."""
    width = upper - lower
    tight = np.flatnonzero(np.minimum(room_up, room_down) < _largest(matrix) * width.max(initial=0))
    entries = matrix[tight].tocoo()
    rows, variables, size = tight[entries.row], entries.col, np.abs(entries.data)
    positive = entries.data > 0
    rise = np.floor(np.where(positive, room_up[rows], room_down[rows]) / size)
    fall = np.floor(np.where(positive, room_down[rows], room_up[rows]) / size)
    highest, lowest = lower[variables] + rise, upper[variables] - fall
    np.minimum.at(upper, variables, highest)
    np.maximum.at(lower, variables, lowest)
    return bool((upper - lower < width).any())


def _largest(matrix: sparse.csr_array) -> float:
    return max(matrix.data.max(initial=0), -matrix.data.min(initial=0))


def _shrink_coefficients(program: Program) -> Program:
    """Cut a binary's coefficient in an inequality down to what makes the inequality hold anyway.

    The feasible points stay the same, but a big M no longer swamps the misses or the relaxation.
    """
    matrix = program.matrix
    if _largest(matrix) <= 1:
        return program
    least, most = activity_range(matrix, program.lower, program.upper)
    is_range = program.row_lower < program.row_upper
    is_cap = is_range & (least >= program.row_lower)
    is_floor = is_range & (most <= program.row_upper)
    excess = np.full(len(least), np.inf)
    excess[is_cap] = most[is_cap] - program.row_upper[is_cap].clip(max=_EXACT)
    excess[is_floor] = program.row_lower[is_floor].clip(min=-_EXACT) - least[is_floor]
    limit = excess.clip(min=1)[row_of_entries(matrix)]
    limit[~program.is_binary[matrix.indices]] = np.inf
    values = matrix.data.clip(-limit, limit)
    cut = matrix.data - values
    # The side moves with the end of the activity's range that lies beyond it.
    high = program.row_upper - by_row(np.add, matrix, cut.clip(min=0))
    low = program.row_lower - by_row(np.add, matrix, cut.clip(max=0))
    return replace(
        program,
        matrix=sparse.csr_array((values, matrix.indices, matrix.indptr), matrix.shape),
        row_lower=np.where(is_cap, -np.inf, low),
        row_upper=np.where(is_floor, np.inf, high),
    )


def reduce(program: Program) -> Reduction | None:
    """The tightened program without fixed and dependent variables. None means infeasible."""
    if not program.matrix.data.all():
        program = replace(program, matrix=program.matrix.multiply(program.matrix != 0).tocsr())
    tightened = tighten(program)
    if tightened is None:
        return None
    program = _shrink_coefficients(tightened)
    is_fixed = program.lower == program.upper
    shift = np.where(is_fixed, program.lower, 0.0)
    rows, dependent, signs = _dependent_variables(program, is_fixed)
    is_kept = ~is_fixed
    is_kept[dependent] = False
    kept = np.flatnonzero(is_kept)
    if len(kept) == program.size:
        return Reduction(program, kept, None, shift)

    given = program.matrix @ shift
    matrix = program.matrix[:, kept]
    row_lower, row_upper = program.row_lower - given, program.row_upper - given
    # From sign * x + rest = side follows x = sign * (side - rest), and x's bounds limit the rest.
    side = row_lower[rows]
    shift[dependent] = signs * side
    ends = side - signs * program.lower[dependent], side - signs * program.upper[dependent]
    row_lower[rows], row_upper[rows] = np.minimum(*ends), np.maximum(*ends)
    stacked = sparse.vstack(
        [sparse.eye_array(len(kept)), sparse.diags_array(-signs) @ matrix[rows]], format="csr"
    )
    places = np.concatenate([kept, dependent]), np.arange(stacked.shape[0])
    placing = sparse.csr_array((np.ones(len(places[1])), places), (program.size, len(places[1])))
    expansion = placing @ stacked

    products = expansion.T @ program.quadratic @ expansion
    slope = program.gradient(shift)
    reduced = Program(
        lower=program.lower[kept],
        upper=program.upper[kept],
        linear=expansion.T @ slope,
        quadratic=sparse.csr_array(sparse.triu(products) + sparse.tril(products, k=-1).T),
        matrix=matrix,
        row_lower=row_lower,
        row_upper=row_upper,
    )
    return Reduction(reduced, kept, expansion, shift)


def _dependent_variables(program: Program, is_fixed: Array) -> tuple[Array, Array, Array]:
    """Integers that one equality defines and no other constraint uses, such as slacks and loads.

    Returns their constraints, one each, the variables, and their coefficients, which are ±1.
    """
    matrix = program.matrix
    is_candidate = ~is_fixed & ~program.is_binary
    if not is_candidate.any():
        return np.zeros(0, int), np.zeros(0, int), np.zeros(0)
    is_candidate &= np.bincount(matrix.indices, minlength=program.size) == 1
    row = row_of_entries(matrix)
    is_equality = program.row_lower == program.row_upper
    entries = np.flatnonzero(
        is_candidate[matrix.indices] & (np.abs(matrix.data) == 1) & is_equality[row]
    )
    rows, first = np.unique(row[entries], return_index=True)
    variables, signs = matrix.indices[entries[first]], matrix.data[entries[first]]

    terms = np.ones(program.size)
    terms[variables] = np.diff(matrix.indptr)[rows]
    products = program.quadratic.tocoo()
    if (terms[products.row] * terms[products.col] - 1).sum() > _MOST_NEW_PRODUCTS:
        is_linear = ~np.isin(variables, np.concatenate([products.row, products.col]))
        return rows[is_linear], variables[is_linear], signs[is_linear]
    return rows, variables, signs
