"""Replace products of two variables by variables and linear rows, without any loss.

Every product is first brought to the form ``switch * factor``, with a binary switch and a bounded
factor, by writing an integer in bits. A new variable stands for it, and needs rows only on the
side towards which its cost pushes it.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from quboard import limits
from quboard.core.arrays import repeated
from quboard.core.kinds.terms import starts
from quboard.core.model import Array, Model, Objective
from quboard.core.objective import WholeCosts
from quboard.core.transform import Transform, extending
from quboard.errors import NoLinearForm, printable
from quboard.transforms.bounds import loosely_tightened
from quboard.transforms.convex import factors
from quboard.transforms.extension import Entries, Extension
from quboard.transforms.one_hot import OneHotRows
from quboard.transforms.substitution import Substitution, integers

_NAME = "linear products"
_MOST_SECANTS = 256
"""Up to this range, a convex square gets a row for each step, which is tighter than bits."""
_ENTRIES_PER_PRODUCT = 5
_NATIVE = "The solvers pyomo-gurobi and scip take products as they are"


@dataclass(frozen=True, eq=False)
class _ProductTerms:
    """Terms ``cost * x[first] * x[second]``, with costs as Python integers, each part of a sum."""

    first: Array
    second: Array
    cost: Array
    sum: Array

    def only(self, chosen: Array) -> _ProductTerms:
        return _ProductTerms(*(each[chosen] for each in vars(self).values()))


class _LinearTerms:
    """The linear terms that take the products' places, as they are collected."""

    def __init__(self) -> None:
        self._parts: list[tuple[Array, Array, Array]] = []

    def add(self, products: _ProductTerms, variables: Array, factors: Array | int = 1) -> None:
        """Let each of these products be its cost times a factor times a variable."""
        self._parts.append((products.sum, variables, products.cost * factors))

    def collected(self, count: int, width: int) -> Substitution:
        owner, variables, costs = (np.concatenate(each) for each in zip(*self._parts, strict=True))
        order, start = np.argsort(owner, kind="stable"), starts(np.bincount(owner, minlength=count))
        return Substitution(np.zeros(count, object), start, variables[order], costs[order], width)


def linearised(model: Model) -> Transform[Model] | None:
    """A linear model with the same optimum, whose first variables are the model's own.

    At any of its points, the model's objective is as good as the linear one or better.

    Raises:
        NoLinearForm: A product has an unbounded variable, or two continuous ones.
        TooLarge: The linear model would be past the limit on nonzeros.
    """
    objective = model.objective
    if not objective.is_quadratic:
        return None
    model = with_tight_factors(model, factors(objective))
    if (model.variables.lower > model.variables.upper).any():
        nothing = Objective.of(np.zeros(len(model.variables)))
        return extending(_NAME, model, replace(model, objective=nothing))
    extension, whole, sign = Extension(model), objective.whole, objective.sign
    products = _ProductTerms(
        objective.first, objective.second, sign * whole.products, 0 * objective.first
    )
    estimate = _estimates(extension, model, products, OneHotRows(model), 1)
    costs, none = extension.padded(whole.linear), np.empty(0, int)
    np.add.at(costs, estimate.columns, sign * estimate.factors)
    linear = Objective.from_whole(
        WholeCosts(costs, none, whole.step),
        none,
        none,
        constant=objective.constant,
        maximise=objective.maximise,
    )
    return extending(_NAME, model, extension.model(linear))


def add_product_variables(
    extension: Extension, model: Model, first: Array, second: Array, sign: Array
) -> Substitution:
    """For each ``sign * x[first] * x[second]``, a linear sum that is no less, and can be equal."""
    products = _ProductTerms(first, second, sign.astype(object), np.arange(len(first)))
    # Products of one-hot rows would need each pair's variable to be exact on both sides.
    return _estimates(extension, model, products, OneHotRows(Model.of(model.variables)), len(first))


def _estimates(
    extension: Extension, model: Model, products: _ProductTerms, one_hot: OneHotRows, count: int
) -> Substitution:
    _require_room(model.matrix.nnz, len(products.cost))
    sums, products = _LinearTerms(), _narrower_first(model, products)
    products = _without_linear_terms(products, extension, sums)
    _require_linearisable(model, products)
    products = _without_convex_squares(products, extension, sums)
    _require_room(model.matrix.nnz, int(_bit_counts(extension, products.first).sum()))
    products = _with_binary_first(products, extension, sums)
    _add_products(products, extension, sums, one_hot)
    return sums.collected(count, extension.size)


def with_tight_factors(model: Model, in_products: Array) -> Model:
    """The model with the bounds that its rows imply for the factors that are no binaries."""
    variables = model.variables
    general = in_products & ~variables.binary
    if not general.any():
        return model
    implied = loosely_tightened(model)
    lower = np.where(general, implied.lower, variables.lower)
    upper = np.where(general, implied.upper, variables.upper)
    return replace(model, variables=replace(variables, lower=lower, upper=upper))


def _require_room(nonzeros: int, products: int) -> None:
    size = nonzeros + _ENTRIES_PER_PRODUCT * products
    remedy = f"{_NATIVE}, and anneal needs no linear form."
    limits.within("Nonzeros in the products' linear form", size, limits.NONZEROS, remedy)


def _narrower_first(model: Model, products: _ProductTerms) -> _ProductTerms:
    """The products, each beginning with the variable that needs fewer bits."""
    variables = model.variables
    span = np.where(variables.integer, variables.upper - variables.lower, np.inf)
    swapped = span[products.second] < span[products.first]
    return replace(
        products,
        first=np.where(swapped, products.second, products.first),
        second=np.where(swapped, products.first, products.second),
    )


