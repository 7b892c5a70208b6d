"""Put a Model together from another library's variables and constraints, one at a time."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from quboard.core import kinds
from quboard.core.exact import rational
from quboard.core.kinds.terms import Term, Terms, starts
from quboard.core.model import Array, Family, Model, Objective, Rows, Variables
from quboard.errors import InputError
from quboard.formats.polynomials import Number, exact_number, out_of_range
from quboard.limits import INFINITE, LARGEST

_LINEAR = None, 1


class _KindGroup:
    """Constraints of one kind, with the values of their class's own fields."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self.fields: list[tuple[Any, ...]] = []
        self._ends: list[int] = [0]
        self._coefficients: list[Any] = []
        self._degrees: list[int] = []
        self._factors: list[int] = []

    def add(
        self,
        name: str,
        terms: Iterable[tuple[int, Any]],
        products: Iterable[Term],
        fields: tuple[Any, ...],
    ) -> None:
        for variable, coefficient in terms:
            self._factors.append(variable)
            self._coefficients.append(coefficient)
        self._degrees += [1] * (len(self._coefficients) - len(self._degrees))
        for coefficient, factors in products:
            self._factors += factors
            self._coefficients.append(coefficient)
            self._degrees.append(len(factors))
        self.names.append(name)
        self.fields.append(fields)
        self._ends.append(len(self._coefficients))

    def terms(self) -> Terms:
        coefficients, factors = np.array(self._coefficients, float), np.array(self._factors, int)
        terms = Terms(np.array(self._ends), coefficients, starts(self._degrees), factors)
        unusable = ~(np.abs(coefficients) < LARGEST)
        if unusable.any():
            raise out_of_range(f"Constraint {self.names[terms.rows[unusable][0]]}")
        return terms

    def finished(self, kind: Any) -> kinds.Constraints:
        family, terms = Family.named("all", self.names), self.terms()
        fields = [np.array(values) for values in zip(*self.fields, strict=True)]
        if kind is kinds.OrderedSets:
            return kinds.OrderedSets(family, terms, *fields).in_order()
        finished: kinds.Constraints = kind(family, terms.where(terms.coefficients != 0), *fields)
        return finished


