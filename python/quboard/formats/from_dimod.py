"""The Model that a dimod quadratic model, constrained model or binary polynomial holds."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain
from typing import Any

import dimod
import numpy as np

from quboard.core.model import Array, Model
from quboard.formats.assembly import Assembly
from quboard.formats.polynomials import exact_number

_TOLERANCE = 1e-8
"""By how much dimod lets a sample miss any constraint."""
_DECIMALS = 5
_WIDEST = {vartype: dimod.vartype_info(vartype).max for vartype in (dimod.INTEGER, dimod.REAL)}


def model_of_dimod(given: Any) -> tuple[Model, Array]:
    """The model, in which a spin is an integer from -1 to 1, and which variables are spins."""
    if isinstance(given, dimod.BinaryPolynomial):
        return _model_of_polynomial(given)
    if isinstance(given, dimod.BinaryQuadraticModel):
        given = dimod.QuadraticModel.from_bqm(given)
    constrained = isinstance(given, dimod.ConstrainedQuadraticModel)
    goal = given.objective if constrained else given
    assembly = Assembly()
    position = {label: _declare(assembly, given, label) for label in given.variables}
    constraints = given.constraints if constrained else {}
    for label, row in constraints.items():
        left, bound, sense = row.lhs, float(row.rhs), row.sense.value
        linear = [(position[variable], bias) for variable, bias in left.iter_linear() if bias]
        products = [(bias, (position[u], position[v])) for u, v, bias in left.iter_quadratic()]
        others = chain([bound], (bias for _, bias in linear), (bias for bias, _ in products))
        assembly.add_constraint(
            str(label),
            linear,
            None if sense == "<=" else bound,
            None if sense == ">=" else bound,
            exact_number(f"Constraint {label}", _without_noise(float(left.offset), others)),
            products=products,
            price=(left.weight(), left.penalty() == "quadratic") if left.is_soft() else None,
        )
    model = assembly.model(
        [(position[variable], bias) for variable, bias in goal.iter_linear()],
        [(position[u], position[v], bias) for u, v, bias in goal.iter_quadratic()],
        constant=exact_number("The objective", goal.offset),
    )
    return model, np.array([given.vartype(label) is dimod.SPIN for label in position], bool)


def _without_noise(offset: float, others: Iterable[float]) -> float:
    """A constraint's offset, without the 3e-13 that fixing a variable at a solver's value leaves.

    It is meant as it stands if ``others``, the constraint's other numbers, have as many decimals.
    """
    short = round(offset, _DECIMALS)
    is_noisy = 0 < abs(offset - short) <= _TOLERANCE
    return short if is_noisy and all(round(x, _DECIMALS) == x for x in others) else offset


def _declare(assembly: Assembly, given: Any, label: Any) -> int:
    lower, upper = float(given.lower_bound(label)), float(given.upper_bound(label))
    vartype = given.vartype(label)
    # dimod has no infinite bound, and gives its type's widest in its place.
    if widest := _WIDEST.get(vartype):
        lower = -np.inf if lower <= -widest else lower
        upper = np.inf if upper >= widest else upper
    return assembly.add_variable(label, lower, upper, integer=vartype is not dimod.REAL)


def _model_of_polynomial(polynomial: Any) -> tuple[Model, Array]:
    # dimod keeps the variables in sets, whose order differs from one process to the next.
    labels = sorted(polynomial.variables, key=lambda label: (len(str(label)), str(label)))
    assembly, spin = Assembly(), polynomial.vartype is dimod.SPIN
    position = {
        label: assembly.add_variable(label, -1 if spin else 0, 1, integer=True) for label in labels
    }
    terms = {
        tuple(sorted([position[label] for label in term])): bias
        for term, bias in polynomial.items()
    }
    return assembly.model_of(terms), np.full(len(labels), spin)
