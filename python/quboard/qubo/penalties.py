"""A Model with its rows turned into penalties: the one mechanism behind every formulation.

With a the activity of a row in integers, its penalty is its price times

- ``(a - low)²`` for an equality;
- ``t (t - 1) / 2`` with ``t = a - low - slack`` for a range. This is zero at two neighbouring
  values, so a range of two values needs no slack bit, and a wider one needs one bit fewer than a
  squared penalty would. With the best slack, a miss by k costs ``k (k + 1) / 2``.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from quboard.model import FREE, Array, Model


@dataclass(frozen=True, eq=False)
class Penalties:
    """The rows of an integer Model that can be broken, over the variables that are not fixed."""

    model: Model
    free: Array
    """The model's variables that remain."""
    source: Array
    """For each row here, its row in the model."""
    rows: sparse.csr_array
    low: Array
    high: Array

    @classmethod
    def of(cls, model: Model) -> Penalties:
        free = np.flatnonzero(model.fixed == FREE)
        rows = model.matrix if len(free) == len(model.fixed) else model.matrix[:, free]
        given = model.matrix @ (model.fixed == 1).astype(float)
        least, most = activity_range(rows)
        lower, upper = model.lower - given, model.upper - given
        source = np.flatnonzero((lower > least) | (upper < most))
        # A row that no point can keep stays as an equality on its nearer bound.
        low = np.minimum(np.maximum(lower, least), upper)
        high = np.maximum(np.minimum(upper, most), low)
        kept = rows if len(source) == len(low) else rows[source]
        return cls(model, free, source, kept, low[source], high[source])

    def misses(self, states: Array) -> Array:
        """For a stack of states, by how much each misses each row."""
        activity = (self.rows @ states[:, : len(self.free)].T).T
        return np.maximum(0, np.maximum(self.low - activity, activity - self.high))

    def cost(self, misses: Array) -> Array:
        """What those misses cost at a price of 1, with the best slack."""
        return np.where(self.low == self.high, misses**2, misses * (misses + 1) / 2)

    @cached_property
    def slack(self) -> sparse.csr_array:
        """Each row's slack bits: steps of 2, 4, 8, ... and a last one that ends on the range."""
        row: list[int] = []
        steps: list[int] = []
        for r in np.flatnonzero(self.high - self.low > 1).tolist():
            span = int(self.high[r] - self.low[r])
            doubling = [2**k for k in range(1, span.bit_length() - 1)]
            steps += [*doubling, span - 1 - sum(doubling)]
            row += [r] * (len(doubling) + 1)
        places = np.array(row, int), np.arange(len(row))
        return sparse.csr_array((np.array(steps, float), places), (len(self.low), len(row)))

    @property
    def size(self) -> int:
        """The QUBO's variables: the free ones, then the slack bits."""
        return len(self.free) + self.slack.shape[1]

    @cached_property
    def terms(self) -> sparse.csr_array:
        """The matrix for which ``t = terms @ state - low``."""
        return (
            sparse.hstack([self.rows, -self.slack], format="csr") if self.slack.nnz else self.rows
        )

    def with_slack(self, states: Array) -> Array:
        """States of the free variables, extended by the slack bits that cost least."""
        if not self.slack.nnz:
            return states
        bits = np.zeros((len(states), self.slack.shape[1]), np.int8)
        above = np.clip((self.rows @ states.T).T - self.low, 0, self.high - self.low)
        for r in np.flatnonzero(np.diff(self.slack.indptr)):
            first, last = self.slack.indptr[r], self.slack.indptr[r + 1] - 1
            bits[:, last] = top = above[:, r] >= 2 ** int(last - first + 1)
            rest = (above[:, r] - top * self.slack.data[last]).astype(np.int64)
            bits[:, first:last] = rest[:, None] >> np.arange(1, last - first + 1) & 1
        return np.hstack([states, bits])

    def points(self, states: Array) -> Array:
        """A stack of states as points of the model, with the fixed variables put back."""
        points = np.tile(self.model.fixed, (len(states), 1))
        points[:, self.free] = states[:, : len(self.free)]
        return points

    def names(self) -> list[str]:
        """The QUBO's variables by name."""
        variables = self.model.variables.names()
        names = [variables[k] for k in self.free]
        if self.slack.nnz:
            stem, rows = "slack", self.model.row_names()
            while any(name.startswith(stem + "[") for name in variables):
                stem += "_"
            for r, bits in enumerate(np.diff(self.slack.indptr)):
                names += [f"{stem}[{rows[self.source[r]]},{k + 1}]" for k in range(bits)]
        return names


def activity_range(rows: sparse.csr_array) -> tuple[Array, Array]:
    """The least and the most that each row can add up to."""
    net, reach = rows.sum(axis=1), abs(rows).sum(axis=1)
    return (net - reach) / 2, (net + reach) / 2