class Assembly:
    """A Model in the making. Variables are known by the position that ``add_variable`` gives."""

    def __init__(self) -> None:
        self._labels: list[Hashable] = []
        self._domains: list[tuple[float, float, bool]] = []
        self._derived: list[int] = []
        self._groups: dict[tuple[Any, int], _KindGroup] = defaultdict(_KindGroup)
        """By their class, and by their degree up to 3."""

    def add_variable(
        self, label: Hashable, lower: float | None, upper: float | None, *, integer: bool
    ) -> int:
        """Add a variable. A bound of None is no bound."""
        self._labels.append(label)
        self._domains.append((*_bounds(f"Variable {label}", lower, upper, 0), integer))
        return len(self._labels) - 1

    def add_constraint(
        self,
        name: str,
        terms: Iterable[tuple[int, float]],
        lower: float | None,
        upper: float | None,
        constant: Number = 0,
        *,
        products: Sequence[Term] = (),
        switch: int | None = None,
        price: tuple[float, bool] | None = None,
    ) -> None:
        """Add ``lower <= constant + terms + products <= upper``, where no monomial is repeated.

        With a ``switch`` it holds only where that binary is 1. With a ``price`` it is soft: that
        is its weight, and whether the violation is squared.
        """
        limits, degree = _bounds(f"Constraint {name}", lower, upper, constant), 1
        if products := [term for term in products if term[0]]:
            degree = min(3, max(len(factors) for _, factors in products))
        if price is not None:
            exact_number(f"Constraint {name}", price[0])
            self._groups[kinds.SoftConstraints, degree].add(name, terms, products, limits + price)
        elif switch is not None:
            self._groups[kinds.Indicators, degree].add(name, terms, products, (*limits, switch, 1))
        else:
            key = (kinds.Polynomials, degree) if products else _LINEAR
            self._groups[key].add(name, terms, products, limits)

    def add_ordered_set(self, name: str, members: Sequence[tuple[int, float]], order: int) -> None:
        """Add an SOS constraint, whose members are each a variable and its weight."""
        if order not in (1, 2):
            raise InputError(f"{name} is an SOS of type {order}. Write it with binaries.")
        if len(dict(members)) < len(members):
            raise InputError(f"The SOS {name} has a variable twice. Give each once.")
        if order == 2 and len({weight for _, weight in members}) < len(members):
            raise InputError(
                f"The SOS2 {name} has two equal weights, so it is not clear which members are "
                "neighbours. Give each its own weight."
            )
        self._groups[kinds.OrderedSets, 1].add(name, members, (), (int(order),))

    def add_threshold(self, label: str, terms: Sequence[tuple[int, int]], least: int) -> int:
        """Add a ``derived`` binary, which says whether a sum of binaries is ``least`` or more."""
        switch = self.add_variable(label, 0, 1, integer=True)
        self._derived.append(switch)
        group = self._groups[kinds.Indicators, 1]
        group.add(f"{label}.true", terms, (), (float(least), math.inf, switch, 1))
        group.add(f"{label}.false", terms, (), (-math.inf, least - 1.0, switch, 0))
        return switch

    @property
    def derived(self) -> Array:
        """Which variables ``add_threshold`` has added."""
        return np.isin(np.arange(len(self._labels)), self._derived)

    def model(
        self,
        costs: Iterable[tuple[int, float]] = (),
        products: Iterable[tuple[int, int, float]] = (),
        higher: Sequence[Term] = (),
        *,
        constant: Number = 0,
        maximise: bool = False,
    ) -> Model:
        """The finished Model, with this objective. Its ``higher`` terms have 3 factors or more."""
        cost_of, pairs = dict(costs), np.array(list(products), float).reshape(-1, 3)
        linear, terms = np.zeros(len(self._labels)), Terms.of([higher])
        linear[list(cost_of)] = list(cost_of.values())
        if not (np.abs(np.concatenate([linear, pairs[:, 2], terms.coefficients])) < LARGEST).all():
            raise out_of_range("The objective")
        quadratic = pairs[:, 0], pairs[:, 1], pairs[:, 2]
        objective = Objective.of(linear, quadratic, constant=Fraction(constant), maximise=maximise)

        _require_distinct("constraints", [n for each in self._groups.values() for n in each.names])
        others = [group.finished(kind) for (kind, _), group in self._groups.items() if kind]
        if terms.coefficients.any():
            family = Family.named("objective", ["objective"])
            others.append(kinds.HigherTerms(family, terms.where(terms.coefficients != 0)))
        return Model.of(self._finished_variables(), [self._finished_rows()], objective, others)

    def model_of(self, polynomial: Mapping[tuple[int, ...], Any]) -> Model:
        """The finished Model, which minimises a sum of monomials."""
        terms = polynomial.items()
        return self.model(
            [(factors[0], a) for factors, a in terms if len(factors) == 1],
            [(factors[0], factors[1], a) for factors, a in terms if len(factors) == 2],
            [(a, factors) for factors, a in terms if len(factors) > 2],
            constant=exact_number("The objective", polynomial.get((), 0)),
        )

    def _finished_variables(self) -> Variables:
        names = [str(label) for label in self._labels]
        _require_distinct("variables", names)
        lower, upper, integer = np.array(self._domains, float).reshape(-1, 3).T
        labels = None if names == self._labels else self._labels
        return Variables.of(names, lower, upper, integer, labels)

    def _finished_rows(self) -> Rows:
        group = self._groups[_LINEAR]
        family, terms = Family.named("all", group.names), group.terms()
        lower, upper = np.array(group.fields, float).reshape(-1, 2).T
        width = len(self._labels)
        return Rows.of(family, terms.rows, terms.factors, width, (lower, upper), terms.coefficients)


def _bounds(
    where: str, lower: float | None, upper: float | None, constant: Number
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
    return float(lower), float(upper)


def _require_distinct(what: str, names: list[str]) -> None:
    if len(set(names)) < len(names):
        name, uses = Counter(names).most_common(1)[0]
        raise InputError(f"The model has {uses} {what} named {name}. Give each its own name.")
