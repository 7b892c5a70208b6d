"""The linear model that a model of other kinds is, or comes close to, near one of its points."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy import sparse

from quboard.core.arrays import repeated
from quboard.core.kinds import Terms
from quboard.core.model import Array, Family, Model, Rows


def linear_near(model: Model, point: Array) -> Model:
    """The model with each choice made as at the point, and each product replaced by its tangent."""
    rows = []
    for group in model.others:
        terms, lower, upper = group.binding(model.variables, point)
        is_product = terms.degrees > 1
        products, family = terms.where(is_product), Family(group.family.name, (len(terms),))
        slopes = _slopes(products, point)
        rest = products.values(point) - slopes @ point
        matrix = terms.where(~is_product).matrix(len(point)) + slopes
        rows.append(Rows(family, matrix, lower - rest, upper - rest))
    return replace(model, others=()).with_rows(rows)


def _slopes(terms: Terms, point: Array) -> sparse.csr_array:
    """The Jacobian: each factor's entry is the product of the term's other factors."""
    term, _ = repeated(terms.degrees)
    slope = terms.coefficients[term].copy()
    for rank in range(terms.degree):
        other = terms.factor_start[term] + rank
        counts = (rank < terms.degrees[term]) & (other != np.arange(len(term)))
        slope[counts] *= point[terms.factors[other[counts]]]
    return sparse.csr_array((slope, (terms.rows[term], terms.factors)), (len(terms), len(point)))


def is_exact_near(model: Model) -> bool:
    """Whether every point of ``linear_near`` is one of the model."""
    return all(group.terms.degree == 1 for group in model.others)
