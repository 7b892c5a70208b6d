"""A proved lower bound on a quadratic form over spins, from a guess at its dual point."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from quboard.core.model import Array
from quboard.engines.exact_qubo.graph import EPSILON

_ATTEMPTS = 12


@dataclass(frozen=True, eq=False)
class Certificate:
    """For all spins s, s'Ms is at least ``bound + s'Zs``, and Z is positive semidefinite.

    Z is M with another ``diagonal``.
    """

    bound: float
    diagonal: Array

    def rises(self, matrix: Array) -> tuple[Array, Array]:
        """For each two spins, the least s'Zs where they are equal, and where they differ.

        With a = e_i ± e_j and any v, Cauchy and Schwarz give s'Zs >= (v'Zs)² / v'Zv. If Zv = a + r,
        then |v'Zs| >= |a's| - sum|r|, and v'Zv <= v'a + max|v| sum|r|. Here v is about Z⁻¹a.
        """
        size, slack = len(matrix), matrix.copy()
        np.fill_diagonal(slack, self.diagonal)
        inverse = np.linalg.inv(slack)
        rounding = 2 * size * EPSILON * (np.abs(slack).sum(axis=0) @ np.abs(inverse))
        misses = np.abs(slack @ inverse - np.eye(size)).sum(axis=0) + rounding
        lengths = np.abs(inverse).max(axis=0)
        miss, length = (np.add.outer(each, each) for each in (misses, lengths))
        own = np.add.outer(inverse.diagonal(), inverse.diagonal()) + length * (miss + 8 * EPSILON)
        reach = np.maximum(2 - miss, 0) ** 2 * (1 - 4 * size * EPSILON)
        return reach / (own + inverse + inverse.T), reach / (own - inverse - inverse.T)


def certified(matrix: Callable[[], Array], duals: Array, shift: float) -> Certificate | None:
    """A certificate for s'Ms over spins of ±1, if one was found.

    For any y, s'Ms = sum(y) + s'(M - Diag y)s. If Cholesky's method runs to its end on a matrix A
    in floats, A plus a matrix of norm at most about (n + 1) u trace(A) is positive semidefinite,
    where u is the unit roundoff (Higham, Accuracy and Stability of Numerical Algorithms, 10.1).
    The margin here is four times that.

    Args:
        matrix: Makes a copy of M, which is symmetric.
        duals: A guess at y.
        shift: By how much to lower each of them at first. It grows until the method succeeds.
    """
    size = len(duals)
    shift = max(shift, 0.0) + 16 * size * EPSILON * float(np.abs(duals).max() + 1)
    for _ in range(_ATTEMPTS):
        slack = matrix()
        own = slack.diagonal().copy()
        # This defines y, so it does not matter how it is rounded.
        diagonal = own - duals + shift
        np.fill_diagonal(slack, diagonal)
        factor, failed = lapack.dpotrf(slack.T, lower=True, clean=False, overwrite_a=True)
        if not failed and np.isfinite(factor.diagonal()).all():
            diagonal += 2 * (size + 2) * EPSILON * math.fsum(diagonal)
            bound = math.fsum(np.concatenate([own, -diagonal]))
            return Certificate(math.nextafter(bound, -math.inf), diagonal)
        shift *= 3
    return None
