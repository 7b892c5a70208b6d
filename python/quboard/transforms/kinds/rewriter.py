"""What all rewritings share: take one kind out of a model, and put variables, rows and costs in."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from quboard.core.exact import common_step, nearest_floats, whole_multiples
from quboard.core.kinds import Polynomials, Terms
from quboard.core.model import Array, Family, Model
from quboard.core.objective import WholeCosts
from quboard.core.transform import Transform, extending
from quboard.core.variables import unused_stem
from quboard.transforms.extension import Entries, Extension


class Rewriter(Extension):
    """A model without its groups of some kinds, which are in ``removed``."""

    def __init__(self, model: Model, *kinds: str) -> None:
        super().__init__(model)
        self.original, self._objective = model, model.objective
        self.removed: list[Any] = [group for group in model.others if group.kind in kinds]
        self.others = [group for group in model.others if group.kind not in kinds]

    def add_constraints(self, family: Family, terms: Terms, lower: Array, upper: Array) -> None:
        """Add named rows: the linear ones to the matrix, and the others as Polynomials."""
        every = Polynomials(family, terms, lower, upper)
        has_products = np.bincount(terms.rows, terms.degrees > 1, len(terms)) > 0
        if has_products.any():
            self.others.append(every.only(np.flatnonzero(has_products)))
            every = every.only(np.flatnonzero(~has_products))
        linear = every.terms
        entries = self.summed(linear.rows, linear.factors, linear.coefficients)
        self.add_rows(every.family, entries, every.lower, every.upper)

    def summed(
        self, rows: Array, columns: Array, coefficients: Array, times: Array | None = None
    ) -> list[Entries]:
        """The entries for terms that may repeat, each times its Python integer in ``times``.

        Rounding could lose a point right on the limit of a row over integers. So where no float
        stands for a sum, its terms stay apart, each with a variable for its multiple.
        """
        cells, cell = np.unique(rows * self.size + columns, return_inverse=True)
        if times is None and len(cells) == len(rows):
            return [(rows, columns, coefficients)]
        times = np.ones(len(rows), object) if times is None else times
        (whole, step), sums = whole_multiples(coefficients), np.zeros(len(cells), object)
        np.add.at(sums, cell, whole * times)
        (row, column), values = np.divmod(cells, self.size), nearest_floats(sums, step)
        meant, own_step = whole_multiples(values)
        ratio = own_step / step
        is_rounded = meant * ratio.numerator != sums * ratio.denominator
        is_continuous = ~self.integer & (self.lower != self.upper)
        is_rounded &= ~np.isin(row, row[is_continuous[column] & (values != 0)])

        apart = np.flatnonzero(is_rounded[cell] & (times != 0))
        variable, factor, each = columns[apart], times[apart].astype(float), np.arange(len(apart))
        least, most = np.sort([factor * self.lower[variable], factor * self.upper[variable]], 0)
        multiple, zeros = self.add_variables(least, most, self.integer[variable]), 0.0 * each
        self.add_rows("multiple", [(each, variable, factor), (each, multiple, -1)], zeros, zeros)
        return [
            (row[~is_rounded], column[~is_rounded], values[~is_rounded]),
            (rows[apart], multiple, coefficients[apart]),
        ]

    def add_costs(self, terms: Terms, units: Array | None = None) -> None:
        """Add terms of degree one or two to the objective, each times its Fraction in ``units``."""
        added, step = whole_multiples(terms.coefficients)
        if units is not None:
            unit = common_step(units.tolist())
            added, step = added * (units // unit), step * unit
        first, second = (
            terms.factors[at] for at in (terms.factor_start[:-1], terms.factor_start[1:] - 1)
        )
        linear, is_product = np.zeros(self.size, object), terms.degrees == 2
        np.add.at(linear, first[~is_product], added[~is_product])
        costs = WholeCosts(linear, added[is_product], step)
        self._objective = self._objective.plus(costs, first[is_product], second[is_product])

    def transform(self, name: str, stem: str) -> Transform[Model]:
        """The Transform to the new model, whose added variables are called ``stem[k]``."""
        own, model = self.original.variables, self.model(self._objective)
        names = own.names()
        stem = unused_stem(stem, names)
        added = [f"{stem}[{k + 1}]" for k in range(self.size - len(own))]
        variables = replace(
            model.variables,
            family=Family.named("x", names + added),
            own_labels=own.own_labels and (*own.own_labels, *added),
        )
        return extending(name, self.original, replace(model, variables=variables))


def sides(group: Any) -> tuple[Array, Array, Array, Family]:
    """Each finite side of some rows as ``sign * terms <= limit``: row, sign, limit and name."""
    above, below = (np.flatnonzero(np.isfinite(limits)) for limits in (group.upper, group.lower))
    names, has_upper = group.family.names(), np.isfinite(group.upper)
    members = [names[k] for k in above.tolist()]
    members += [f"{names[k]}_lower" if has_upper[k] else names[k] for k in below.tolist()]
    return (
        np.append(above, below),
        np.repeat([1.0, -1.0], [len(above), len(below)]),
        np.append(group.upper[above], -group.lower[below]),
        Family.named(group.family.name, members),
    )


def signed(terms: Terms, rows: Array, sign: Array) -> Terms:
    """These rows, each times its sign."""
    chosen = terms.only(rows)
    return replace(chosen, coefficients=chosen.coefficients * sign[chosen.rows])