def _without_linear_terms(
    products: _ProductTerms, extension: Extension, sums: _LinearTerms
) -> _ProductTerms:
    """A product with a fixed integer is linear, and so is the square of a binary."""
    lower, upper = extension.lower[products.first], extension.upper[products.first]
    integer = extension.integer[products.first]
    fixed = integer & (lower == upper)
    sums.add(products.only(fixed), products.second[fixed], integers(lower[fixed]))
    square = integer & (products.first == products.second) & (lower == 0) & (upper == 1)
    sums.add(products.only(square), products.first[square])
    return products.only(~fixed & ~square)


def _require_linearisable(model: Model, products: _ProductTerms) -> None:
    variables = model.variables
    unbounded = ~np.isfinite(variables.upper - variables.lower)
    continuous = ~variables.integer[products.first] & ~variables.integer[products.second]
    refused = np.flatnonzero(continuous | unbounded[products.first] | unbounded[products.second])
    if not len(refused):
        return
    k, names = refused[0], variables.names()
    first, second = (printable(names[end[k]]) for end in (products.first, products.second))
    cause, remedy = "both are continuous", ""
    if not continuous[k]:
        culprit = first if unbounded[products.first[k]] else second
        cause, remedy = f"{culprit} is unbounded", f" Or give {culprit} both bounds."
    raise NoLinearForm(
        f"The product {first} * {second} has no exact linear form, since {cause}.",
        f"{_NATIVE}; use one of them.{remedy}",
    )


def _without_convex_squares(
    products: _ProductTerms, extension: Extension, sums: _LinearTerms
) -> _ProductTerms:
    """An integer's square lies on or above the line through k² and (k + 1)², for every whole k."""
    lower, upper = extension.lower[products.first], extension.upper[products.first]
    convex = (products.first == products.second) & (products.cost > 0)
    # Far from zero, the lines would be wide rows.
    convex &= (upper - lower <= _MOST_SECANTS) & (np.abs(lower) <= 4 * _MOST_SECANTS)
    variable, lower, upper = products.first[convex], lower[convex], upper[convex]
    square = extension.add_variables(np.zeros(len(lower)), np.maximum(lower**2, upper**2))
    sums.add(products.only(convex), square)
    owner, offset = repeated((upper - lower).astype(int))
    k, rows = lower[owner] + offset, np.arange(len(owner))
    terms: list[Entries] = [(rows, square[owner], 1.0), (rows, variable[owner], -(2 * k + 1))]
    extension.add_rows("secant", terms, -k * (k + 1), np.full(len(rows), np.inf))
    return products.only(~convex)


def _with_binary_first(
    products: _ProductTerms, extension: Extension, sums: _LinearTerms
) -> _ProductTerms:
    """Write each first variable that is no binary as its lower bound plus its bits."""
    binary = (extension.lower[products.first] == 0) & (extension.upper[products.first] == 1)
    kept, general = products.only(binary), products.only(~binary)
    split, position = np.unique(general.first, return_inverse=True)
    lower, counts = extension.lower[split], _bit_counts(extension, split)
    owner, power = repeated(counts)
    bits = extension.add_variables(np.zeros(len(owner)), np.ones(len(owner)))
    terms: list[Entries] = [(np.arange(len(split)), split, 1.0), (owner, bits, -(2.0**power))]
    extension.add_rows("bits", terms, lower, lower)

    sums.add(general, general.second, integers(lower)[position])
    product, power = repeated(counts[position])
    first_bit = np.cumsum(counts) - counts
    return _ProductTerms(
        np.concatenate([kept.first, bits[first_bit[position[product]] + power]]),
        np.concatenate([kept.second, general.second[product]]),
        np.concatenate([kept.cost, general.cost[product] * 2 ** power.astype(object)]),
        np.concatenate([kept.sum, general.sum[product]]),
    )


def _add_products(
    products: _ProductTerms, extension: Extension, sums: _LinearTerms, one_hot: OneHotRows
) -> None:
    products = products.only(~one_hot.exclude(products.first, products.second))
    switch, factor = products.first, products.second
    lower, upper = extension.lower[factor], extension.upper[factor]
    product = extension.add_variables(
        np.minimum(lower, 0), np.maximum(upper, 0), extension.integer[factor]
    )
    sums.add(products, product)
    pushed_down = products.cost > 0
    implied = one_hot.add_products(extension, product, switch, factor, pushed_down)

    # Pushed down: product >= lower * switch, and product >= factor - upper * (1 - switch).
    # Pushed up: the same with <=, and with the factor's bounds exchanged.
    near, far = np.where(pushed_down, lower, upper), np.where(pushed_down, upper, lower)
    when_off = (near != 0) & (pushed_down | ~implied.below_first)
    when_on = np.where(pushed_down, ~implied.above_both, ~implied.below_second)
    _add_limits(
        extension, when_off, pushed_down, [(product, 1.0), (switch, -near)], np.zeros(len(near))
    )
    _add_limits(
        extension, when_on, pushed_down, [(product, 1.0), (factor, -1.0), (switch, -far)], -far
    )


def _add_limits(
    extension: Extension,
    chosen: Array,
    from_below: Array,
    terms: list[tuple[Array, Array | float]],
    limit: Array,
) -> None:
    """For each chosen product, a row that keeps the terms above or below the limit."""
    rows = np.arange(np.count_nonzero(chosen))
    entries = [
        (rows, variable[chosen], np.broadcast_to(coefficient, len(chosen))[chosen])
        for variable, coefficient in terms
    ]
    lower, upper = np.where(from_below, limit, -np.inf), np.where(from_below, np.inf, limit)
    extension.add_rows("product", entries, lower[chosen], upper[chosen])


def _bit_counts(extension: Extension, chosen: Array) -> Array:
    return np.frexp(extension.upper[chosen] - extension.lower[chosen])[1]
