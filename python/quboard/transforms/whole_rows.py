"""Scale each row over integer variables to coprime integers, without rounding."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from quboard.core.arrays import per_row
from quboard.core.exact import are_whole, ratios
from quboard.core.model import Array, Model


@dataclass(frozen=True, eq=False)
class WholeRows:
    """The rows of a model that have only integer variables, admitting the same points.

    They are laid out as a CSR matrix is. The arrays hold Python integers, of any size, wherever
    the model's own numbers were not whole. A missing bound is an infinite float. Crossed bounds
    mean that no point keeps the row.
    """

    source: Array
    """For each row here, its row in the model."""
    start: Array
    variables: Array
    coefficients: Array
    lower: Array
    upper: Array

    def largest(self) -> Array:
        """Each row's largest absolute coefficient."""
        return per_row(np.maximum, np.abs(self.coefficients), self.start, empty=0)


def has_continuous(model: Model) -> Array:
    """Which rows have a continuous variable."""
    continuous = ~model.variables.integer[model.matrix.indices]
    return per_row(np.logical_or, continuous, model.matrix.indptr, empty=False)


def whole_rows(model: Model) -> WholeRows:
    """The rows without a continuous variable in coprime integers, with bounds rounded inward."""
    mixed = has_continuous(model)
    source = np.flatnonzero(~mixed)
    matrix = model.matrix[source] if mixed.any() else model.matrix
    start, lengths = matrix.indptr, np.diff(matrix.indptr)
    if are_whole(matrix.data):
        coefficients, multiple = matrix.data.astype(np.int64), np.ones(len(source), np.int64)
    else:
        numerators, denominators = ratios(matrix.data)
        multiple = per_row(np.lcm, denominators, start, empty=1)
        coefficients = numerators * (np.repeat(multiple, lengths) // denominators)
    divisor = np.maximum(1, per_row(np.gcd, np.abs(coefficients), start, empty=1))
    return WholeRows(
        source=source,
        start=start,
        variables=matrix.indices,
        coefficients=coefficients // np.repeat(divisor, lengths),
        lower=-_scaled_down(-model.lower[source], multiple, divisor),
        upper=_scaled_down(model.upper[source], multiple, divisor),
    )


def _scaled_down(bounds: Array, multiple: Array, divisor: Array) -> Array:
    """``floor(bounds * multiple / divisor)``, where a bound is finite."""
    finite = np.isfinite(bounds)
    if multiple.dtype != object and are_whole(bounds[finite]):
        scaled = bounds.copy()
        scaled[finite] = bounds[finite].astype(np.int64) // divisor[finite]
        return scaled
    numerators, denominators = ratios(bounds[finite])
    scaled = bounds.astype(object)
    scaled[finite] = numerators * multiple[finite] // (denominators * divisor[finite])
    return scaled
