"""The linear model that lies outside a convex quadratic one, and closes in with each tangent."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from quboard.core.kinds import QUADRATIC, Terms
from quboard.core.model import Array, Family, Model, Objective, Rows
from quboard.runs.exact.outer.squares import Squares, as_squares, switches
from quboard.transforms.bounds import tightened
from quboard.transforms.kinds.rewriter import Rewriter, sides, signed

_USUAL_SUM = 1e4
"""Each form's squares are scaled to add up to about this, far above a solver's tolerance."""
_GRID = np.linspace(0, 1, 7)


@dataclass(frozen=True, eq=False)
class QuadraticForm:
    """The objective to minimise, or a constraint ``... <= limit``, as squares and the rest."""

    squares: Squares | None
    rest: Terms
    limit: float | None


def quadratic_forms(model: Model) -> list[QuadraticForm]:
    """The objective, and then each side of each quadratic constraint."""
    objective, switch = model.objective, switches(model)
    each, pairs = np.flatnonzero(objective.linear), 0 * objective.first
    costs = objective.sign * objective.linear[each], objective.sign * objective.products
    entries = [(0 * each, costs[0], each), (pairs, costs[1], objective.first, objective.second)]
    forms = [_split(Terms.gathered(1, entries), None, model, switch)]
    for group in model.others:
        if group.kind == QUADRATIC:
            rows, sign, limits, _ = sides(group)
            terms = signed(group.terms, rows, sign)
            for k, limit in enumerate(limits.tolist()):
                forms.append(_split(terms.only(np.array([k])), limit, model, switch))
    return forms


def _split(terms: Terms, limit: float | None, model: Model, switch: Array) -> QuadraticForm:
    """All its products as squares or, if they are not convex, those of continuous variables."""
    variables = model.variables
    is_product = terms.degrees == 2
    for chosen in (is_product, is_product & ~terms.per_term(np.logical_or, variables.integer)):
        products = terms.where(chosen)
        if not chosen.any():
            break
        places = tuple(products.factors.reshape(-1, 2).T)
        half = sparse.csr_array((products.coefficients / 2, places), (len(variables),) * 2)
        if squares := as_squares(half + half.T, variables.binary, switch):
            return QuadraticForm(squares, terms.where(~chosen), limit)
    return QuadraticForm(None, terms, limit)


class Master:
    """Each square's root is a variable, and so is its height, which tangents keep from falling.

    Args:
        model: A model with products in its objective or its constraints.
        forms: Its ``quadratic_forms``.
        point: A typical point, by which the squares are scaled.
    """

    def __init__(self, model: Model, forms: list[QuadraticForm], point: Array | None) -> None:
        self._size, none = len(model.variables), np.empty(0, int)
        plain = Objective.of(
            np.zeros(self._size), constant=model.objective.sign * model.objective.constant
        )
        rewriter = Rewriter(replace(model, objective=plain), QUADRATIC)
        roots, heights, switch = [sparse.csr_array((0, self._size))], [none], [none]
        for form in forms:
            terms = form.rest
            if squares := form.squares:
                typical = 0 if point is None else np.sum((squares.roots @ point) ** 2)
                unit = max(typical, abs(form.limit or 0) / 100) / _USUAL_SUM or 1.0
                count, own = len(squares.switch), np.flatnonzero(squares.linear)
                height = rewriter.add_variables(np.zeros(count), np.full(count, np.inf), False)
                entries = [(0 * height, unit, height), (0 * own, squares.linear[own], own)]
                terms = terms.joined(Terms.gathered(1, entries))
                roots.append(squares.roots / np.sqrt(unit))
                heights.append(height)
                switch.append(squares.switch)
            if form.limit is None:
                rewriter.add_costs(terms)
            else:
                limits = np.array([-np.inf]), np.array([form.limit])
                rewriter.add_constraints(Family("form", (1,)), terms, *limits)
        self._roots = sparse.vstack(roots, format="csr")
        self._height, self._switch = np.concatenate(heights), np.concatenate(switch)
        self._add_root_variables(rewriter)
        self._base = rewriter.transform("outer approximation", "square").model
        self.squares, self.places = none, np.empty(0)
        """For each tangent, its square and the root's value at which it touches."""
        self.width = len(self._base.variables)
        self._add_grid(model)

    def _add_root_variables(self, rewriter: Rewriter) -> None:
        """A root is ``factor * x[variable]``. One with several terms gets a variable of its own."""
        roots = self._roots
        first, long = roots.indptr[:-1], np.flatnonzero(np.diff(roots.indptr) > 1)
        self._variable, self._factor = roots.indices[first].astype(int), roots.data[first]
        free = np.full(len(long), np.inf)
        self._variable[long], self._factor[long] = rewriter.add_variables(-free, free, False), 1
        entries, zeros = roots[long].tocoo(), np.zeros(len(long))
        terms = [
            (entries.row, entries.col, entries.data),
            (np.arange(len(long)), self._variable[long], -1.0),
        ]
        rewriter.add_rows("root", terms, zeros, zeros)

    def _add_grid(self, model: Model) -> None:
        """Tangents across the range of each square of one bounded variable."""
        ranges, own = tightened(model).variables, np.flatnonzero(self._variable < self._size)
        lower, upper = ranges.lower[self._variable[own]], ranges.upper[self._variable[own]]
        bounded = np.isfinite(upper - lower)
        own, lower, upper = own[bounded], lower[bounded], upper[bounded]
        for share in _GRID:
            places = self._factor[own] * (lower + share * (upper - lower))
            usual = np.abs(places) < _USUAL_SUM
            self.add_tangents(own[usual], places[usual])

    def add_tangents(self, squares: Array, places: Array) -> None:
        useful = np.abs(places) > 1e-4
        self.squares = np.append(self.squares, squares[useful])
        self.places = np.append(self.places, places[useful])

    def surround(self, distance: float) -> None:
        """Add tangents on both sides of every square, so that none falls for ever."""
        every = np.arange(len(self._height))
        for place in (-distance, distance):
            self.add_tangents(every, np.full(len(every), place))

    def lifted(self, point: Array) -> Array:
        """A point of the model, with each root and height as it truly is there."""
        values = np.zeros(self.width)
        values[: self._size], roots = point, self._roots @ point
        added = self._variable >= self._size
        values[self._height], values[self._variable[added]] = roots**2, roots[added]
        return values

    def cut_off(self, values: Array, *, tolerance: float) -> bool:
        """Add a tangent for each height that is too low by this. Returns whether there was one."""
        roots = self._factor * values[self._variable]
        on = np.where(self._switch >= 0, np.maximum(values[self._switch], 1e-4), 1)
        low = np.flatnonzero(roots**2 / on - values[self._height] > tolerance)
        self.add_tangents(low, (roots / on)[low])
        return bool(len(low))

    def touch(self, point: Array) -> None:
        """Add each square's tangent at a point of the model."""
        values = self.lifted(point)
        values[self._height] = 0
        self.cut_off(values, tolerance=0)

    def keep_touching(self, values: Array, first: int) -> None:
        """Of the tangents from this one on, drop those that do not hold a solution in place."""
        rows = self._tangents()
        kept = rows.matrix @ values - rows.lower < 1e-5
        kept[:first] = True
        self.squares, self.places = self.squares[kept], self.places[kept]

    def _tangents(self) -> Rows:
        """``height >= 2 a root - a²``, where a switch multiplies the a²."""
        squares, places, each = self.squares, self.places, np.arange(len(self.squares))
        switched = self._switch[squares] >= 0
        return Rows.of(
            Family("tangent", (len(each),)),
            np.concatenate([each, each, each[switched]]),
            np.concatenate(
                [self._height[squares], self._variable[squares], self._switch[squares][switched]]
            ),
            self.width,
            (np.where(switched, 0, -(places**2)), np.inf),
            np.concatenate(
                [np.ones(len(each)), -2 * places * self._factor[squares], places[switched] ** 2]
            ),
        )

    @property
    def model(self) -> Model:
        """The model to minimise as it now stands. Products that are not convex are still in it."""
        return self._base.with_rows([self._tangents()])
