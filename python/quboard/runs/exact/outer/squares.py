"""A convex quadratic form as a sum of squares, each of which tangents approximate on its own."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from quboard.core.model import Array, Model
from quboard.transforms.convex import MOST_FACTORS, ROUNDING, convex_form

_MOST_FOR_DIAGONAL = 400
"""In a larger block, the search for a diagonal to split off takes longer than it saves."""
_BARRIERS = 0.5 ** np.arange(1, 12)


@dataclass(frozen=True, eq=False)
class Squares:
    """``linear @ x + sum((roots @ x)**2)``.

    ``switch`` has, for the square of one variable, a binary that is 0 only if that variable is,
    and otherwise -1. The square then equals its perspective, which has the stronger tangents.
    """

    roots: sparse.csr_array
    switch: Array
    linear: Array


def switches(model: Model) -> Array:
    """For each variable, a binary that a row ``x <= c * z`` switches it off with, or -1."""
    matrix, variables = model.matrix, model.variables
    found = np.full(len(variables), -1)
    for sign, limit in ((1, model.upper), (-1, model.lower)):
        start = matrix.indptr[:-1][(np.diff(matrix.indptr) == 2) & (limit == 0)]
        for own, other in ((start, start + 1), (start + 1, start)):
            amount, switch = matrix.indices[own], matrix.indices[other]
            holds = (sign * matrix.data[own] > 0) & variables.binary[switch]
            holds &= (variables.lower[amount] == 0) & ~variables.binary[amount]
            found[amount[holds]] = switch[holds]
    return found


def as_squares(form: sparse.csr_array, binary: Array, switch: Array) -> Squares | None:
    """``x @ form @ x`` for a symmetric matrix. None if it is not convex, or too large to tell."""
    size, diagonal = form.shape[0], form.diagonal()
    _, block = sparse.csgraph.connected_components(form, directed=False)
    sizes = np.bincount(block)
    if (diagonal < 0).any() or sizes.max() > MOST_FACTORS:
        return None
    roots = []
    for number in np.flatnonzero(sizes > 1).tolist():
        members = np.flatnonzero(block == number)
        convex = convex_form(form[members][:, members])
        if convex is None:
            return None
        dense, curvatures = convex.matrix, convex.curvatures
        wanted = binary[members] | (switch[members] >= 0)
        is_regular = curvatures[0] > 1e-8 * curvatures[-1] and len(members) <= _MOST_FOR_DIAGONAL
        taken = _largest_diagonal(dense, wanted) if is_regular else np.zeros(len(members))
        diagonal[members] *= taken
        curvatures, axes = np.linalg.eigh(dense - np.diag(taken))
        kept = curvatures > ROUNDING * curvatures[-1]
        rows = sparse.csr_array((axes[:, kept] * np.sqrt(curvatures[kept])).T * convex.scale)
        roots.append(rows @ sparse.eye_array(size, format="csr")[members])
    # The square of a binary is that binary.
    alone = np.flatnonzero((diagonal > 0) & ~binary)
    own = sparse.csr_array(
        (np.sqrt(diagonal[alone]), (np.arange(len(alone)), alone)), (len(alone), size)
    )
    every = sparse.vstack([own, *roots], format="csr")
    unswitched = np.full(every.shape[0] - len(alone), -1)
    return Squares(every, np.append(switch[alone], unswitched), diagonal * binary)


def _largest_diagonal(form: Array, wanted: Array) -> Array:
    """A large diagonal on the wanted variables, without which the form is still convex.

    It maximises ``sum(d / diag(form)) + barrier * log(det(form - diag(d)))`` one entry at a time,
    under a falling barrier (Dong's coordinate method).
    """
    taken = np.zeros(len(form))
    for barrier in np.repeat(_BARRIERS / 10, 3) if wanted.any() else ():
        inverse = np.linalg.inv(form - np.diag(taken))
        for k in np.flatnonzero(wanted).tolist():
            step = max(1 / inverse[k, k] - barrier * form[k, k], -taken[k])
            taken[k] += step
            inverse += np.outer(inverse[k], inverse[k] * (step / (1 - step * inverse[k, k])))
    return taken
