"""Add a model's polynomials and soft constraints to its bits, in degree two and linear rows."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain

import numpy as np

from quboard.core.exact import common_step, nearest_floats, rational
from quboard.core.kinds import HigherTerms, Polynomials, SoftConstraints
from quboard.core.kinds.terms import starts
from quboard.core.model import Array, Family, Model, Objective, Variables
from quboard.core.penalties import Penalties
from quboard.core.variables import unused_stem
from quboard.transforms.encode import Encoded
from quboard.transforms.extension import Extension
from quboard.transforms.over_bits.gates import GROUP, Gates
from quboard.transforms.over_bits.polynomials import (
    BitExpansion,
    Polynomial,
    add_to,
    in_whole_steps,
    plus,
    require_terms,
)
from quboard.transforms.over_bits.soft import price_of
from quboard.transforms.presolve import IntegerProgram, has_full_precision, with_whole_rows
from quboard.transforms.safety import safe_bounds
from quboard.transforms.whole_rows import WholeRows


@dataclass(frozen=True, eq=False)
class ProductBits:
    """What the weights of a program's product bits depend on."""

    rows: Array
    bounds: Array
    """The weights above which the objective gains nothing from a wrong bit."""
    in_rows: Array
    """Which of them a constraint depends on."""
    penalised: Objective
    """The objective with their penalties at those weights. Its least value over them is true."""

    def safe_bounds(self, bits: Encoded, penalties: Penalties) -> Array:
        """A bound for each penalised row.

        A product that only the objective has is safe at its own bound, whatever the other bits
        are. So the other rows are judged as if it had no row, and its penalty were a cost.
        """
        model, free = bits.model, self.rows[~self.in_rows]
        lower, upper = model.lower.copy(), model.upper.copy()
        lower[free], upper[free] = -np.inf, np.inf
        model = replace(model, lower=lower, upper=upper, objective=self.penalised)
        bounds, others = np.zeros(len(lower)), Penalties.of(model)
        if len(others.source):
            bounds[others.source] = safe_bounds(model, replace(bits, model=model), others)
        bounds[self.rows] += self.bounds * (1 + 1e-9)
        return bounds[penalties.source]


@dataclass(frozen=True)
class _PolynomialRow:
    name: str
    terms: Polynomial
    lower: float
    upper: float
    full_precision: bool = False


def reduced(
    model: Model, program: IntegerProgram, bits: Encoded
) -> tuple[IntegerProgram, ProductBits]:
    """The whole model as a program over bits, of which the auxiliary ones come last.

    Args:
        model: The model, whose other kinds are polynomials and soft constraints.
        program: Its linear constraints and quadratic objective, presolved.
        bits: That program, encoded.
    """
    expansion, names = BitExpansion(bits), _BitNames(bits.model.variables.names())
    costs, step = _total(list(_costs(model, expansion, names)))
    rows = list(_rows(model, expansion))
    wanted = [monomial for row in rows for monomial in row.terms if len(monomial) > 1]
    gates = Gates(costs, wanted, len(names.all))
    names.add_products(len(gates))

    size, half = len(names.all), step / 2
    extension, added = Extension(bits.model), size - len(bits.model.variables)
    extension.add_variables(np.zeros(added), np.ones(added))
    objective = plus(bits.model.objective, gates.doubled_costs(), half, size)
    whole = replace(
        extension.model(objective), variables=Variables.binaries(Family.named("x", names.all))
    )
    products = ProductBits(
        rows=len(whole.lower) + np.arange(len(gates)),
        bounds=nearest_floats(gates.doubled_bounds(), half),
        in_rows=gates.in_rows,
        penalised=plus(objective, gates.doubled_penalties(), half, size),
    )
    whole = whole.with_rows([gates.rows(names.all)])
    program = replace(program, model=whole, decoding=bits.decoding.with_more(added))
    family = Family.named("polynomial", [row.name for row in rows])
    roundable = np.array([row.full_precision for row in rows], bool)
    return with_whole_rows(program, family, _linear(rows, gates), roundable), products


