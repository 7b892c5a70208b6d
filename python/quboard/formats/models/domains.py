"""What every export needs beside rows: each variable's domain, and the weights of ordered sets."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from quboard.core.exact import Array
from quboard.core.kinds import OrderedSets, SemiContinuous
from quboard.core.model import Model, Variables

NO_BOUND = 1e30
"""Stands for infinity in a semi-continuous range, which MPS and MathOptFormat give in numbers."""


@dataclass(frozen=True, eq=False)
class Domains:
    """Bounds as files state them: a variable that is ``semi`` may also be zero."""

    lower: Array
    upper: Array
    integer: Array
    semi: Array

    @classmethod
    def of(cls, model: Model) -> Domains:
        variables = model.variables
        lower, upper = variables.lower.copy(), variables.upper.copy()
        groups = [group for group in model.others if isinstance(group, SemiContinuous)]
        if not groups:
            return cls(lower, upper, variables.integer, np.zeros(len(variables), bool))
        for group in groups:
            np.maximum.at(lower, group.terms.factors, group.lower)
            np.minimum.at(upper, group.terms.factors, group.upper)
        rounded = Variables.of((), lower, upper, variables.integer)
        lower, upper = rounded.lower, rounded.upper
        may_be_zero = (variables.lower <= 0) & (variables.upper >= 0)
        only_zero = may_be_zero & (lower > upper)
        lower[only_zero] = upper[only_zero] = 0
        # An indicator's switch must be declared binary, so a binary is never semi.
        is_binary = may_be_zero & variables.binary
        lower[is_binary] = 0
        return cls(lower, upper, variables.integer, may_be_zero & ((lower > 0) | (upper < 0)))

    def with_fixed(self, value: float) -> Domains:
        """These, and one more for a continuous variable with this value."""
        bounds = (np.append(each, value) for each in (self.lower, self.upper))
        return Domains(*bounds, *(np.append(each, False) for each in (self.integer, self.semi)))

    def __iter__(self) -> Iterator[tuple[float, float, bool, bool]]:
        arrays = self.lower, self.upper, self.integer, self.semi
        return zip(*(array.tolist() for array in arrays), strict=True)


def set_weights(sets: OrderedSets) -> Array:
    """Each member's weight or, in a set whose weights do not rise throughout, its place."""
    weights, row = sets.terms.coefficients, sets.terms.rows
    unordered = row[1:][(np.diff(row) == 0) & (np.diff(weights) <= 0)]
    place = np.arange(len(row)) - sets.terms.start[row] + 1
    return np.where(np.isin(row, unordered), place, weights)
