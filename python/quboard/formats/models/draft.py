"""A model as a file states it, and the checks that make a Model of it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from quboard import limits
from quboard.core.exact import Array
from quboard.core.kinds import Constraints, OrderedSets, SemiContinuous, Terms, each_alone
from quboard.core.model import Family, Model, Objective, Variables
from quboard.errors import InputError, shown
from quboard.formats.models.rows import AnyRows
from quboard.formats.models.sums import Entries
from quboard.limits import LARGEST
from quboard.runtime.events import Note, emit


def require_model_size(name: str, count: int, what: str = "Nonzeros") -> None:
    """Refuse a file that has been seen to hold too many nonzeros, variables or constraints."""
    limits.within(f"{what} counted in {name}", count, limits.NONZEROS, "Give a smaller model.")


def unsupported(what: str) -> str:
    """The message for a part of a model that Quboard does not take."""
    return (
        f"Quboard does not take {what}. "
        "State the model with linear, quadratic, indicator or SOS constraints instead."
    )


def binary_bounds(lower: Array, upper: Array) -> tuple[Array, Array]:
    """Bounds cut to 0 and 1. A value fixed at a solver's 1.000001 is kept, to be rounded."""
    is_kept = (lower == upper) & (np.abs(lower - 0.5) <= 0.5 + limits.INTEGRALITY)
    least, most = np.maximum(lower, 0), np.minimum(upper, 1)
    return np.where(is_kept, lower, least), np.where(is_kept, upper, most)


def distinct_rows(names: list[str], name: str) -> list[str]:
    """Constraint names made distinct: ``R7`` where one is empty, ``cap#2`` where one repeats."""
    taken = set(names)
    if len(taken) == len(names) and "" not in taken:
        return names
    seen: Counter[str] = Counter()
    distinct = list(names)
    for row, given in enumerate(names):
        seen[given] += 1
        if given and seen[given] == 1:
            continue
        chosen = f"{given}#{seen[given]}" if given else f"R{row + 1}"
        while chosen in taken:
            chosen += "_"
        taken.add(chosen)
        distinct[row] = chosen
    if repeated := next((given for given, count in seen.items() if given and count > 1), None):
        first = shown(repeated)
        emit(Note(f"{name}: constraints that share a name are numbered: {first}, {first}#2."))
    return distinct


def ordered_sets(
    names: Sequence[str], order: Array, members: tuple[Array, Array, Array]
) -> OrderedSets:
    """Sets from each member's set, weight and column. One without a name is ``set1``, ``set2``."""
    family = Family.named("sets", [name or f"set{k}" for k, name in enumerate(names, 1)])
    return OrderedSets(family, Terms.gathered(len(names), [members]), order.astype(int)).in_order()


def semi_continuous(
    columns: Array, lower: Array, upper: Array
) -> tuple[SemiContinuous, Array, Array]:
    """Columns that are zero or within a range, and the bounds that take in both for each.

    A range that holds zero itself needs only those bounds.
    """
    is_empty, apart = lower > upper, np.flatnonzero((lower > 0) | (upper < 0))
    family = Family("semi", (len(apart),))
    group = SemiContinuous(family, each_alone(columns[apart]), lower[apart], upper[apart])
    least, most = np.minimum(lower, 0), np.maximum(upper, 0)
    return group, np.where(is_empty, 0, least), np.where(is_empty, 0, most)


