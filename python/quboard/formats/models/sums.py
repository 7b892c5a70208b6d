"""Add up the terms that a file repeats, without rounding."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from quboard.core.exact import Array, are_whole, nearest_floats, whole_multiples
from quboard.core.kinds import Terms

if TYPE_CHECKING:
    from scipy import sparse

Entries = tuple[Array, Array, Array]
"""Each entry's row, column and coefficient."""
Products = tuple[Array, ...]
"""Terms of one degree: their rows, their coefficients, and the columns of each factor."""


def exact_sums(places: Array, numbers: Array, size: int) -> Array:
    """For each of ``size`` places, the float nearest to the true sum of its numbers."""
    sums = np.bincount(places, numbers, size).astype(float)
    terms = np.bincount(places[numbers != 0], minlength=size)
    shared = ((terms > 1) & np.isfinite(sums))[places]
    if are_whole(numbers[shared]) and are_whole(np.bincount(places, np.abs(numbers) * 1.0)):
        return sums
    multiples, step = whole_multiples(numbers[shared])
    distinct, position = np.unique(places[shared], return_inverse=True)
    totals = np.zeros(len(distinct), object)
    np.add.at(totals, position, multiples)
    sums[distinct] = nearest_floats(totals, step)
    return sums


def exact_add(first: Array, second: Array) -> Array:
    """The floats nearest to the true ``first + second``."""
    places = np.tile(np.arange(len(first)), 2)
    return exact_sums(places, np.concatenate([first, second]), len(first))


def exact_total(numbers: Array) -> Fraction:
    """The true sum of the numbers."""
    multiples, step = whole_multiples(numbers)
    return step * int(multiples.sum())


def sparse_matrix(entries: Entries, shape: tuple[int, int]) -> sparse.csr_array:
    """The matrix of these entries. Those that repeat are added up exactly."""
    from scipy import sparse

    rows, columns, coefficients = entries
    places = rows.astype(np.int32, copy=False), columns.astype(np.int32, copy=False)
    matrix = sparse.csr_array((coefficients, places), shape)
    if matrix.nnz < len(coefficients):
        keys, position = np.unique(rows.astype(np.int64) * shape[1] + columns, return_inverse=True)
        sums = exact_sums(position, coefficients, len(keys))
        return sparse_matrix((keys // shape[1], keys % shape[1], sums), shape)
    matrix.eliminate_zeros()
    return matrix


def product_terms(height: int, parts: Sequence[Products] = ()) -> Terms:
    """So many rows with these terms, a part for each degree. Repeats are added up exactly."""
    parts = [_merged(*part) for part in parts if len(part[0])]
    if not parts:
        nothing = np.empty(0, np.int64)
        return Terms(np.zeros(height + 1, np.int64), np.empty(0), np.zeros(1, np.int64), nothing)
    return Terms.gathered(height, parts)


def _merged(rows: Array, coefficients: Array, *factors: Array) -> Products:
    monomials = np.vstack([rows, np.sort(factors, axis=0)])
    order = _lexical_order(monomials)
    monomials, coefficients = monomials[:, order], coefficients[order]
    is_first = np.append(True, (monomials[:, 1:] != monomials[:, :-1]).any(axis=0))
    first, place = np.flatnonzero(is_first), np.cumsum(is_first) - 1
    # The two halves of a symmetric matrix give back the very float that was halved.
    twins = first[np.diff(first, append=len(place)) == 2]
    twins = twins[coefficients[twins] == coefficients[twins + 1]]
    coefficients[twins] *= 2
    coefficients[twins + 1] = 0
    sums = exact_sums(place, coefficients, len(first))
    kept = monomials[:, first[sums != 0]]
    return kept[0], sums[sums != 0], *kept[1:]


def _lexical_order(table: Array) -> Array:
    """The order of a table's columns. Its rows are packed into few keys, since each is a sort."""
    keys, used = [np.zeros(table.shape[1], np.int64)], 0
    for row in table:
        bits = int(row.max()).bit_length()
        if used + bits > 63:
            keys.append(np.zeros(len(row), np.int64))
            used = 0
        keys[-1], used = keys[-1] << bits | row, used + bits
    return np.lexsort(keys[::-1])
