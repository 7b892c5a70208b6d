"""What a model's one-hot rows say about products of its binaries.

Multiplying the row ``sum(x) = 1`` by a binary y gives ``sum(x * y) = y``. Such rows bound a tour
or an assignment far more tightly than rows for each product alone, and often replace those.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from quboard import limits
from quboard.core.arrays import per_row
from quboard.core.model import Array, Model
from quboard.transforms.extension import Entries, Extension


@dataclass(frozen=True, eq=False)
class Implied:
    """For each product, which of its own rows follow from those that were added."""

    below_first: Array
    below_second: Array
    above_both: Array
    """Whether the product is forced to 1 where both of its binaries are 1."""


class OneHotRows:
    """A model's rows in which at most one binary is 1."""

    def __init__(self, model: Model) -> None:
        matrix, variables = model.matrix, model.variables
        self._binary = variables.integer & (variables.lower == 0) & (variables.upper == 1)
        lengths = np.diff(matrix.indptr).astype(np.int64)
        ones = (matrix.data == 1) & variables.binary[matrix.indices]
        chosen = per_row(np.logical_and, ones, matrix.indptr, empty=False)
        chosen &= (model.upper == 1) & (lengths > 1)
        if (lengths[chosen] ** 2).sum() > limits.NONZEROS:
            chosen[:] = False
        self._members = matrix[np.flatnonzero(chosen)]
        self._exactly_one = model.lower[chosen] == 1
        self._conflicts = (self._members.T @ self._members).tocsr()
        self._conflicts.data[:] = 1

    def exclude(self, first: Array, second: Array) -> Array:
        """Which pairs share a row, so that their product is zero."""
        excluded = np.zeros(len(first), bool)
        pairs = self._pairs_of_binaries(first, second)
        excluded[pairs] = _entries(self._conflicts, first[pairs], second[pairs]) > 0
        return excluded

    def add_products(
        self, extension: Extension, product: Array, first: Array, second: Array, pushed_down: Array
    ) -> Implied:
        """Add each row times each binary that has products with several of the row's members."""
        pairs = self._pairs_of_binaries(first, second)
        # An end is a product seen from one of its two binaries, the multiplier.
        end_product = np.concatenate([pairs, pairs])
        end_member = np.concatenate([first[pairs], second[pairs]])
        end_multiplier = np.concatenate([second[pairs], first[pairs]])
        end, group, row, multiplier = self._groups(end_member, end_multiplier)
        groups, sizes = np.arange(len(row)), np.bincount(group, minlength=len(row))

        # In a complete group, every member that can be 1 beside the multiplier has its product.
        excluded = _entries(self._members @ self._conflicts, row, multiplier)
        complete = self._exactly_one[row] & (sizes + excluded == np.diff(self._members.indptr)[row])
        terms: list[Entries] = [
            (group, product[end_product[end]], 1.0),
            (groups, multiplier, -1.0),
        ]
        extension.add_rows("one_hot", terms, np.where(complete, 0, -np.inf), np.zeros(len(row)))

        # Otherwise the products still add up to 1 if the multiplier and one of the members are 1.
        floored = ~complete & (np.bincount(group, pushed_down[end_product[end]], len(row)) > 0)
        position, entries = np.cumsum(floored) - 1, floored[group]
        terms = [
            (position[group[entries]], product[end_product[end[entries]]], 1.0),
            (position[group[entries]], end_member[end[entries]], -1.0),
            (position[floored], multiplier[floored], -1.0),
        ]
        count = np.count_nonzero(floored)
        extension.add_rows("one_hot", terms, np.full(count, -1.0), np.full(count, np.inf))

        below_multiplier = np.bincount(end, minlength=len(end_product)) > 0
        below_member = np.roll(below_multiplier, len(pairs))
        # A sum of 1 falls on the right product only if the others are held down by their members.
        forcing = (complete | floored) & (np.bincount(group, ~below_member[end], len(row)) == 0)
        implied = Implied(*np.zeros((3, len(product)), bool))
        implied.below_second[pairs], implied.below_first[pairs] = np.split(below_multiplier, 2)
        implied.above_both[end_product[end[forcing[group]]]] = True
        return implied

    def _pairs_of_binaries(self, first: Array, second: Array) -> Array:
        """The positions of the products of two of the model's own free binaries."""
        own = np.flatnonzero(np.maximum(first, second) < len(self._binary))
        return own[self._binary[first[own]] & self._binary[second[own]]]

    def _groups(self, member: Array, multiplier: Array) -> tuple[Array, Array, Array, Array]:
        """The ends that have their multiplier, and a row of their member, in common with another.

        Returns each such end with its group, and each group's row and multiplier.
        """
        rows_of = self._members.T.tocsr()
        if np.diff(rows_of.indptr)[member].sum() > limits.NONZEROS:
            member = member[:0]
        incidence, width = rows_of[member].tocoo(), len(self._binary)
        keys = incidence.col.astype(np.int64) * width + multiplier[incidence.row]
        _, position, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        shared = sizes[position] > 1
        keys, group = np.unique(keys[shared], return_inverse=True)
        return incidence.row[shared], group, keys // width, keys % width


def _entries(matrix: sparse.csr_array, rows: Array, columns: Array) -> Array:
    if not len(rows):
        return np.empty(0)
    matrix.sort_indices()
    return np.asarray(matrix[rows, columns])