@dataclass(frozen=True, eq=False)
class Draft:
    """A model as its file states it, helper columns and all.

    ``others`` holds what is no row: sets, semi-continuous variables, the objective's higher terms.
    """

    names: list[str]
    lower: Array
    upper: Array
    integer: Array
    rows: AnyRows
    costs: Array
    products: Entries
    constant: Fraction
    maximise: bool
    others: tuple[Constraints, ...] = ()

    def with_rows(self, **changes: Any) -> Draft:
        return replace(self, rows=replace(self.rows, **changes))

    def without_rows(self, rows: Array) -> Draft:
        if not len(rows):
            return self
        return replace(self, rows=self.rows.only(np.delete(np.arange(len(self.rows)), rows)))

    def only_linear(self) -> Array:
        """Which variables are in nothing but the costs and the rows' linear terms."""
        linear, rows = np.ones(len(self.names), bool), self.rows
        in_others = (group.terms.factors for group in self.others)
        switches = rows.switch[rows.is_indicator]
        for columns in (*self.products[:2], rows.products.factors, switches, *in_others):
            linear[columns] = False
        return linear

    def without_columns(self, columns: Array) -> Draft:
        """The draft without these variables, all of which are ``only_linear``."""
        if not len(columns):
            return self
        kept = np.delete(np.arange(len(self.names)), columns)
        position = np.zeros(len(self.names), np.int64)
        position[kept] = np.arange(len(kept))
        first, second, coefficients = self.products
        rows = self.rows
        return replace(
            self,
            names=[self.names[column] for column in kept.tolist()],
            lower=self.lower[kept],
            upper=self.upper[kept],
            integer=self.integer[kept],
            rows=replace(
                rows,
                matrix=rows.matrix[:, kept],
                products=replace(rows.products, factors=position[rows.products.factors]),
                switch=np.where(rows.is_indicator, position[rows.switch], rows.switch),
            ),
            costs=self.costs[kept],
            products=(position[first], position[second], coefficients),
            others=tuple(group.renumbered(position) for group in self.others),
        )

    def with_semi_continuous(self, columns: Array) -> Draft:
        """The draft in which these variables may also be zero, whatever their bounds."""
        columns = np.flatnonzero(np.bincount(columns))
        lower, upper = self.lower.copy(), self.upper.copy()
        group, lower[columns], upper[columns] = semi_continuous(
            columns, lower[columns], upper[columns]
        )
        return replace(self, lower=lower, upper=upper, others=(*self.others, group))

    def model(self, name: str) -> Model:
        """The Model, once it is checked. ``name`` is the file's, for messages."""
        if len(set(self.names)) < len(self.names):
            twice = Counter(self.names).most_common(1)[0][0]
            raise InputError(f"{name} has two variables called {shown(twice)}. Rename one.")
        rows, others = self._named(name)
        _require_bounds(name, "variable", self.names, self.lower, self.upper)
        _require_bounds(name, "constraint", rows.names, rows.lower, rows.upper)
        objective = Objective.of(
            self.costs, self.products, constant=self.constant, maximise=self.maximise
        )
        in_terms = (terms.coefficients for terms in (rows.products, *(g.terms for g in others)))
        for numbers in (rows.matrix.data, objective.linear, objective.products, *in_terms):
            if (np.abs(numbers) >= LARGEST).any():
                raise InputError(
                    f"{name} has repeated terms that add up to {LARGEST:g} or more. "
                    "Scale the model down."
                )
        variables = Variables.of(self.names, self.lower, self.upper, self.integer)
        _require_plain_indicators(name, rows, variables)
        linear, of_rows = rows.by_kind()
        model = Model(
            variables=variables,
            groups=(Family.named("all", linear.names),),
            matrix=linear.matrix,
            lower=linear.lower,
            upper=linear.upper,
            objective=objective,
            others=(*of_rows, *others),
        )
        require_model_size(name, model.nonzeros)
        return model

    def _named(self, name: str) -> tuple[AnyRows, list[Constraints]]:
        """The rows and the other groups that are not empty, each constraint with its own name."""
        names, others = self.rows.names, []
        for group in filter(len, self.others):
            if isinstance(group, OrderedSets):
                _require_ordered(name, group, self.names)
                names = names + group.family.names()
        names = distinct_rows(names, name)
        for group in filter(len, self.others):
            family = group.family
            if isinstance(group, OrderedSets):
                family = Family.named(family.name, names[len(self.rows) :])
            elif isinstance(group, SemiContinuous):
                own = [f"semi[{self.names[column]}]" for column in group.terms.factors.tolist()]
                family = Family.named(family.name, own)
            others.append(replace(group, family=family))
        return replace(self.rows, names=names[: len(self.rows)]), others


def _require_plain_indicators(name: str, rows: AnyRows, variables: Variables) -> None:
    indicators = np.flatnonzero(rows.is_indicator)
    for row in indicators[rows.has_products[indicators]][:1].tolist():
        raise InputError(
            f"{name}: Quboard does not take products in an indicator constraint, and "
            f"{shown(rows.names[row])} has some. Give their sum a variable of its own."
        )
    for row in indicators[~variables.binary[rows.switch[indicators]]][:1].tolist():
        raise InputError(
            f"{name}: the indicator constraint {shown(rows.names[row])} is switched by "
            f"{shown(variables.names()[rows.switch[row]])}, which is not binary. Declare it so."
        )


def _require_ordered(name: str, sets: OrderedSets, names: list[str]) -> None:
    """Refuse a set that has a member twice, or whose neighbours its weights do not settle."""
    terms, row = sets.terms, sets.terms.rows
    keys = np.sort(row * len(names) + terms.factors)
    for key in keys[1:][keys[1:] == keys[:-1]][:1].tolist():
        which, member = sets.family.names()[key // len(names)], names[key % len(names)]
        raise InputError(f"{name}: the set {shown(which)} has {shown(member)} twice. Keep one.")
    needs_order = (sets.order == 2) & (np.diff(terms.start) > 2)
    tied = row[1:][(np.diff(row) == 0) & (np.diff(terms.coefficients) == 0)]
    for index in tied[needs_order[tied]][:1].tolist():
        raise InputError(
            f"{name}: the SOS2 set {shown(sets.family.names()[index])} has equal weights, so its "
            "order is open. Give each member a weight of its own."
        )


def _require_bounds(name: str, what: str, names: list[str], lower: Array, upper: Array) -> None:
    impossible = np.flatnonzero(~(lower < np.inf) | ~(upper > -np.inf))
    if len(impossible):
        raise InputError(
            f"{name}: the {what} {shown(names[impossible[0]])} is required to be infinite. "
            "Check the sign of its bound."
        )
