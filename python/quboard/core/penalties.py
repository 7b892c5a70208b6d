"""Rows over bits as penalties: the one mechanism behind every formulation.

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

from quboard.core.model import Array, Model


@dataclass(frozen=True, eq=False)
class Penalties:
    """The rows that can be broken, of a Model over bits whose rows are whole numbers."""

    source: Array
    """For each row here, its row in the model."""
    rows: sparse.csr_array
    low: Array
    high: Array
    allowed: tuple[Array, Array] | None = None
    """The rows' own bounds, where the penalties are zero on a narrower range to save the slack."""

    @classmethod
    def of(cls, model: Model) -> Penalties:
        least, most = activity_range(model.matrix)
        source = np.flatnonzero((model.lower > least) | (model.upper < most))
        # A row that no point can keep stays as an equality on its nearer bound.
        low = np.minimum(np.maximum(model.lower, least), model.upper)
        high = np.maximum(np.minimum(model.upper, most), low)
        kept = model.matrix if len(source) == len(low) else model.matrix[source]
        return cls(source, kept, low[source], high[source])

    @property
    def bits(self) -> int:
        """How many variables the rows have, without the slack bits."""
        return int(self.rows.shape[1])

    def misses(self, states: Array) -> Array:
        """For a stack of states, by how much each misses each row."""
        activity = (self.rows @ states[:, : self.bits].T).T
        low, high = self.allowed or (self.low, self.high)
        return miss_by(activity, low, high)

    @cached_property
    def slack(self) -> sparse.csr_array:
        """The worths of each row's slack bits."""
        row: list[int] = []
        steps: list[int] = []
        for wide in np.flatnonzero(self.high - self.low > 1).tolist():
            worths = slack_worths(int(self.high[wide] - self.low[wide]))
            steps += worths
            row += [wide] * len(worths)
        places = np.array(row, int), np.arange(len(row))
        return sparse.csr_array((np.array(steps, float), places), (len(self.low), len(row)))

    @cached_property
    def terms(self) -> sparse.csr_array:
        """The matrix for which ``t = terms @ state - low``."""
        if not self.slack.nnz:
            return self.rows
        return sparse.hstack([self.rows, -self.slack], format="csr")

    def with_slack(self, states: Array) -> Array:
        """States of the model's bits, extended by the slack bits that cost least."""
        if not self.slack.nnz:
            return states
        bits = np.zeros((len(states), self.slack.shape[1]), np.int8)
        above = np.clip((self.rows @ states.T).T - self.low, 0, self.high - self.low)
        for row in np.flatnonzero(np.diff(self.slack.indptr)):
            first, last = self.slack.indptr[row], self.slack.indptr[row + 1] - 1
            bits[:, last] = top = above[:, row] >= 2 ** int(last - first + 1)
            rest = (above[:, row] - top * self.slack.data[last]).astype(np.int64)
            bits[:, first:last] = rest[:, None] >> np.arange(1, last - first + 1) & 1
        return np.hstack([states, bits])


def slack_worths(span: int) -> list[int]:
    """For a range this wide: steps of 2, 4, 8, ... and a last one that ends on the range."""
    doubling = [2**k for k in range(1, span.bit_length() - 1)]
    return [*doubling, span - 1 - sum(doubling)] if span > 1 else []


def miss_by(activity: Array, low: Array, high: Array) -> Array:
    """By how much each activity lies outside its bounds."""
    return np.maximum(0, np.maximum(low - activity, activity - high))


def miss_cost(misses: Array, equality: Array) -> Array:
    """What each miss costs at a price of 1, with the best slack."""
    return np.where(equality, misses**2, misses * (misses + 1) / 2)


def activity_range(rows: sparse.csr_array) -> tuple[Array, Array]:
    """The least and the most that each row over bits can add up to."""
    net, reach = rows.sum(axis=1), abs(rows).sum(axis=1)
    return (net - reach) / 2, (net + reach) / 2
