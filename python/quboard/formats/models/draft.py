"""A model as a file states it, and the exact sums that make a Model of it."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from quboard import limits
from quboard.core.exact import Array, are_whole, nearest_floats, whole_multiples
from quboard.core.model import Family, Model, Objective, Variables
from quboard.errors import InputError, shown
from quboard.limits import LARGEST
from quboard.runtime.events import Note, emit

if TYPE_CHECKING:
    from scipy import sparse

Entries = tuple[Array, Array, Array]
"""Each entry's row, column and coefficient."""


def require_size(name: str, count: int, what: str = "Nonzeros") -> None:
    """Refuse a file that has been seen to hold too many nonzeros, variables or constraints."""
    limits.within(f"{what} counted in {name}", count, limits.NONZEROS, "Give a smaller model.")


def unsupported(what: str) -> str:
    """The message for a part of a model that Quboard does not take."""
    return f"Quboard does not take {what}. State the model with linear constraints instead."


def binary_bounds(lower: Array, upper: Array) -> tuple[Array, Array]:
    """Bounds cut to 0 and 1. A value fixed at a solver's 1.000001 is kept, to be rounded."""
    is_kept = (lower == upper) & (np.abs(lower - 0.5) <= 0.5 + limits.INTEGRALITY)
    return np.where(is_kept, lower, np.maximum(lower, 0)), np.where(
        is_kept, upper, np.minimum(upper, 1)
    )


def exact_sums(places: Array, numbers: Array, size: int) -> Array:
    """For each of ``size`` places, the float nearest to the true sum of its numbers."""
    sums = np.bincount(places, numbers, size).astype(float)
    terms = np.bincount(places[numbers != 0], minlength=size)
    shared = ((terms > 1) & np.isfinite(sums))[places]
    if are_whole(numbers[shared]) and are_whole(np.bincount(places, np.abs(numbers) * 1.0)):
        return sums
    multiples, step = whole_multiples(numbers[shared])
    distinct, position = np.unique(places[shared], return_inverse=True)
    totals = np.zeros(len(distinct), object)
    np.add.at(totals, position, multiples)
    sums[distinct] = nearest_floats(totals, step)
    return sums


def exact_add(first: Array, second: Array) -> Array:
    """The floats nearest to the true ``first + second``."""
    places = np.tile(np.arange(len(first)), 2)
    return exact_sums(places, np.concatenate([first, second]), len(first))


def exact_total(numbers: Array) -> Fraction:
    """The true sum of the numbers."""
    multiples, step = whole_multiples(numbers)
    return step * int(multiples.sum())


def sparse_matrix(entries: Entries, shape: tuple[int, int]) -> sparse.csr_array:
    """The matrix of these entries. Those that repeat are added up exactly."""
    from scipy import sparse

    rows, columns, coefficients = entries
    places = rows.astype(np.int32, copy=False), columns.astype(np.int32, copy=False)
    matrix = sparse.csr_array((coefficients, places), shape)
    if matrix.nnz < len(coefficients):
        keys, position = np.unique(rows.astype(np.int64) * shape[1] + columns, return_inverse=True)
        sums = exact_sums(position, coefficients, len(keys))
        return sparse_matrix((keys // shape[1], keys % shape[1], sums), shape)
    matrix.eliminate_zeros()
    return matrix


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


@dataclass(frozen=True, eq=False)
class Draft:
    """A model as its file states it, helper columns and all."""

    names: list[str]
    lower: Array
    upper: Array
    integer: Array
    row_names: list[str]
    row_lower: Array
    row_upper: Array
    matrix: sparse.csr_array
    costs: Array
    products: Entries
    constant: Fraction
    maximise: bool

    def without_rows(self, rows: Array) -> Draft:
        if not len(rows):
            return self
        kept = np.delete(np.arange(len(self.row_names)), rows)
        return replace(
            self,
            row_names=[self.row_names[row] for row in kept.tolist()],
            row_lower=self.row_lower[kept],
            row_upper=self.row_upper[kept],
            matrix=self.matrix[kept],
        )

    def without_columns(self, columns: Array) -> Draft:
        """The draft without these variables, none of which is in a product."""
        if not len(columns):
            return self
        kept = np.delete(np.arange(len(self.names)), columns)
        first, second, coefficients = self.products
        return replace(
            self,
            names=[self.names[column] for column in kept.tolist()],
            lower=self.lower[kept],
            upper=self.upper[kept],
            integer=self.integer[kept],
            matrix=self.matrix[:, kept],
            costs=self.costs[kept],
            products=(np.searchsorted(kept, first), np.searchsorted(kept, second), coefficients),
        )

    def model(self, name: str) -> Model:
        """The Model, once it is checked. ``name`` is the file's, for messages."""
        if len(set(self.names)) < len(self.names):
            twice = Counter(self.names).most_common(1)[0][0]
            raise InputError(f"{name} has two variables called {shown(twice)}. Rename one.")
        row_names = distinct_rows(self.row_names, name)
        _require_bounds(name, "variable", self.names, self.lower, self.upper)
        _require_bounds(name, "constraint", row_names, self.row_lower, self.row_upper)
        objective = Objective.of(
            self.costs, self.products, constant=self.constant, maximise=self.maximise
        )
        for numbers in (self.matrix.data, objective.linear, objective.products):
            if (np.abs(numbers) >= LARGEST).any():
                raise InputError(
                    f"{name} has repeated terms that add up to {LARGEST:g} or more. "
                    "Scale the model down."
                )
        model = Model(
            variables=Variables.of(self.names, self.lower, self.upper, self.integer),
            groups=(Family.named("all", row_names),),
            matrix=self.matrix,
            lower=self.row_lower,
            upper=self.row_upper,
            objective=objective,
        )
        require_size(name, model.nonzeros)
        return model


def _require_bounds(name: str, what: str, names: list[str], lower: Array, upper: Array) -> None:
    impossible = np.flatnonzero(~(lower < np.inf) | ~(upper > -np.inf))
    if len(impossible):
        raise InputError(
            f"{name}: the {what} {shown(names[impossible[0]])} is required to be infinite. "
            "Check the sign of its bound."
        )
