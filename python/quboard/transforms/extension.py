"""Grow a model by variables and rows that come after its own."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from quboard.core.model import Array, Family, Model, Objective, Variables

Entries = tuple[Array, Array, Array | float]
"""Entries of a matrix: their rows, their variables, and their coefficients or the one for all."""


class Extension:
    """A model under construction. Its points begin with a point of the model that it extends."""

    def __init__(self, model: Model) -> None:
        variables = model.variables
        self.lower, self.upper, self.integer = variables.lower, variables.upper, variables.integer
        self.others, self._groups = list(model.others), list(model.groups)
        self._blocks = [model.matrix]
        self._row_lower, self._row_upper = [model.lower], [model.upper]

    @property
    def size(self) -> int:
        return len(self.lower)

    def add_variables(self, lower: Array, upper: Array, integer: Array | bool = True) -> Array:
        """Add variables with these bounds, and return their positions."""
        positions = self.size + np.arange(len(lower))
        self.lower = np.concatenate([self.lower, lower])
        self.upper = np.concatenate([self.upper, upper])
        self.integer = np.concatenate([self.integer, np.broadcast_to(integer, len(lower))])
        return positions

    def add_rows(
        self, name: str | Family, terms: Sequence[Entries], lower: Array, upper: Array
    ) -> None:
        """Add a group of rows, which are counted from zero in ``terms``."""
        if not len(lower):
            return
        rows = np.concatenate([row for row, _, _ in terms]).astype(np.int32)
        variables = np.concatenate([variable for _, variable, _ in terms]).astype(np.int32)
        values = np.concatenate([np.broadcast_to(value, len(row)) for row, _, value in terms])
        shape = len(lower), self.size
        self._blocks.append(sparse.csr_array((values.astype(float), (rows, variables)), shape))
        self._groups.append(name if isinstance(name, Family) else Family(name, (len(lower),)))
        self._row_lower.append(lower.astype(float))
        self._row_upper.append(upper.astype(float))

    def padded(self, costs: Array) -> Array:
        """Costs of the first variables, followed by zeros for the others."""
        return np.concatenate([costs, np.zeros(self.size - len(costs), costs.dtype)])

    def model(self, objective: Objective) -> Model:
        """The model as it now stands, with an objective over all or the first of its variables."""
        blocks = [
            sparse.csr_array((block.data, block.indices, block.indptr), (block.shape[0], self.size))
            for block in self._blocks
        ]
        matrix = sparse.vstack(blocks, format="csr")
        matrix.eliminate_zeros()
        derived = objective.derived
        if derived is not None:
            derived = replace(derived, linear=self.padded(derived.linear))
        return Model(
            Variables(Family("x", (self.size,)), self.lower, self.upper, self.integer),
            tuple(self._groups),
            matrix,
            np.concatenate(self._row_lower),
            np.concatenate(self._row_upper),
            replace(objective, linear=self.padded(objective.linear), derived=derived),
            tuple(self.others),
        )
