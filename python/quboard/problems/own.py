"""A user's own 0/1 model."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from quboard.errors import InputError, TooLarge
from quboard.model import FREE, Array, Family, Model, Rows
from quboard.problems.base import MOST_VIOLATIONS, Problem
from quboard.problems.integers import common_step, in_integers, rational


@dataclass(frozen=True)
class Constraint:
    """One row as the user wrote it: ``lower <= sum(coefficient * variable) <= upper``."""

    name: str
    terms: Mapping[str, float]
    lower: float
    upper: float


class OwnModel(Problem):
    """A linear model over 0/1 variables, from a file, from Pyomo or from dimod.

    ``domains`` gives each variable's fixed value, or FREE. The constraints are kept as written,
    and answers are checked against them in exact fractions.
    """

    kind = "model"

    def __init__(
        self,
        name: str,
        domains: Mapping[str, int],
        constraints: Sequence[Constraint],
        costs: Mapping[str, float],
        constant: float = 0.0,
        maximise: bool = False,
    ) -> None:
        self.name, self.domains, self.constraints = name, dict(domains), tuple(constraints)
        self.costs, self.constant, self.maximise = dict(costs), constant, maximise
        self.n = len(self.domains)
        if not self.n:
            raise InputError(f"{name} has no variables. Give a model with 0/1 variables.")
        for row, uses in Counter(c.name for c in self.constraints).items():
            if uses > 1:
                raise InputError(f"{name} has {uses} rows named {row}. Give each its own name.")
        numbers = [(f"Row {c.name}", c.terms.values()) for c in self.constraints]
        for where, values in [("The objective", [*self.costs.values(), constant]), *numbers]:
            if not all(abs(value) < 1e15 for value in values):
                raise InputError(f"{where} has a number that is not below 1e15. Rescale it.")
        for c in self.constraints:
            if not (c.lower < math.inf and c.upper > -math.inf):
                raise InputError(f"Row {c.name} has a bound that is not a number. Correct it.")

    def __repr__(self) -> str:
        return f"model {self.name}"

    def describe(self) -> dict[str, Any]:
        sense = "max" if self.maximise else "min"
        rows = len(self.constraints)
        return {"kind": self.kind, "n": self.n, "name": self.name, "rows": rows, "sense": sense}

    @property
    def variables(self) -> int:
        return self.n

    @property
    def nonzeros(self) -> int:
        return sum(len(constraint.terms) for constraint in self.constraints)

    @property
    def optimises(self) -> bool:
        return any(self.costs.values())

    def _build(self) -> Model:
        position = {name: k for k, name in enumerate(self.domains)}
        written = self.constraints
        rows = Rows.of(
            Family.labelled("all", [c.name for c in written]),
            np.repeat(np.arange(len(written)), [len(c.terms) for c in written]),
            np.array([position[name] for c in written for name in c.terms]),
            self.n,
            (np.array([c.lower for c in written]), np.array([c.upper for c in written])),
            np.array([value for c in written for value in c.terms.values()]),
        )
        return Model.of(
            Family.labelled("x", list(self.domains)),
            [rows],
            np.array([self.costs.get(name, 0.0) for name in self.domains]),
            np.array(list(self.domains.values())),
            self.constant,
            self.maximise,
        )

    def solver_model(self) -> Model:
        # Solvers take differences below about 1e-6 for none. In whole numbers there are none
        # so small, so a near miss cannot pass for feasible, nor a near tie for best.
        model = self.model()
        if self.optimises:
            largest = np.abs(model.objective).max()
            step = max(float(common_step(model.objective)), largest / 1e9)
            model = replace(model, objective=model.objective / step, constant=0.0)
        try:
            return in_integers(model, most=10**12)
        except TooLarge:
            return model

    def decode(self, point: Array) -> dict[str, int]:
        return dict(zip(self.domains, point.tolist(), strict=True))

    def encode(self, solution: Mapping[str, int]) -> Array:
        return np.array([solution[name] for name in self.domains], np.int8)

    def objective(self, solution: Mapping[str, int]) -> float:
        return float(_value(self.costs, solution) + rational(self.constant))

    def violations(self, solution: Mapping[str, int]) -> list[str]:
        found = [
            f"{name} must be {'0 or 1' if domain == FREE else domain}"
            for name, domain in self.domains.items()
            if solution.get(name) not in ((0, 1) if domain == FREE else (domain,))
        ]
        for constraint in () if found else self.constraints:
            value = _value(constraint.terms, solution)
            if constraint.lower > -math.inf and value < rational(constraint.lower):
                found.append(
                    f"{constraint.name} is {float(value):.15g}, below {constraint.lower:.15g}"
                )
            if constraint.upper < math.inf and value > rational(constraint.upper):
                found.append(
                    f"{constraint.name} is {float(value):.15g}, above {constraint.upper:.15g}"
                )
        return found[:MOST_VIOLATIONS]


def _value(terms: Mapping[str, float], solution: Mapping[str, int]) -> Fraction:
    return sum((rational(c) for name, c in terms.items() if solution[name]), Fraction())


def domain(name: str, integer: bool, lower: float, upper: float) -> int:
    """A declared variable's fixed value, or FREE for a binary. Anything else is refused."""
    if lower == upper and lower in (0, 1):
        return int(lower)
    if not integer:
        raise InputError(f"Variable {name} is continuous. Quboard takes 0/1 variables only.")
    values = [value for value in (0, 1) if lower <= value <= upper]
    if lower <= -1 or upper >= 2 or not values:
        raise InputError(
            f"Variable {name} is an integer from {lower:g} to {upper:g}. "
            "Quboard takes 0/1 variables only."
        )
    return FREE if len(values) == 2 else values[0]
