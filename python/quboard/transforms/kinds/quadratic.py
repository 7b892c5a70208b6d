"""Quadratic constraints as linear ones, with the variables that ``linearise`` has for products."""

from __future__ import annotations

import numpy as np

from quboard.core.kinds import QUADRATIC, Terms
from quboard.core.model import Array, Family, Model, Variables
from quboard.core.objective import pair_keys
from quboard.core.tolerance import has_more_digits
from quboard.core.transform import Chain, Transform
from quboard.transforms.kinds.clauses import add_as_clauses
from quboard.transforms.kinds.rewriter import Rewriter, sides, signed
from quboard.transforms.linearise import add_product_variables, with_tight_factors


def with_linear_constraints(model: Model) -> Transform[Model]:
    """Each side of a constraint with an upper estimate in place of each term, which can be exact.

    Raises:
        NoLinearForm: A product has an unbounded variable, or two continuous ones.
        TooLarge: The linear model would be past the limit on nonzeros.
    """
    in_products = np.zeros(len(model.variables), bool)
    for group in (each for each in model.others if each.kind == QUADRATIC):
        in_products[group.terms.where(group.terms.degrees == 2).factors] = True
    model = with_tight_factors(model, in_products)
    chain = Chain(model).then(_with_long_products_apart(model))
    return chain.then(_with_estimates(chain.model))


def _with_long_products_apart(model: Model) -> Transform[Model] | None:
    """A variable for each product of general integers whose coefficient has many digits.

    Times the worths of a factor's bits, that coefficient would be rounded, and a point right on
    the limit could be lost.
    """
    rewriter, variables = Rewriter(model, QUADRATIC), model.variables
    flags = [_are_long_products(group.terms, variables) for group in rewriter.removed]
    if not any(each.any() for each in flags):
        return None
    for group, is_long in zip(rewriter.removed, flags, strict=True):
        terms = group.terms
        products, each = terms.where(is_long), np.arange(is_long.sum())
        added, row = rewriter.add_variables(*products.ranges(variables)), products.rows
        linear = Terms.gathered(len(group), [(row, products.coefficients, added)])
        rewriter.add_constraints(
            group.family, terms.where(~is_long).joined(linear), group.lower, group.upper
        )
        # The variable is held only on the side towards which its constraint pushes it.
        is_limited = np.isfinite([group.upper[row], group.lower[row]])
        down, up = np.where(products.coefficients > 0, is_limited, is_limited[::-1])
        pairs = each, 1.0, products.factors[::2], products.factors[1::2]
        rewriter.add_constraints(
            Family("product", (len(each),)),
            Terms.gathered(len(each), [pairs, (each, -1.0, added)]),
            np.where(up, 0, -np.inf),
            np.where(down, 0, np.inf),
        )
    return rewriter.transform("variables for products", "product")


def _are_long_products(terms: Terms, variables: Variables) -> Array:
    of_general_integers = terms.per_term(np.logical_and, variables.integer & ~variables.binary)
    return of_general_integers & (terms.degrees == 2) & has_more_digits(terms.coefficients, 12)


def _with_estimates(model: Model) -> Transform[Model]:
    rewriter, size = Rewriter(model, QUADRATIC), len(model.variables)
    has_points = (model.variables.lower <= model.variables.upper).all()
    for written in rewriter.removed if has_points else ():
        group = add_as_clauses(rewriter, written)
        row, sign, limit, family = sides(group)
        terms = signed(group.terms, row, sign)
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

        entries = rewriter.summed(
            np.append(linear.rows, products.rows[owner]),
            np.append(linear.factors, estimates.columns[place]),
            np.append(linear.coefficients, np.abs(products.coefficients)[owner]),
            np.append(np.ones(len(linear.factors), object), estimates.factors[place]),
        )
        rewriter.add_rows(family, entries, np.full(len(limit), -np.inf), limit)
    return rewriter.transform("linear products in constraints", "product")
