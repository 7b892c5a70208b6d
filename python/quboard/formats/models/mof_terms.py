"""Gather the terms of MathOptFormat's functions as they come, and make arrays of them at once."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from quboard.errors import InputError, shown
from quboard.formats.models.mof_functions import Scalar, number
from quboard.formats.models.sums import Products


class Columns(dict[str, int]):
    """Each variable's position, by its name."""

    def __missing__(self, name: str) -> int:
        raise InputError(f"{shown(name)} is not among the variables. Add it there.")


class GatheredTerms:
    """The constants and terms of one row after another."""

    def __init__(self, columns: Columns) -> None:
        self.constants: list[float] = []
        self._columns = columns
        self._rows: defaultdict[int, list[int]] = defaultdict(list)
        self._coefficients: defaultdict[int, list[float]] = defaultdict(list)
        self._factors: defaultdict[int, list[int]] = defaultdict(list)
        """For each degree, the factors of one term after another."""

    def add(self, function: Scalar) -> None:
        row, column = len(self.constants), self._columns
        self.constants.append(function.constant)
        if terms := function.affine:
            self._rows[1] += [row] * len(terms)
            self._coefficients[1] += [number(term["coefficient"]) for term in terms]
            self._factors[1] += [column[term["variable"]] for term in terms]
        if function.quadratic:
            self._rows[2] += [row] * len(function.quadratic)
            coefficients, factors = self._coefficients[2], self._factors[2]
            for term in function.quadratic:
                first, second = column[term["variable_1"]], column[term["variable_2"]]
                # The function is half of x'Qx, and an entry off the diagonal is its mirror too.
                coefficients.append(number(term["coefficient"]) / (2 if first == second else 1))
                factors += first, second
        for coefficient, names in function.multiplied_out:
            degree = len(names)
            self._rows[degree].append(row)
            self._coefficients[degree].append(float(coefficient))
            self._factors[degree] += map(column.__getitem__, names)

    def of_degree(self, degree: int) -> Products:
        factors = np.array(self._factors[degree], np.int64).reshape(-1, degree)
        coefficients = np.array(self._coefficients[degree], float)
        return np.array(self._rows[degree], np.int64), coefficients, *factors.T

    def from_degree(self, least: int) -> list[Products]:
        return [self.of_degree(degree) for degree in sorted(self._rows) if degree >= least]
