"""The dual simplex method in fractions, for linear programs that are small enough."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Literal

import numpy as np

from quboard.core.clock import Clock
from quboard.core.exact import rational, ratios
from quboard.core.model import Array, Model

Exact = Fraction | int
Range = tuple[Exact | None, Exact | None]
"""A lower and an upper bound, with None for no bound."""
Answer = Literal["optimal", "infeasible", "ray"]

_COSTS = -1
"""The objective's place among the rows."""
_FRACTION_STEPS = 15
"""An operation on fractions costs about as much as this many on integers."""


class OutOfEffort(Exception):
    """The arithmetic would take more steps, or more time, than it was given."""


class StepBudget:
    """A number of arithmetic steps to spend. Unlike seconds, it gives the same result each time."""

    def __init__(self, steps: float, clock: Clock) -> None:
        self._steps, self._clock = steps, clock

    def spend(self, steps: float) -> None:
        self._steps -= steps
        if self._steps < 0 or not self._clock.left:
            raise OutOfEffort


@dataclass(slots=True)
class _TableauRow:
    """A basic variable is ``sum(terms[j] * x[j]) / divisor``, over the nonbasic ones."""

    terms: dict[int, int]
    divisor: int


class Simplex:
    """Minimises linear costs over a model's relaxation, and again after ``ranges`` have changed.

    Each row has a variable for its activity, after the model's own. The tableau is sparse and in
    integers, with a divisor for each row.

    Args:
        model: Its objective is not used.
        costs: A Python integer for each variable.
        effort: What all solves together may spend.
    """

    def __init__(self, model: Model, costs: Array, effort: StepBudget) -> None:
        variables, self._effort = model.variables, effort
        effort.spend(_FRACTION_STEPS * (model.matrix.nnz + len(variables) + len(model.lower)))
        self.ranges: list[Range] = list(map(_range, variables.lower, variables.upper))
        self.values: list[Exact] = [0] * (len(variables) + len(model.lower))
        self._size, self._integer = len(variables), variables.integer.tolist()
        self._fixed = {k: self.ranges[k][0] or 0 for k in np.flatnonzero(variables.fixed).tolist()}
        self._rows = {_COSTS: _TableauRow(self._free_terms(dict(enumerate(costs.tolist()))), 1)}
        self._costs = {k: cost for k, cost in enumerate(costs.tolist()) if cost}
        self._add_rows(model)
        self._column: dict[int, set[int]] = defaultdict(set)
        for basic, row in self._rows.items():
            for variable in row.terms:
                self._column[variable].add(basic)

    def _free_terms(self, terms: dict[int, int]) -> dict[int, int]:
        return {k: factor for k, factor in terms.items() if factor and k not in self._fixed}

    def _add_rows(self, model: Model) -> None:
        """Each row in coprime integers, without the fixed variables."""
        numerators, denominators = (each.tolist() for each in ratios(model.matrix.data))
        members = model.matrix.indices.tolist()
        for index, (start, end) in enumerate(pairwise(model.matrix.indptr.tolist())):
            multiple = math.lcm(*denominators[start:end])
            whole = {
                members[k]: numerators[k] * (multiple // denominators[k]) for k in range(start, end)
            }
            constant = sum(whole[k] * self._fixed[k] for k in whole.keys() & self._fixed.keys())
            terms = self._free_terms(whole)
            divisor = math.gcd(*terms.values()) or 1
            lower, upper = (
                None if limit is None else Fraction(limit * multiple - constant, divisor)
                for limit in _range(model.lower[index], model.upper[index])
            )
            if all(self._integer[k] for k in terms):
                self.ranges.append((lower and math.ceil(lower), upper and math.floor(upper)))
            else:
                self.ranges.append((lower, upper))
            self._rows[self._size + index] = _TableauRow(
                {k: a // divisor for k, a in terms.items()}, 1
            )

    @property
    def point(self) -> list[Exact]:
        """The model's variables after a solve: at the optimum, or along the ray."""
        return self.values[: self._size]

    @property
    def cost(self) -> Exact:
        return sum(cost * self.values[k] for k, cost in self._costs.items())

    def solve(self) -> Answer:
        """A ray improves the costs without end, but there need not be a point to start it from."""
        if any(low is not None and high is not None and low > high for low, high in self.ranges):
            return "infeasible"
        if not self._place(self.ranges):
            if self.has_ray():
                return "ray"
            self._place(self.ranges)
        return "optimal" if self._restore(self.ranges) else "infeasible"

    def has_ray(self) -> bool:
        """Find the best direction within a unit box. With no gain, the basis is dual feasible."""
        cone: list[Range] = [(-(low is None), int(high is None)) for low, high in self.ranges]
        self._place(cone)
        self._restore(cone)
        return self.cost < 0

    def _place(self, ranges: list[Range]) -> bool:
        """Put each nonbasic variable at the bound that its reduced cost asks for, if it has it."""
        self._effort.spend(2 * len(ranges))
        reduced = self._rows[_COSTS].terms
        for variable, (lower, upper) in enumerate(ranges):
            if variable in self._rows:
                continue
            cost, value = reduced.get(variable, 0), self.values[variable]
            if cost:
                wanted = lower if cost > 0 else upper
            elif value in (lower, upper):
                continue
            else:
                wanted = (upper or 0) if lower is None else lower
            if wanted is None:
                return False
            self._move(variable, wanted - value)
        return True

    def _move(self, variable: int, step: Exact) -> None:
        """Change a nonbasic variable, and the basic ones with it."""
        if not step:
            return
        self.values[variable] += step
        self._effort.spend(2 * _FRACTION_STEPS * len(self._column[variable]))
        for basic in self._column[variable] - {_COSTS}:
            row = self._rows[basic]
            change = step * row.terms[variable]
            self.values[basic] += change if row.divisor == 1 else Fraction(change, row.divisor)

    def _restore(self, ranges: list[Range]) -> bool:
        """Pivot until every basic variable is within its range. Returns False if one cannot be."""
        suspects, pivots = set(self._rows) - {_COSTS}, 0
        misses: dict[int, Exact] = {}
        while True:
            self._effort.spend(_FRACTION_STEPS * len(suspects) + len(misses))
            for basic in suspects:
                misses[basic] = _miss(self.values[basic], *ranges[basic])
                if not misses[basic]:
                    del misses[basic]
            if not misses:
                return True
            # Short rows keep the tableau sparse. Bland's rule, the first row, cannot cycle.
            pivots += 1
            by_length = pivots <= len(ranges)
            leaving = min(misses, key=lambda k: (by_length and len(self._rows[k].terms), k))
            miss, row = misses.pop(leaving), self._rows[leaving]
            entering = self._entering(row, miss > 0, ranges)
            if entering is None:
                return False
            suspects = (self._column[entering] - {_COSTS, leaving}) | {entering}
            self._move(entering, Fraction(miss * row.divisor, row.terms[entering]))
            self._pivot(leaving, entering)

    def _entering(self, row: _TableauRow, must_rise: bool, ranges: list[Range]) -> int | None:
        """The ratio test: which variable can move this row's the right way at the least cost."""
        self._effort.spend(4 * len(row.terms))
        reduced, best, least = self._rows[_COSTS].terms, None, (1, 0)
        for variable in sorted(row.terms):
            factor = row.terms[variable]
            if self.values[variable] == ranges[variable][(factor > 0) == must_rise]:
                continue
            ratio = abs(reduced.get(variable, 0)), abs(factor)
            if ratio[0] * least[1] < least[0] * ratio[1]:
                best, least = variable, ratio
        return best

    def _pivot(self, leaving: int, entering: int) -> None:
        old = self._rows.pop(leaving)
        for variable in old.terms:
            self._column[variable].discard(leaving)
        factor = old.terms.pop(entering)
        sign = 1 if factor > 0 else -1
        solved = _TableauRow({k: -sign * a for k, a in old.terms.items()}, abs(factor))
        solved.terms[leaving] = sign * old.divisor
        for basic in self._column.pop(entering):
            self._substitute(basic, entering, solved)
        self._rows[entering] = solved
        for variable in solved.terms:
            self._column[variable].add(entering)

    def _substitute(self, basic: int, variable: int, solved: _TableauRow) -> None:
        """In one row, replace a variable by the row that was solved for it."""
        row = self._rows[basic]
        weight = row.terms.pop(variable)
        common = math.gcd(weight, solved.divisor)
        weight, stretch = weight // common, solved.divisor // common
        touched = len(solved.terms) + (2 * len(row.terms) if stretch > 1 else 0)
        self._effort.spend(touched * (1 + (row.divisor.bit_length() / 200) ** 1.5))
        terms = {k: a * stretch for k, a in row.terms.items()} if stretch > 1 else row.terms
        for k, a in solved.terms.items():
            terms[k] = terms.get(k, 0) + weight * a
            if terms[k]:
                self._column[k].add(basic)
            else:
                del terms[k]
                self._column[k].discard(basic)
        row.terms, row.divisor = terms, row.divisor * stretch
        if stretch > 1 and (common := math.gcd(row.divisor, *terms.values())) > 1:
            row.terms, row.divisor = (
                {k: a // common for k, a in terms.items()},
                row.divisor // common,
            )


def _range(lower: float, upper: float) -> Range:
    return _bound(lower), _bound(upper)


def _bound(number: float) -> Exact | None:
    if math.isinf(number):
        return None
    return int(number) if number.is_integer() else rational(number)


def _miss(value: Exact, lower: Exact | None, upper: Exact | None) -> Exact:
    """What must be added to a value to bring it within its bounds."""
    if lower is not None and value < lower:
        return lower - value
    return upper - value if upper is not None and value > upper else 0
