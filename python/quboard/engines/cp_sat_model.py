"""A Model over integers as CP-SAT's own model, with products and indicators as they are."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from ortools.sat.python import cp_model

from quboard.core.exact import are_whole
from quboard.core.kinds import Indicators, Terms
from quboard.core.model import Array, Family, Model, Variables
from quboard.transforms.whole_rows import whole_rows

LARGEST_SUM = 2.0**61


def _integers(bounds: Array) -> list[int]:
    return [int(min(max(bound, -2 * LARGEST_SUM), 2 * LARGEST_SUM)) for bound in bounds.tolist()]


class Built:
    """CP-SAT's model, and its variables for the Model's own. Their domains must be finite."""

    def __init__(self, model: Model, start: Array | None) -> None:
        self.model, self._variables = cp_model.CpModel(), model.variables
        domains = zip(*map(_integers, (model.variables.lower, model.variables.upper)), strict=True)
        self.x = [self.model.new_int_var(lower, upper, "") for lower, upper in domains]
        self._binary = model.variables.binary.tolist()
        self._products: dict[tuple[int, ...], Any] = {}
        self._add_rows(Terms.linear(model.matrix), model.lower, model.upper)
        for group in model.others:
            own = group.arrays()
            rows = self._add_rows(group.terms, own["lower"], own["upper"])
            if isinstance(group, Indicators):
                for row, switch, when in zip(rows, group.switch, group.when, strict=True):
                    row.only_enforce_if(self._literal(switch, bool(when)))
        if model.optimises:
            self._set_objective(model)
        if start is not None:
            for variable, value in zip(self.x, _integers(start), strict=False):
                self.model.add_hint(variable, value)

    def _literal(self, variable: int, value: bool) -> Any:
        if self._variables.fixed[variable]:
            return bool(self._variables.lower[variable]) == value
        return self.x[variable] if value else ~self.x[variable]

    def _columns(self, terms: Terms) -> list[Any]:
        """The variables, and then one for each product, as ``Terms.matrix`` has its columns."""
        products = terms.where(terms.degrees > 1)
        least, most = map(_integers, products.ranges(self._variables))
        every = np.split(products.factors, products.factor_start[1:-1]) if least else []
        pairs = zip(every, least, most, strict=True)
        return self.x + [
            self._product(tuple(sorted(each.tolist())), *ends) for each, *ends in pairs
        ]

    def _product(self, factors: tuple[int, ...], least: int, most: int) -> Any:
        if factors not in self._products:
            product = self._products[factors] = self.model.new_int_var(least, most, "")
            if all(self._binary[k] for k in factors):
                self.model.add_min_equality(product, [self.x[k] for k in factors])
            else:
                self.model.add_multiplication_equality(product, [self.x[k] for k in factors])
        return self._products[factors]

    def _add_rows(self, terms: Terms, lower: Array, upper: Array) -> list[Any]:
        """Add each row in coprime integers."""
        columns = self._columns(terms)
        over = Model.of(Variables.binaries(Family("x", (len(columns),))))
        rows = whole_rows(replace(over, matrix=terms.matrix(len(self.x)), lower=lower, upper=upper))
        added = []
        for k, limits in enumerate(zip(*map(_integers, (rows.lower, rows.upper)), strict=True)):
            span = slice(rows.start[k], rows.start[k + 1])
            members = [columns[j] for j in rows.variables[span].tolist()]
            total = cp_model.LinearExpr.weighted_sum(members, rows.coefficients[span].tolist())
            is_possible = limits[0] <= limits[1]
            added.append(
                self.model.add_linear_constraint(total, *limits)
                if is_possible
                else self.model.add_bool_or([])
            )
        return added

    def _set_objective(self, model: Model) -> None:
        objective = model.objective
        products = [(0 * objective.first, objective.products, objective.first, objective.second)]
        costs = np.concatenate([objective.linear, objective.products])
        weights = _integers(costs) if are_whole(costs) else costs.tolist()
        total = cp_model.LinearExpr.weighted_sum(
            self._columns(Terms.gathered(1, products)), weights
        )
        if objective.constant:
            total += float(objective.constant)
        if objective.maximise:
            self.model.maximize(total)
        else:
            self.model.minimize(total)
