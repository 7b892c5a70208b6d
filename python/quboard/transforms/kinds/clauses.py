"""A quadratic constraint on a few binaries as clauses, which need no variable for a product.

The rule against a single day off, ``a*b + a*c + b*c - 3*b <= 0``, forbids only 1, 0, 1. So it is
``a - b + c <= 1``, whose relaxation is tighter too.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import product

import numpy as np

from quboard.core.arrays import per_row, repeated
from quboard.core.exact import whole_multiples
from quboard.core.kinds import Polynomials
from quboard.core.model import Array, Family
from quboard.transforms.kinds.rewriter import Rewriter

_FEW = 4
_POINTS = np.arange(2**_FEW)
_EITHER = 2
_PATTERNS = np.array(list(product((0, 1, _EITHER), repeat=_FEW)))
"""Each says of every variable that it is 0, 1 or either."""


def add_as_clauses(rewriter: Rewriter, group: Polynomials) -> Polynomials:
    """Add the clauses of the constraints that have few binaries, and give back the others."""
    terms, size = group.terms, rewriter.size
    cells = np.unique(np.repeat(terms.rows, terms.degrees) * size + terms.factors)
    binary = terms.per_term(np.logical_and, rewriter.original.variables.binary)
    is_small = per_row(np.logical_and, binary, terms.start, empty=False)
    is_small &= np.bincount(cells // size, minlength=len(group)) <= _FEW
    if not is_small.any():
        return group
    small = group.only(np.flatnonzero(is_small))
    members, forbidden = _truth_tables(small, size)
    row, pattern = np.nonzero(_widest_forbidden(forbidden))
    clause, place = np.nonzero(_PATTERNS[pattern] != _EITHER)
    signs = 2.0 * _PATTERNS[pattern[clause], place] - 1
    names, counts = small.family.names(), np.bincount(row, minlength=len(small))
    own = [
        names[r] if counts[r] == 1 else f"{names[r]}[{k + 1}]"
        for r, k in zip(row.tolist(), repeated(counts)[1].tolist(), strict=True)
    ]
    rewriter.add_rows(
        Family.named(group.family.name, own),
        [(clause, members[row[clause], place], signs)],
        np.full(len(row), -np.inf),
        (_PATTERNS[pattern] == 1).sum(axis=1) - 1.0,
    )
    return group.only(np.flatnonzero(~is_small))


def _truth_tables(group: Polynomials, size: int) -> tuple[Array, Array]:
    """Each row's variables, and which points it forbids. Bit k of a point is its k-th variable."""
    terms, height = group.terms, len(group)
    keys = np.repeat(terms.rows, terms.degrees) * size + terms.factors
    cells, cell = np.unique(keys, return_inverse=True)
    row, place = repeated(np.bincount(cells // size, minlength=height))
    members = np.zeros((height, _FEW), int)
    members[row, place] = cells % size
    needed = replace(terms, factors=place[cell]).per_term(np.bitwise_or, 2 ** np.arange(_FEW))

    limits = np.array([group.lower, group.upper])
    finite = np.isfinite(limits)
    whole, _ = whole_multiples(np.append(np.where(finite, limits, 0), terms.coefficients))
    lower, upper, coefficients = np.split(whole, [height, 2 * height])
    forbidden = np.empty((height, len(_POINTS)), bool)
    for point in _POINTS:
        counted = np.where(needed & ~point, 0, coefficients)
        sums = per_row(np.add, counted, terms.start, empty=0)
        forbidden[:, point] = finite[0] & (sums < lower) | finite[1] & (sums > upper)
    return members, forbidden


def _widest_forbidden(forbidden: Array) -> Array:
    """For each row, the patterns whose points are all forbidden, and that no other such covers."""
    bits = _POINTS[:, None] >> np.arange(_FEW) & 1
    covers = ((_PATTERNS[:, None] == bits) | (_PATTERNS[:, None] == _EITHER)).all(axis=2)
    inside = np.column_stack([forbidden[:, points].all(axis=1) for points in covers])
    widest = inside.copy()
    for values, stride in zip(_PATTERNS.T, 3 ** np.arange(_FEW)[::-1], strict=True):
        fixed = np.flatnonzero(values != _EITHER)
        widest[:, fixed] &= ~inside[:, fixed + (_EITHER - values[fixed]) * stride]
    return widest