class _BitNames:
    """The bits' names. An auxiliary bit's stem is one that no other bit has."""

    def __init__(self, names: list[str]) -> None:
        self.all, self._counts = names, Counter[str]()
        self._soft = unused_stem("soft", names)

    def add_soft(self, constraint: str, worths: list[int]) -> Polynomial:
        total: Polynomial = {}
        for worth in worths:
            self._counts[constraint] += 1
            total[(len(self.all),)] = worth
            self.all.append(f"{self._soft}[{constraint},{self._counts[constraint]}]")
        return total

    def add_products(self, count: int) -> None:
        stem = unused_stem(GROUP, self.all)
        self.all += [f"{stem}[{k + 1}]" for k in range(count)]


def _costs(
    model: Model, expansion: BitExpansion, names: _BitNames
) -> Iterator[tuple[Polynomial, Fraction]]:
    """What the priced kinds add to the objective to minimise, each part with its step."""
    count = 0
    for group in model.others:
        if isinstance(group, HigherTerms):
            for terms, step in expansion.rows(group.terms):
                whole, unit = in_whole_steps(terms)
                yield whole, model.objective.sign * step * unit
        elif isinstance(group, SoftConstraints):
            rows = zip(group.family.names(), expansion.rows(group.terms), strict=True)
            for row, (name, (terms, step)) in enumerate(rows):
                price = price_of(group, row, name, terms, step, names.add_soft)
                require_terms(count := count + len(price[0]))
                yield price


def _total(parts: Sequence[tuple[Polynomial, Fraction]]) -> tuple[Polynomial, Fraction]:
    step = common_step(abs(own) for _, own in parts)
    total: Polynomial = {}
    for terms, own in parts:
        add_to(total, terms, int(own / step))
    whole, unit = in_whole_steps(total)
    return whole, step * unit


def _rows(model: Model, expansion: BitExpansion) -> Iterator[_PolynomialRow]:
    """The polynomial constraints in whole numbers, without constants."""
    for group in model.others:
        if not isinstance(group, Polynomials):
            continue
        given = group.terms
        continuous = given.per_term(np.logical_or, ~model.variables.integer)
        roundable = has_full_precision(given.coefficients, continuous, given.start)
        rows = zip(group.family.names(), expansion.rows(given), strict=True)
        for k, (name, (terms, step)) in enumerate(rows):
            constant = terms.pop((), 0)
            terms, unit = in_whole_steps(terms)
            lower, upper = (
                inward((rational(limit) / step - constant) / unit) if np.isfinite(limit) else limit
                for limit, inward in ((group.lower[k], math.ceil), (group.upper[k], math.floor))
            )
            yield from _simplified(_PolynomialRow(name, terms, lower, upper, bool(roundable[k])))


def _simplified(row: _PolynomialRow) -> Iterator[_PolynomialRow]:
    """The row, or linear ones that say the same where it only forbids each of its products."""
    amounts = row.terms.values()
    least, most = sum(a for a in amounts if a < 0), sum(a for a in amounts if a > 0)
    if row.lower <= least and most <= row.upper:
        yield replace(row, terms={})
    elif (
        row.lower <= 0 <= row.upper
        and not (least and most)
        and not any(row.lower <= a <= row.upper for a in amounts)
    ):
        for monomial in row.terms:
            yield _PolynomialRow(
                row.name, {(bit,): 1 for bit in monomial}, -math.inf, len(monomial) - 1
            )
    else:
        yield row


def _linear(rows: Sequence[_PolynomialRow], gates: Gates) -> WholeRows:
    entries = list(
        chain.from_iterable(
            sorted((gates.bit(monomial), a) for monomial, a in row.terms.items()) for row in rows
        )
    )
    return WholeRows(
        source=np.arange(len(rows)),
        start=starts([len(row.terms) for row in rows]),
        variables=np.array([bit for bit, _ in entries], int),
        coefficients=np.array([a for _, a in entries], object),
        lower=np.array([row.lower for row in rows], object),
        upper=np.array([row.upper for row in rows], object),
    )
