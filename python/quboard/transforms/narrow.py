"""Restate a model's rows in numbers that a solver's tolerances cannot blur."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
from scipy import sparse

from quboard.core.arrays import per_row
from quboard.core.exact import are_whole, rational
from quboard.core.model import Array, Model
from quboard.transforms.digits import ExactRows, add_as_digits
from quboard.transforms.extension import Extension
from quboard.transforms.large_integers import in_digits
from quboard.transforms.whole_rows import has_continuous, whole_rows

_LARGE_AMOUNT = 2.0**20
"""Continuous amounts are brought below this, since a solver's tolerances are absolute."""
_LARGE_COEFFICIENT = 2.0**10
"""A row's largest continuous coefficient is brought between 1 and this."""


@dataclass(frozen=True, eq=False)
class Narrowed:
    """A model whose first variables stand for those of the original. The others are digits.

    Args:
        model: The narrow model. Its objective takes no account of ``scale``.
        scale: The unit in which each original variable is counted: a power of two, and 1 for
            an integer.
        sums: Where variables were split, the matrix that adds their digits up.
    """

    model: Model
    scale: Array
    sums: sparse.csr_array | None = None

    def original(self, values: Array) -> Array:
        """The original variables' values at a solver's point."""
        if self.sums is not None:
            digits = self.sums.shape[1]
            integer, values = self.model.variables.integer[:digits], values[:digits]
            values = self.sums @ np.where(integer, np.rint(values), values)
        return values[: len(self.scale)] * self.scale

    def start(self, point: Array | None) -> Array | None:
        """The first variables' values at an original point, unless they are digits."""
        if point is None or self.sums is not None:
            return None
        return point / self.scale[: len(point)]


def narrowed(model: Model, widest: float, *, coarse: bool = False) -> Narrowed:
    """The model with rows over integers in whole numbers, and none wider than ``widest``.

    With ``coarse``, the largest continuous amount is made small even if others become tiny.
    """
    if _is_narrow(model, widest):
        return Narrowed(model, np.ones(len(model.variables)))
    mixed = np.flatnonzero(has_continuous(model))
    unit = _continuous_unit(model, mixed, coarse)
    scale = np.where(model.variables.integer, 1, unit)
    variables = replace(
        model.variables, lower=model.variables.lower / scale, upper=model.variables.upper / scale
    )
    extension = Extension(Model.of(variables))
    _add_integer_rows(extension, model, widest)
    _add_mixed_rows(extension, model, mixed, unit, widest)
    return Narrowed(extension.model(model.objective), scale)


def with_small_values(narrow: Narrowed, sizes: Array, widest: float) -> Narrowed:
    """A narrow linear model whose integers of these sizes are in digits too."""
    split, sums = in_digits(narrow.model, sizes)
    again = narrowed(split, widest)
    return Narrowed(again.model, narrow.scale * again.scale[: len(narrow.scale)], sums)


def _is_narrow(model: Model, widest: float) -> bool:
    data, bounds = model.matrix.data, np.concatenate([model.lower, model.upper])
    return bool(
        model.variables.integer.all()
        # Some solvers search 2x - 2y = 1 for ever, unless the common divisor is taken out.
        and np.isfinite(model.variables.upper - model.variables.lower).all()
        and np.abs(data).max(initial=0) <= widest
        and are_whole(data)
        and (bounds == np.rint(bounds)).all()
    )


def _add_integer_rows(extension: Extension, model: Model, widest: float) -> None:
    rows = whole_rows(model)
    row = np.repeat(np.arange(len(rows.source)), np.diff(rows.start))
    wide = rows.largest() > widest
    position, entries = np.cumsum(~wide) - 1, ~wide[row]
    terms = [(position[row[entries]], rows.variables[entries], rows.coefficients[entries])]
    extension.add_rows("whole", terms, rows.lower[~wide], rows.upper[~wide])

    position, entries = np.cumsum(wide) - 1, wide[row]
    exact = ExactRows.between(
        position[row[entries]],
        rows.variables[entries],
        rows.coefficients[entries].astype(object),
        _exact(rows.lower[wide]),
        _exact(rows.upper[wide]),
    )
    add_as_digits(extension, exact, widest)


def _largest_coefficients(model: Model, rows: Array) -> tuple[Array, Array]:
    """In each of these rows, the largest coefficient of a continuous and of an integer variable."""
    matrix = model.matrix[rows]
    sizes, integer = np.abs(matrix.data), model.variables.integer[matrix.indices]
    return (
        per_row(np.maximum, sizes * ~integer, matrix.indptr, empty=0),
        per_row(np.maximum, sizes * integer, matrix.indptr, empty=0),
    )


def _continuous_unit(model: Model, mixed: Array, coarse: bool) -> float:
    """A unit that makes large amounts small, as far as the smallest amount stays above 1."""
    continuous, integer = _largest_coefficients(model, mixed)
    in_rows = np.array([model.lower[mixed], model.upper[mixed], integer]) / continuous
    reach = model.variables.reach[~model.variables.integer]
    amounts = np.concatenate([np.abs(in_rows).ravel(), reach])
    amounts = amounts[(amounts > 0) & np.isfinite(amounts)]
    if not len(amounts):
        return 1.0
    if amounts.max() < 1:
        return float(_power_of_two(amounts.max()))
    unit = amounts.max() / _LARGE_AMOUNT
    return float(_power_of_two(np.maximum(1, unit if coarse else min(unit, amounts.min()))))


def _power_of_two(numbers: Array) -> Array:
    """The largest power of two that is not above each number. Scaling by it rounds nothing."""
    return np.ldexp(0.5, np.frexp(numbers)[1])


def _add_mixed_rows(
    extension: Extension, model: Model, mixed: Array, unit: float, widest: float
) -> None:
    continuous, integer = _largest_coefficients(model, mixed)
    size = _power_of_two(continuous * unit)
    factor = np.clip(size / unit, 1, _LARGE_COEFFICIENT) / size
    wide = integer * factor > widest
    for chosen in (~wide, wide):
        rows, scale = mixed[chosen], factor[chosen]
        entries = model.matrix[rows].tocoo()
        entry_scale = scale[entries.row] * np.where(model.variables.integer[entries.col], 1, unit)
        if chosen is wide:
            exact = ExactRows.between(
                entries.row,
                entries.col,
                _exact(entries.data, entry_scale),
                _exact(model.lower[rows], scale),
                _exact(model.upper[rows], scale),
            )
            add_as_digits(extension, exact, widest)
        else:
            terms = [(entries.row, entries.col, entries.data * entry_scale)]
            extension.add_rows("mixed", terms, model.lower[rows] * scale, model.upper[rows] * scale)


def _exact(numbers: Array, scale: Array | None = None) -> Array:
    """The numbers times ``scale`` without rounding. Infinities stay floats."""
    exact = numbers.astype(object)
    for k, number in enumerate(numbers.tolist()):
        if isinstance(number, float) and math.isfinite(number):
            exact[k] = rational(number) * (1 if scale is None else Fraction(scale[k]))
    return exact
