"""Restate a model's rows so that no integer has a coefficient that a solver's tolerance blurs."""

from __future__ import annotations

import math

import numpy as np

from quboard.core.arrays import per_row
from quboard.core.exact import are_whole, rational
from quboard.core.model import Array, Model
from quboard.core.transform import Transform, extending
from quboard.transforms.digits import ExactRows, add_as_digits
from quboard.transforms.extension import Extension
from quboard.transforms.whole_rows import has_continuous, whole_rows


def narrowed(model: Model, widest: float) -> Transform[Model] | None:
    """The model with rows over integers in whole numbers, and none wider than ``widest``."""
    mixed = has_continuous(model)
    if _is_narrow(model, mixed, widest):
        return None
    extension = Extension(Model.of(model.variables, others=model.others))
    _add_integer_rows(extension, model, widest)
    _add_mixed_rows(extension, model, np.flatnonzero(mixed), widest)
    name = "rows in digits" if extension.size > len(model.variables) else "whole rows"
    return extending(name, model, extension.model(model.objective))


def _is_narrow(model: Model, mixed: Array, widest: float) -> bool:
    variables, matrix = model.variables, model.matrix
    plain = matrix[np.flatnonzero(~mixed)] if mixed.any() else matrix
    limits = np.concatenate([model.lower[~mixed], model.upper[~mixed]])
    return bool(
        # Some solvers search 2x - 2y = 1 for ever, unless the common divisor is taken out.
        np.isfinite(variables.upper - variables.lower)[variables.integer].all()
        and np.abs(matrix.data).max(initial=0, where=variables.integer[matrix.indices]) <= widest
        and are_whole(plain.data)
        and (limits == np.rint(limits)).all()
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


def _add_mixed_rows(extension: Extension, model: Model, mixed: Array, widest: float) -> None:
    matrix = model.matrix[mixed]
    sizes = np.abs(matrix.data) * model.variables.integer[matrix.indices]
    wide = per_row(np.maximum, sizes, matrix.indptr, empty=0) > widest

    rows = mixed[~wide]
    entries = model.matrix[rows].tocoo()
    terms = [(entries.row, entries.col, entries.data)]
    extension.add_rows("mixed", terms, model.lower[rows], model.upper[rows])

    rows = mixed[wide]
    entries = model.matrix[rows].tocoo()
    numbers = (_exact(each) for each in (entries.data, model.lower[rows], model.upper[rows]))
    add_as_digits(extension, ExactRows.between(entries.row, entries.col, *numbers), widest)


def _exact(numbers: Array) -> Array:
    """The numbers without rounding. Infinities stay floats."""
    exact = numbers.astype(object)
    for k, number in enumerate(numbers.tolist()):
        if isinstance(number, float) and math.isfinite(number):
            exact[k] = rational(number)
    return exact
