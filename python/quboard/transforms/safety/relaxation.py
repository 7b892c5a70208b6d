"""A lower bound on the objective, from a convex relaxation that is solved only roughly.

The bound is that of Lagrangian duality, so it holds however far from the best the iteration stops.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy import sparse

from quboard.core.model import Array
from quboard.transforms.primal_dual import PrimalDual
from quboard.transforms.safety.box import Box

_MOST_ITERATIONS = 600
_MOST_WORK = 20_000_000
"""Entries visited by all iterations together."""
_LARGEST_EIGENPROBLEM = 1000


@dataclass(frozen=True, eq=False)
class _Convex:
    """``linear @ z + z @ curvature @ z / 2``, for z from 0 to 1 as a share of each span."""

    linear: Array
    curvature: sparse.csr_array


def lower_bound(box: Box, *, with_rows: bool) -> tuple[float, Array]:
    """A bound and the rows' multipliers, with ``objective + multipliers @ misses >= bound``.

    Args:
        box: The program.
        with_rows: Use the rows. Otherwise the multipliers are 0.
    """
    rows = np.flatnonzero(with_rows & (np.isfinite(box.lower) | np.isfinite(box.upper)))
    matrix = sparse.csr_array(box.matrix[rows] @ sparse.diags_array(box.span))
    found = [
        _dual_bound(objective, matrix, box.lower[rows], box.upper[rows])
        for objective in _underestimates(box)
    ]
    bound, prices = max(found, key=lambda pair: pair[0])
    multipliers = np.zeros(len(box.lower))
    multipliers[rows] = np.abs(prices)
    return bound, multipliers


def _underestimates(box: Box) -> list[_Convex]:
    """Convex functions that are nowhere above the objective."""
    spans = sparse.diags_array(box.span)
    linear, products = box.linear * box.span, sparse.csr_array(spans @ box.products @ spans)
    # A product of two shares is at least 0 and at most their mean.
    squares = np.maximum(0, products.diagonal())
    falling = (-products).maximum(0).sum(axis=1) / 2
    # A binary's square is the binary itself.
    binary = box.span == 1
    by_terms = _Convex(
        linear - falling + np.where(binary, squares / 2, 0),
        sparse.diags_array(np.where(binary, 0, squares), format="csr"),
    )
    involved = np.diff(products.indptr) > 0
    if not 0 < involved.sum() <= _LARGEST_EIGENPROBLEM:
        return [by_terms]
    # Adding a multiple of z² - z, which is never positive, makes any quadratic convex.
    eigenvalues = np.linalg.eigvalsh(products[involved][:, involved].toarray())
    shift = involved * (max(0, -eigenvalues[0]) + 1e-9 * np.abs(eigenvalues).max())
    curvature = sparse.csr_array(products + sparse.diags_array(shift))
    return [by_terms, _Convex(linear - shift / 2, curvature)]


def _dual_bound(
    objective: _Convex, matrix: sparse.csr_array, lower: Array, upper: Array
) -> tuple[float, Array]:
    """The best bound met by the primal-dual method, and its rows' prices."""
    linear, curvature = objective.linear, objective.curvature
    row_size = abs(matrix).sum(axis=1)
    typical = np.maximum(1, row_size) / np.maximum(1, np.diff(matrix.indptr))
    method = PrimalDual(linear, curvature, (0, 1), matrix, (lower, upper), typical)
    costs = np.abs(linear) + method.bends

    def bound_at(point: Array, prices: Array) -> float:
        # The tangent plane at any point lies below a convex function.
        bent, limits = curvature @ point, np.where(prices > 0, upper, np.where(prices, lower, 0))
        slope = method.slope(point, prices)
        size = costs.sum() + np.abs(prices) @ (row_size + np.abs(limits))
        return float(np.minimum(0, slope).sum() - point @ bent / 2 - prices @ limits - 1e-11 * size)

    point, prices = np.zeros(len(linear)), np.zeros(len(lower))
    best = bound_at(point, prices), prices
    if not matrix.nnz and not curvature.nnz:
        return best
    entries = matrix.nnz + curvature.nnz + len(linear)
    count = min(_MOST_ITERATIONS, 15 * len(linear), _MOST_WORK // entries)
    steps = method.steps(point, prices, costs.sum() / max(1, np.count_nonzero(costs)) or 1.0)
    for point, prices in islice(steps, 4, count, 5):
        if (bound := bound_at(point, prices)) > best[0]:
            best = bound, prices
    return best
