"""Rid a model of its continuous variables: as slacks, by their equalities, or on a grid."""

from __future__ import annotations

import math
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
from scipy import sparse

from quboard.core.decoding import Decoding, Slacks
from quboard.core.exact import common_step, rational
from quboard.core.model import Array, Model, Objective, Variables
from quboard.core.variables import group_name
from quboard.errors import InputError, printable, some_names
from quboard.transforms.bounds import tightened
from quboard.transforms.choices import chosen, names_and_groups
from quboard.transforms.convex import factors
from quboard.transforms.substitution import Substitution, substituted
from quboard.transforms.whole_rows import WholeRows, whole_rows

Bound = Fraction | float
"""A fraction, or an infinite float."""
Sum = dict[int, Fraction]
"""The coefficients of integer variables, and a constant under the key _CONSTANT."""

_CONSTANT = -1
_LONGEST_SUM = 100
"""A longer sum is not copied into other rows, since chains of them would grow quadratically."""


@dataclass(frozen=True, eq=False)
class AllIntegers:
    """A model over integers alone, with variables and rows in their old places.

    A continuous variable's place holds its number of steps, or else a variable fixed at 0.
    """

    variables: Variables
    rows: WholeRows
    objective: Objective
    decoding: Decoding
    notes: tuple[str, ...] = ()


@dataclass
class _MixedRow:
    terms: Sum
    lower: Bound
    upper: Bound


def all_integers(model: Model, steps: Mapping[str, float], spare_terms: int = 0) -> AllIntegers:
    """The model without continuous variables. Only those on the grid of ``steps`` lose values.

    Long sums are copied into other rows too, until they have added ``spare_terms`` terms.
    """
    size = len(model.variables)
    if model.variables.integer.all():
        same = Decoding(
            np.zeros(size), sparse.eye_array(size, format="csr"), source=np.arange(size)
        )
        return AllIntegers(model.variables, whole_rows(model), model.objective, same)
    elimination = _ContinuousElimination(model, spare_terms)
    elimination.fix_constants()
    slacks = elimination.absorb_slacks()
    elimination.follow_equalities()
    notes = elimination.put_on_grids(steps)
    elimination.follow_equalities()
    elimination.require_done()
    return AllIntegers(
        variables=replace(
            model.variables,
            lower=elimination.lower,
            upper=elimination.upper,
            integer=np.ones(size, bool),
        ),
        rows=elimination.whole_rows(),
        objective=substituted(model.objective, elimination.substitution()),
        decoding=replace(elimination.decoding(), slacks=slacks),
        notes=notes,
    )


def needing_grids(model: Model) -> tuple[Array, Array]:
    """Which variables are continuous, and neither constant, nor slacks, nor set by equalities.

    Also flags a part of them that is enough, since equalities then set the rest. Those in most
    inequalities are taken first, so that production is on a grid and the stock follows.
    """
    elimination = _ContinuousElimination(model)
    elimination.fix_constants()
    elimination.absorb_slacks()
    rows, waiting = elimination.rows, elimination.waiting

    def inequalities(variable: int) -> int:
        return sum(rows[k].lower != rows[k].upper for k in elimination.rows_of[variable])

    def left_by(given: Iterable[int]) -> Array:
        left = waiting - elimination.defining_rows(given).keys()
        return np.isin(np.arange(len(model.variables)), list(left))

    return left_by([]), left_by(sorted(sorted(waiting), key=inequalities, reverse=True))


