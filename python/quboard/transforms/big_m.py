"""Cut a big-M coefficient down to what its row needs.

Let the row ``a @ x <= b`` be exceeded by at most g within the bounds. An integer whose coefficient
is larger than g switches the row off with its first step away from its bound, and does so with the
coefficient g too. This is known as coefficient tightening. ``small_rows`` does the same in exact
integers, to the last unit that a QUBO saves; here rows may have continuous variables.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy import sparse

from quboard.core.model import Model
from quboard.core.transform import Rewriting, Transform
from quboard.transforms.bounds import loosely_tightened
from quboard.transforms.shifting import limits_less
from quboard.transforms.whole_rows import has_continuous

_BIG = 1e3
"""A smaller coefficient does no harm."""
_WORTHWHILE = 4
"""A coefficient is cut only if that makes it this many times smaller."""


def with_small_switches(model: Model) -> Transform[Model] | None:
    """The model with its big-M coefficients cut, and with the bounds that allow this."""
    matrix, variables = model.matrix, loosely_tightened(model)
    if (variables.lower > variables.upper).any():
        return None
    row = np.repeat(np.arange(len(model.lower)), np.diff(matrix.indptr))
    # With both limits, or none, the sign is zero and the row is left alone.
    sign = np.isfinite(model.upper).astype(float) - np.isfinite(model.lower)
    limit = np.where(sign > 0, model.upper, np.where(sign < 0, -model.lower, 0))
    rising = sign[row] * matrix.data
    worst = np.where(rising > 0, variables.upper[matrix.indices], variables.lower[matrix.indices])
    worst[rising == 0] = 0
    size = np.bincount(row, np.abs(rising * worst), len(limit)) + np.abs(limit)
    excess = np.bincount(row, rising * worst, len(limit)) - limit + 1e-13 * size
    needed = (np.ceil(np.maximum(0, excess)) + 1)[row]
    cut = variables.integer[matrix.indices] & (
        np.abs(rising) > np.maximum(_BIG, _WORTHWHILE * needed)
    )
    if not cut.any():
        return None

    # The limit loses each old coefficient's term at its worst, and gains the new one's.
    smaller = np.where(cut, np.sign(matrix.data) * needed, matrix.data)
    entries = np.flatnonzero(cut)
    both = np.concatenate([matrix.data[entries], -smaller[entries]])
    places = np.tile(row[entries], 2), np.arange(len(both))
    changes = sparse.csr_array((both, places), (len(limit), len(both)))
    lower, upper, exact = limits_less(changes, model.lower, model.upper, np.tile(worst[entries], 2))
    usable = exact | has_continuous(model)
    data = np.where(usable[row], smaller, matrix.data)
    tighter = replace(
        model,
        variables=variables,
        matrix=sparse.csr_array((data, matrix.indices, matrix.indptr), matrix.shape),
        lower=np.where(usable, lower, model.lower),
        upper=np.where(usable, upper, model.upper),
    )
    return Rewriting("smaller big-M", tighter)
