"""Quadratic constraints as linear ones, with the variables that ``linearise`` has for products."""

from __future__ import annotations

import numpy as np

from quboard.core.exact import nearest_floats, whole_multiples
from quboard.core.kinds import QUADRATIC
from quboard.core.model import Model
from quboard.core.objective import pair_keys
from quboard.core.transform import Transform
from quboard.transforms.kinds.clauses import add_as_clauses
from quboard.transforms.kinds.rewriter import Rewriter, sides, signed
from quboard.transforms.linearise import add_product_variables, with_tight_factors


def with_linear_constraints(model: Model) -> Transform[Model]:
    """Each side of a constraint with an upper estimate in place of each term, which can be exact.

    Raises:
        NoLinearForm: A product has an unbounded variable, or two continuous ones.
        TooLarge: The linear model would be past the limit on nonzeros.
    """
    size, groups = len(model.variables), [g for g in model.others if g.kind == QUADRATIC]
    in_products = np.zeros(size, bool)
    for group in groups:
        in_products[group.terms.where(group.terms.degrees == 2).factors] = True
    model = with_tight_factors(model, in_products)
    rewriter = Rewriter(model, QUADRATIC)
    has_points = (model.variables.lower <= model.variables.upper).all()
    for written in rewriter.removed if has_points else ():
        group = add_as_clauses(rewriter, written)
        row, sign, limit, family = sides(group)
        terms = signed(group.terms, row, sign)
        whole, step = whole_multiples(terms.coefficients)
        is_product = terms.degrees == 2
        linear, products = terms.where(~is_product), terms.where(is_product)
        # A product has one estimate for the terms that add it, and one for those that take it off.
        keys = 2 * pair_keys(products.factors[::2], products.factors[1::2], size) + (
            products.coefficients > 0
        )
        distinct, which = np.unique(keys, return_inverse=True)
        first, second = np.divmod(distinct // 2, size)
        estimates = add_product_variables(rewriter, model, first, second, 2 * (distinct % 2) - 1)
        owner, place = estimates.terms(which)

        rows = np.append(linear.rows, products.rows[owner])
        columns = np.append(linear.factors, estimates.columns[place])
        values = np.abs(whole[is_product])[owner] * estimates.factors[place]
        cells, cell = np.unique(rows * rewriter.size + columns, return_inverse=True)
        summed = np.zeros(len(cells), object)
        np.add.at(summed, cell, np.append(whole[~is_product], values))
        entries = (*np.divmod(cells, rewriter.size), nearest_floats(summed, step))
        rewriter.add_rows(family, [entries], np.full(len(limit), -np.inf), limit)
    return rewriter.transform("linear products in constraints", "product")
