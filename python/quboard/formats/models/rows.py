"""Constraints as model files list them: linear, polynomial and indicator rows in one table."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from quboard.core.arrays import per_row
from quboard.core.exact import Array
from quboard.core.kinds import Constraints, Indicators, Polynomials, Terms
from quboard.core.model import Family, Model
from quboard.formats.models.sums import product_terms, sparse_matrix

if TYPE_CHECKING:
    from scipy import sparse

NO_SWITCH = -1


@dataclass(frozen=True, eq=False)
class AnyRows:
    """``lower <= matrix @ x + products <= upper``, if the column ``switch`` has the value ``when``.

    A row with NO_SWITCH always holds.
    """

    names: list[str]
    lower: Array
    upper: Array
    matrix: sparse.csr_array
    products: Terms
    switch: Array
    when: Array

    @classmethod
    def linear(
        cls, names: list[str], lower: Array, upper: Array, matrix: sparse.csr_array
    ) -> AnyRows:
        switch, when = np.full(len(names), NO_SWITCH), np.zeros(len(names), np.int8)
        return cls(names, lower, upper, matrix, product_terms(len(names)), switch, when)

    @classmethod
    def of(cls, model: Model) -> AnyRows:
        """A Model's linear rows, and after them its indicator and quadratic constraints.

        A rewriting may leave a term twice in a row, which Gurobi refuses, so repeats are added up.
        """
        rows = cls.linear(model.row_names(), model.lower, model.upper, model.matrix)
        # Gurobi misreads MPS in which an indicator's row follows a quadratic one.
        for group in sorted(model.others, key=lambda group: isinstance(group, Polynomials)):
            if isinstance(group, Polynomials | Indicators):
                assert group.terms.degree <= 2
                linear, pairs = (group.terms.where(group.terms.degrees == d) for d in (1, 2))
                entries = linear.rows, linear.factors, linear.coefficients
                matrix = sparse_matrix(entries, (len(group), len(model.variables)))
                products = pairs.rows, pairs.coefficients, pairs.factors[::2], pairs.factors[1::2]
                more = cls.linear(group.family.names(), group.lower, group.upper, matrix)
                if isinstance(group, Indicators):
                    more = replace(more, switch=group.switch, when=group.when)
                rows = rows.followed_by(
                    replace(more, products=product_terms(len(group), [products]))
                )
        return rows

    def __len__(self) -> int:
        return len(self.names)

    @property
    def is_indicator(self) -> Array:
        return self.switch != NO_SWITCH

    @property
    def has_products(self) -> Array:
        return np.diff(self.products.start) > 0

    @property
    def is_linear(self) -> Array:
        return ~self.is_indicator & ~self.has_products

    def only(self, chosen: Array) -> AnyRows:
        """The rows at these positions."""
        return AnyRows(
            names=[self.names[row] for row in chosen.tolist()],
            lower=self.lower[chosen],
            upper=self.upper[chosen],
            matrix=self.matrix[chosen],
            products=self.products.only(chosen),
            switch=self.switch[chosen],
            when=self.when[chosen],
        )

    def followed_by(self, other: AnyRows) -> AnyRows:
        from scipy import sparse

        return AnyRows(
            names=self.names + other.names,
            lower=np.append(self.lower, other.lower),
            upper=np.append(self.upper, other.upper),
            matrix=sparse.vstack([self.matrix, other.matrix], format="csr"),
            products=Terms.stacked([self.products, other.products]),
            switch=np.append(self.switch, other.switch),
            when=np.append(self.when, other.when),
        )

    def by_kind(self) -> tuple[AnyRows, list[Constraints]]:
        """The linear rows, and a group for each other kind that there is."""
        if self.is_linear.all():
            return self, []
        degree = per_row(np.maximum, self.products.degrees, self.products.start, empty=1)
        groups: list[Constraints] = []
        for name, chosen in (("quadratic", degree == 2), ("polynomial", degree > 2)):
            rows = self.only(np.flatnonzero(chosen))
            terms = Terms.linear(rows.matrix).joined(rows.products)
            groups.append(
                Polynomials(Family.named(name, rows.names), terms, rows.lower, rows.upper)
            )
        rows = self.only(np.flatnonzero(self.is_indicator))
        family, terms = Family.named("indicators", rows.names), Terms.linear(rows.matrix)
        when = rows.when.astype(int)
        groups.append(Indicators(family, terms, rows.lower, rows.upper, rows.switch, when))
        return self.only(np.flatnonzero(self.is_linear)), list(filter(len, groups))
