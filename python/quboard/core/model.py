"""The Model: variables with their domains, sparse linear rows in named groups, and an Objective."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from quboard.core.arrays import per_row
from quboard.core.exact import EXACT, Array, are_whole, exact_activity, rational
from quboard.core.objective import Objective
from quboard.core.tolerance import TOLERANCE, has_more_decimals, tolerance, unit_beside
from quboard.core.variables import Family, Variables

if TYPE_CHECKING:
    from scipy import sparse

    from quboard.core.kinds.base import Constraints

__all__ = ["CONTINUOUS", "PRODUCTS", "Array", "Family", "Model", "Objective", "Rows", "Variables"]

CONTINUOUS, PRODUCTS = "continuous variables", "products in the objective"
"""The two kinds that a Model can have without any ``others``."""


@dataclass(frozen=True)
class Rows:
    """One group of rows, ``lower <= matrix @ x <= upper``, on its way into a Model.

    Args:
        family: The constraints' names.
        matrix: A row for each constraint, and a column for each variable.
        lower: One lower bound for all, or one for each; ``-inf`` for none.
        upper: Likewise the upper bound; ``inf`` for none.
    """

    family: Family
    matrix: sparse.csr_array
    lower: float | Array
    upper: float | Array

    @classmethod
    def of(
        cls,
        family: Family,
        row: Array,
        variable: Array,
        width: int,
        bounds: tuple[float | Array, float | Array],
        coefficient: Array | None = None,
    ) -> Rows:
        """Rows from their entries: entry k puts ``variable[k]`` in ``row[k]``."""
        from scipy import sparse

        values = np.ones(len(row)) if coefficient is None else coefficient.astype(float)
        places = row.astype(np.int32), variable.astype(np.int32)
        return cls(family, sparse.csr_array((values, places), (len(family), width)), *bounds)


@dataclass(frozen=True, eq=False)
class Model:
    """Optimise the objective over the variables' domains, with ``lower <= matrix @ x <= upper``.

    ``Model.of`` builds one from groups of constraints.

    Args:
        variables: The variables and their domains.
        groups: The names of the matrix's rows, one group after another.
        matrix: A row for each constraint, and a column for each variable.
        lower: Each constraint's lower bound, or ``-inf``.
        upper: Each constraint's upper bound, or ``inf``.
        objective: What to minimise or maximise.
        others: The constraints of other kinds, and what else adds to the objective. Code that
            knows only the matrix must get its Model from ``transforms.plan``.
    """

    variables: Variables
    groups: tuple[Family, ...]
    matrix: sparse.csr_array
    lower: Array
    upper: Array
    objective: Objective
    others: tuple[Constraints, ...] = ()

    @classmethod
    def of(
        cls,
        variables: Variables,
        rows: Sequence[Rows] = (),
        objective: Objective | None = None,
        others: Sequence[Constraints] = (),
    ) -> Model:
        """A Model from its groups of rows. Without an objective, any valid point is best."""
        from scipy import sparse

        size = len(variables)
        objective = objective or Objective.of(np.zeros(size))
        empty = cls(variables, (), sparse.csr_array((0, size)), np.empty(0), np.empty(0), objective)
        return replace(empty.with_rows(rows), others=tuple(group for group in others if len(group)))

    def with_rows(self, rows: Sequence[Rows]) -> Model:
        """This model with more groups of rows after its own."""
        from scipy import sparse

        matrix = sparse.vstack([self.matrix, *(group.matrix for group in rows)], format="csr")
        matrix.eliminate_zeros()
        lower = (np.full(len(group.family), group.lower, float) for group in rows)
        upper = (np.full(len(group.family), group.upper, float) for group in rows)
        return replace(
            self,
            groups=(*self.groups, *(group.family for group in rows)),
            matrix=matrix,
            lower=np.concatenate([self.lower, *lower]),
            upper=np.concatenate([self.upper, *upper]),
        )

    @property
    def optimises(self) -> bool:
        """Whether one valid point can be better than another."""
        return not self.objective.is_constant or any(group.priced for group in self.others)

    @property
    def kinds(self) -> set[str]:
        """What it has beyond integers, linear rows and linear costs."""
        own = {CONTINUOUS: not self.variables.integer.all(), PRODUCTS: self.objective.is_quadratic}
        return {kind for kind, has in own.items() if has} | {group.kind for group in self.others}

    def in_others(self) -> Array:
        """Which variables are in a constraint of another kind."""
        found = np.zeros(len(self.variables), bool)
        for group in self.others:
            found[np.concatenate(group.variables())] = True
        return found

    @property
    def hard(self) -> tuple[Constraints, ...]:
        """The ``others`` that a valid point must keep."""
        return tuple(group for group in self.others if not group.priced)

    def value(self, point: Array) -> Fraction:
        """The objective at a point, with what the priced constraints add, without rounding."""
        added = (group.value(self.variables, point, self.objective.sign) for group in self.others)
        return sum(added, self.objective.value(point))

    @property
    def nonzeros(self) -> int:
        """The entries of the rows, the objective's products, and the terms of the other kinds."""
        terms = sum(len(group.terms.coefficients) for group in self.others)
        return int(self.matrix.nnz) + len(self.objective.products) + terms

    def starting_with(self, values: Array) -> Model:
        """This model with its first variables fixed at these values."""
        variables = self.variables
        lower, upper = variables.lower.copy(), variables.upper.copy()
        lower[: len(values)] = upper[: len(values)] = values
        return replace(self, variables=replace(variables, lower=lower, upper=upper))

    def as_good_as(self, most: float) -> Model:
        """This model with its linear costs, in the sense to minimise, held to ``most`` or less."""
        from scipy import sparse

        costs = sparse.csr_array(self.objective.sign * self.objective.linear[None])
        return self.with_rows([Rows(Family("as_good", (1,)), costs, -np.inf, most)])

    def row(self, index: int) -> tuple[Array, Array]:
        """A row's variables and their coefficients."""
        span = slice(self.matrix.indptr[index], self.matrix.indptr[index + 1])
        return self.matrix.indices[span], self.matrix.data[span]

    def row_names(self) -> list[str]:
        return [name for group in self.groups for name in group.names()]

    def row_groups(self) -> Array:
        """For each row, its group's position in ``groups``."""
        return np.repeat(np.arange(len(self.groups)), [len(group) for group in self.groups])

    def broken(self, point: Array, strictness: float = 1.0) -> Array:
        """Which rows a point breaks: exactly over integers, and otherwise beyond ``tolerances``."""
        point, variables = point.astype(float), self.variables
        if not variables.integer.all():
            # Beside a large coefficient, the tolerance on a bound would be worth much more.
            within = np.clip(point, variables.lower, variables.upper)
            point = np.where(variables.outside(point), point, within)
        activity, size = self.matrix @ point, abs(self.matrix) @ np.abs(point)
        allowed = self.tolerances(point, strictness)
        broken = (activity < self.lower - allowed) | (activity > self.upper + allowed)
        continuous = variables.continuous
        for row in self._too_close_for_floats(point, activity, size, allowed):
            members, coefficients = self.row(row)
            total = exact_activity(coefficients, point[members], continuous[members])
            lower, upper, margin = self.lower[row], self.upper[row], rational(allowed[row])
            broken[row] = (math.isfinite(lower) and total < rational(lower) - margin) or (
                math.isfinite(upper) and total > rational(upper) + margin
            )
        return broken

    def admits(self, point: Array, strictness: float = 1.0) -> bool:
        """Whether a point is within every domain and keeps every constraint of every kind."""
        if self.variables.outside(point).any() or self.broken(point, strictness).any():
            return False
        return not any(group.broken(self.variables, point, strictness).any() for group in self.hard)

    def tolerances(self, point: Array, strictness: float = 1.0) -> Array:
        """By how much each row may be missed at a point.

        It is the tolerance on the row's largest continuous term, divided by ``strictness``, with
        the last bit of each continuous value and the ``fixed_rounding`` on top.
        """
        variables, matrix = self.variables, self.matrix
        if variables.integer.all():
            return np.zeros(len(self.lower))

        def largest(amounts: Array) -> Array:
            terms = np.abs(matrix.data) * np.where(variables.continuous, amounts, 0)[matrix.indices]
            return per_row(np.maximum, terms, matrix.indptr, empty=0)

        unit = largest(np.minimum(1, np.abs(variables.reach)))
        size = np.maximum(
            largest(np.abs(point)), np.minimum(unit, unit_beside(self.lower, self.upper))
        )
        last_bits = abs(matrix) @ np.where(variables.continuous, np.spacing(np.abs(point)), 0)
        return tolerance(size) / strictness + last_bits + self.fixed_rounding()

    def fixed_rounding(self) -> Array:
        """By how much each row may be missed because a continuous variable in it is fixed.

        A value such as 0.33333333 or 3e-13 comes from an earlier solve, and is no more exact than
        that solver was.
        """
        variables = self.variables
        rounded = ~variables.integer & variables.fixed & has_more_decimals(variables.lower)
        if not rounded.any():
            return np.zeros(len(self.lower))
        error = np.where(rounded, np.minimum(2 * np.abs(variables.lower), TOLERANCE), 0)
        return np.minimum(abs(self.matrix) @ error, TOLERANCE)

    def _too_close_for_floats(
        self, point: Array, activity: Array, size: Array, allowed: Array
    ) -> Array:
        """The rows in which rounding could decide on which side of a bound the activity lies."""
        error = 1e-14 * (np.diff(self.matrix.indptr) + 1) * (size + allowed)
        close = (np.abs(activity - self.lower + allowed) <= error) | (
            np.abs(activity - self.upper - allowed) <= error
        )
        if are_whole(point):
            # Small whole numbers add up without error.
            fractional = self.matrix.copy()
            fractional.data = (fractional.data != np.rint(fractional.data)).astype(float)
            whole_bounds = (self.lower == np.rint(self.lower)) & (self.upper == np.rint(self.upper))
            close &= (fractional @ np.abs(point) > 0) | (size >= EXACT) | ~whole_bounds
        return np.flatnonzero(close)