class _ContinuousElimination:
    """Writes one continuous variable after another as a sum over integers."""

    def __init__(self, model: Model, spare_terms: int = 0) -> None:
        self.model, self.spare_terms = model, spare_terms
        continuous = ~model.variables.integer
        self.lower = np.where(continuous, 0, model.variables.lower)
        self.upper = np.where(continuous, 0, model.variables.upper)
        self.waiting = set(np.flatnonzero(continuous).tolist())
        self.sums: dict[int, Sum] = {}
        self.rows: dict[int, _MixedRow] = {}
        self.rows_of: dict[int, list[int]] = defaultdict(list)
        # Where a variable can move, it takes up the rounding of the fixed ones.
        rounding = model.fixed_rounding() * (abs(model.matrix) @ model.variables.continuous == 0)
        for row in np.unique(model.matrix[:, continuous].tocoo().row).tolist():
            variables, coefficients = model.row(row)
            pairs = zip(variables.tolist(), coefficients.tolist(), strict=True)
            terms = {variable: rational(value) for variable, value in pairs if value}
            lower, upper = _exact(model.lower[row]), _exact(model.upper[row])
            margin = rational(rounding[row])
            self.rows[row] = _MixedRow(terms, lower - margin, upper + margin)
            for variable in self.waiting.intersection(terms):
                self.rows_of[variable].append(row)

    def fix_constants(self) -> None:
        """Settle the variables that their bounds, given or derived, leave one value."""
        given, derived = self.model.variables, tightened(self.model).variables
        for variable in sorted(self.waiting):
            if given.lower[variable] > given.upper[variable]:
                self._settle(variable, {})
                self.lower[variable] = 1
            elif derived.lower[variable] == derived.upper[variable]:
                self._settle(variable, {_CONSTANT: rational(derived.lower[variable])})

    def absorb_slacks(self) -> tuple[Slacks, ...]:
        """Widen a row by the range of each variable that is in no other and has no cost."""
        objective = self.model.objective
        is_needed = (objective.linear != 0) | factors(objective) | self.model.in_others()
        layers: dict[int, list[tuple[int, int]]] = defaultdict(list)
        slacks_in: Counter[int] = Counter()
        unused = []
        for variable in sorted(self.waiting):
            if is_needed[variable] or len(self.rows_of[variable]) > 1:
                continue
            lower, upper = self._bounds(variable)
            self._settle(variable, {_CONSTANT: Fraction(min(max(0, lower), upper))})
            if not self.rows_of[variable]:
                unused.append(variable)
            for index in self.rows_of[variable]:
                row = self.rows[index]
                coefficient = row.terms.pop(variable)
                least, most = sorted([coefficient * lower, coefficient * upper])
                row.lower, row.upper = row.lower - most, row.upper - least
                layers[slacks_in[index]].append((variable, index))
                slacks_in[index] += 1
        slacks = tuple(self._slacks(*np.array(layer).T) for layer in layers.values())
        return (*slacks, self._unused(np.array(unused))) if unused else slacks

    def _unused(self, variables: Array) -> Slacks:
        """Variables that are in no row at all, as the slacks of empty rows."""
        given, zeros = self.model.variables, np.zeros(len(variables))
        return Slacks(
            variables=variables,
            lower=given.lower[variables],
            upper=given.upper[variables],
            coefficients=np.ones(len(variables)),
            rows=sparse.csr_array((len(variables), len(given))),
            row_lower=zeros,
            row_upper=zeros,
        )

    def _slacks(self, variables: Array, rows: Array) -> Slacks:
        model = self.model
        return Slacks(
            variables=variables,
            lower=model.variables.lower[variables],
            upper=model.variables.upper[variables],
            coefficients=np.asarray(model.matrix[rows, variables]).ravel(),
            rows=model.matrix[rows],
            row_lower=model.lower[rows],
            row_upper=model.upper[rows],
        )

    def follow_equalities(self) -> None:
        """Solve each equality that has one continuous variable left for that variable."""
        for variable, index in self.defining_rows().items():
            self._solve(self.rows[index], variable)

    def defining_rows(self, given: Iterable[int] = ()) -> dict[int, int]:
        """The equality that sets each variable, in the order in which they can be solved.

        Whenever no equality has just one unknown, the next of the ``given`` counts as known.
        """
        unknowns = {
            index: self.waiting.intersection(row.terms)
            for index, row in self.rows.items()
            if row.lower == row.upper
        }
        ready = deque(index for index, variables in unknowns.items() if len(variables) == 1)
        defining: dict[int, int] = {}
        choices = deque(given)
        while ready or choices:
            if not ready:
                variable = choices.popleft()
            elif unknowns[index := ready.popleft()]:
                (variable,) = unknowns[index]
                defining[variable] = index
            else:
                continue
            for other in self.rows_of[variable]:
                if variable in unknowns.get(other, ()):
                    unknowns[other].remove(variable)
                    if len(unknowns[other]) == 1:
                        ready.append(other)
        return defining

    def _solve(self, row: _MixedRow, variable: int) -> None:
        own = row.terms[variable]
        value = self._expanded({k: -c / own for k, c in row.terms.items() if k != variable})
        value[_CONSTANT] = value.get(_CONSTANT, Fraction()) + Fraction(row.lower) / own
        copied = len(value) * (len(self.rows_of[variable]) - 1) if len(value) > _LONGEST_SUM else 0
        if copied > self.spare_terms:
            origin = value.pop(_CONSTANT)
            step = common_step(value.values())
            self._count_steps(variable, origin % step, step)
            return
        self.spare_terms -= copied
        self._settle(variable, value)
        # The equality now holds by itself, and its place goes to the variable's bounds.
        row.terms = {variable: Fraction(1)}
        row.lower, row.upper = self._bounds(variable)

    def put_on_grids(self, steps: Mapping[str, float]) -> tuple[str, ...]:
        """Allow only whole multiples of its step to each remaining variable that has one."""
        named = names_and_groups([self.model.variables.family])
        step_of = chosen(steps, named, 0.0)
        gridded = [variable for variable in sorted(self.waiting) if step_of[variable]]
        for variable in gridded:
            self._count_steps(variable, Fraction(), rational(step_of[variable]))
            if self.lower[variable] > self.upper[variable]:
                raise InputError(
                    f"No multiple of {step_of[variable]:g} lies within the bounds of "
                    f"{printable(named[variable][0])}. Give a finer --step."
                )
        if not gridded:
            return ()
        return (
            f"A grid limits the values of {some_names([named[k][0] for k in gridded])}, "
            "so a result proves nothing about the model.",
        )

    def require_done(self) -> None:
        """Ask for a step if any continuous variable is left."""
        if not self.waiting:
            return
        names = self.model.variables.names()
        left = [names[variable] for variable in sorted(self.waiting)]
        groups = {group_name(name) for name in left}
        key = groups.pop() if len(groups) == 1 else "all"
        if len(left) == 1:
            key = left[0]
        raise InputError(
            f"{some_names(left)} {'is' if len(left) == 1 else 'are'} continuous, and a sampler "
            f"needs a grid of values. Give --step NAME=VALUE, such as --step {printable(key)}=0.5."
        )

    def _count_steps(self, variable: int, origin: Fraction, step: Fraction) -> None:
        self._settle(variable, {_CONSTANT: origin, variable: step})
        lower, upper = ((bound - origin) / step for bound in self._bounds(variable))
        self.lower[variable], self.upper[variable] = -_floor(-lower), _floor(upper)

    def _settle(self, variable: int, value: Sum) -> None:
        self.sums[variable] = value
        self.waiting.remove(variable)

    def _bounds(self, variable: int) -> tuple[Bound, Bound]:
        variables = self.model.variables
        return _exact(variables.lower[variable]), _exact(variables.upper[variable])

    def _expanded(self, terms: Sum) -> Sum:
        total: Sum = defaultdict(Fraction)
        for variable, coefficient in terms.items():
            if variable in self.sums:
                for inner, factor in self.sums[variable].items():
                    total[inner] += coefficient * factor
            else:
                total[variable] += coefficient
        return {variable: value for variable, value in total.items() if value}

    def whole_rows(self) -> WholeRows:
        """Every row of the model, over the integers."""
        plain, height = whole_rows(self.model), len(self.model.lower)
        lower, upper = np.full(height, -math.inf, object), np.full(height, math.inf, object)
        lower[plain.source], upper[plain.source] = plain.lower, plain.upper
        rows: list[int] = []
        variables: list[int] = []
        coefficients: list[int] = []
        for index, row in self.rows.items():
            terms = self._expanded(row.terms)
            constant = terms.pop(_CONSTANT, Fraction())
            step = common_step(terms.values())
            if row.lower > -math.inf:
                lower[index] = math.ceil((row.lower - constant) / step)
            if row.upper < math.inf:
                upper[index] = math.floor((row.upper - constant) / step)
            rows += [index] * len(terms)
            variables += sorted(terms)
            coefficients += [int(terms[variable] / step) for variable in sorted(terms)]
        row_of = np.append(np.repeat(plain.source, np.diff(plain.start)), np.array(rows, int))
        order = np.argsort(row_of, kind="stable")
        return WholeRows(
            source=np.arange(height),
            start=np.searchsorted(row_of[order], np.arange(height + 1)),
            variables=np.append(plain.variables, np.array(variables, int))[order],
            coefficients=np.append(plain.coefficients, np.array(coefficients, object))[order],
            lower=lower,
            upper=upper,
        )

    def _all_sums(self) -> list[Sum]:
        one = Fraction(1)
        return [self.sums.get(variable, {variable: one}) for variable in range(len(self.lower))]

    def substitution(self) -> Substitution:
        """Every variable as its sum, over one common divisor."""
        sums = self._all_sums()
        divisor = math.lcm(*{c.denominator for terms in sums for c in terms.values()})
        base, start, columns, coefficients = _scaled(sums, [divisor] * len(sums))
        return Substitution(base, start, columns, coefficients, len(sums), divisor)

    def decoding(self) -> Decoding:
        """Every variable as its sum, in floats that are whole where they can be."""
        sums = self._all_sums()
        divisors = [math.lcm(*(c.denominator for c in terms.values())) for terms in sums]
        base, start, columns, coefficients = _scaled(sums, divisors)
        # Beyond this, whole numbers are no more exact than fractions and may overflow.
        shrink = np.array([divisor if divisor > 10**30 else 1 for divisor in divisors], object)
        entries = (coefficients / np.repeat(shrink, np.diff(start))).astype(float)
        return Decoding(
            base=(base / shrink).astype(float),
            matrix=sparse.csr_array((entries, columns, start), (len(sums), len(sums))),
            divisor=(np.array(divisors, object) / shrink).astype(float),
            source=np.arange(len(sums)),
        )


def _scaled(sums: list[Sum], multiples: list[int]) -> tuple[Array, Array, Array, Array]:
    """The sums' constants, and their terms laid out as a CSR matrix, each times its multiple."""
    base, start, columns, coefficients = [], [0], [], []
    for terms, multiple in zip(sums, multiples, strict=True):
        base.append(int(terms.get(_CONSTANT, 0) * multiple))
        for variable in sorted(terms.keys() - {_CONSTANT}):
            columns.append(variable)
            coefficients.append(int(terms[variable] * multiple))
        start.append(len(columns))
    return (
        np.array(base, object),
        np.array(start),
        np.array(columns, int),
        np.array(coefficients, object),
    )


def _exact(bound: float) -> Bound:
    return rational(bound) if math.isfinite(bound) else float(bound)


def _floor(bound: Bound) -> float:
    return math.floor(bound) if math.isfinite(bound) else float(bound)
