"""Put a Model together from another library's variables and constraints, one at a time."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Iterable
from fractions import Fraction

import numpy as np

from quboard.core.exact import rational
from quboard.core.model import Family, Model, Objective, Rows, Variables
from quboard.errors import InputError
from quboard.limits import INFINITE, LARGEST


class Assembly:
    """A Model in the making. Variables are known by the position that ``add_variable`` gives."""

    def __init__(self) -> None:
        self._labels: list[Hashable] = []
        self._domains: list[tuple[float, float, bool]] = []
        self._row_names: list[str] = []
        self._row_bounds: list[tuple[float, float]] = []
        self._row_lengths: list[int] = []
        self._variables: list[int] = []
        self._coefficients: list[float] = []

    def add_variable(
        self, label: Hashable, lower: float | None, upper: float | None, *, integer: bool
    ) -> int:
        """Add a variable. A bound of None is no bound."""
        self._labels.append(label)
        self._domains.append((*_bounds(f"Variable {label}", lower, upper, Fraction()), integer))
        return len(self._labels) - 1

    def add_constraint(
        self,
        name: str,
        terms: Iterable[tuple[int, float]],
        lower: float | None,
        upper: float | None,
        constant: Fraction = Fraction(),
    ) -> None:
        """Add ``lower <= constant + terms <= upper``, where no variable has two terms."""
        before = len(self._variables)
        for variable, coefficient in terms:
            self._variables.append(variable)
            self._coefficients.append(coefficient)
        self._row_names.append(name)
        self._row_lengths.append(len(self._variables) - before)
        self._row_bounds.append(_bounds(f"Constraint {name}", lower, upper, constant))

    def model(
        self,
        costs: Iterable[tuple[int, float]] = (),
        products: Iterable[tuple[int, int, float]] = (),
        *,
        constant: Fraction = Fraction(),
        maximise: bool = False,
    ) -> Model:
        """The finished Model, with this objective."""
        cost_of, pairs = dict(costs), np.array(list(products), float).reshape(-1, 3)
        linear = np.zeros(len(self._labels))
        linear[list(cost_of)] = list(cost_of.values())
        if not (np.abs(np.concatenate([linear, pairs[:, 2]])) < LARGEST).all():
            raise _out_of_range("The objective")
        quadratic = pairs[:, 0], pairs[:, 1], pairs[:, 2]
        objective = Objective.of(linear, quadratic, constant=constant, maximise=maximise)
        return Model.of(self._finished_variables(), [self._finished_rows()], objective)

    def _finished_variables(self) -> Variables:
        names = [str(label) for label in self._labels]
        _require_distinct("variables", names)
        lower, upper, integer = np.array(self._domains, float).reshape(-1, 3).T
        labels = None if names == self._labels else self._labels
        return Variables.of(names, lower, upper, integer, labels)

    def _finished_rows(self) -> Rows:
        _require_distinct("constraints", self._row_names)
        row = np.repeat(np.arange(len(self._row_names)), self._row_lengths)
        coefficients = np.array(self._coefficients, float)
        unusable = ~(np.abs(coefficients) < LARGEST)
        if unusable.any():
            raise _out_of_range(f"Constraint {self._row_names[row[unusable][0]]}")
        lower, upper = np.array(self._row_bounds, float).reshape(-1, 2).T
        family, variables = Family.named("all", self._row_names), np.array(self._variables)
        return Rows.of(family, row, variables, len(self._labels), (lower, upper), coefficients)


def exact_constant(where: str, number: float) -> Fraction:
    """An expression's constant, refused unless it is an ordinary number."""
    if not abs(number) < LARGEST:
        raise _out_of_range(where)
    return rational(number)


def _out_of_range(where: str) -> InputError:
    return InputError(f"{where} has a number that is not below 1e15. Rescale it.")


def _bounds(
    where: str, lower: float | None, upper: float | None, constant: Fraction
) -> tuple[float, float]:
    """Bounds less a constant, exactly: in floats, 1000.3 - 1000.1 is below 0.2."""
    lower = -math.inf if lower is None or lower <= -INFINITE else lower
    upper = math.inf if upper is None or upper >= INFINITE else upper
    if not (lower < math.inf and upper > -math.inf):
        raise InputError(f"{where} has a bound that is not a number. Correct it.")
    if constant and math.isfinite(lower):
        lower = float(rational(lower) - constant)
    if constant and math.isfinite(upper):
        upper = float(rational(upper) - constant)
    return lower, upper


def _require_distinct(what: str, names: list[str]) -> None:
    if len(set(names)) < len(names):
        name, uses = Counter(names).most_common(1)[0]
        raise InputError(f"The model has {uses} {what} named {name}. Give each its own name.")
