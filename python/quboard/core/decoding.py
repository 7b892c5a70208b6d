"""The affine map between a model's points and those of its presolved or encoded form."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from quboard.core.model import Array
from quboard.core.tolerance import TOLERANCE


@dataclass(frozen=True, eq=False)
class Slacks:
    """Continuous variables that only take up what their row lacks, one entry each.

    No two are in the same row.
    """

    variables: Array
    lower: Array
    upper: Array
    coefficients: Array
    rows: sparse.csr_array
    row_lower: Array
    row_upper: Array

    def fill(self, points: Array) -> None:
        """In a stack of points, move each slack as far as its row needs and its bounds allow."""
        activity = (self.rows @ points[:, : self.rows.shape[1]].T).T
        lacking = np.clip(activity, self.row_lower, self.row_upper) - activity
        wanted = points[:, self.variables] + lacking / self.coefficients
        points[:, self.variables] = np.clip(wanted, self.lower, self.upper)


@dataclass(frozen=True, eq=False)
class Decoding:
    """The original point is ``(base + matrix @ point) / divisor``, with its slacks filled in."""

    base: Array
    matrix: sparse.csr_array
    divisor: Array | None = None
    """Keeps the sum in whole numbers, so that three steps of 0.1 give 0.3."""
    slacks: tuple[Slacks, ...] = ()
    source: Array | None = None
    """For each variable here, the original one that it stands for or is a bit of.

    With None, each is a binary that is the same in both models.
    """
    in_bits: bool = False
    """Whether the variables here are bits, of which several may share a source."""

    @classmethod
    def restoring(cls, base: Array, kept: Array) -> Decoding:
        """The way back where only the variables at ``kept`` stayed; ``base`` holds the others."""
        base = base.astype(float)
        base[kept] = 0
        entries = np.ones(len(kept)), (kept, np.arange(len(kept)))
        return cls(base, sparse.csr_array(entries, (len(base), len(kept))))

    def through(self, base: Array, matrix: sparse.csr_array, source: Array) -> Decoding:
        """The way back from one more transform, whose own is ``base + matrix @ point``."""
        assert self.source is not None
        return replace(
            self,
            base=self.base + self.matrix @ base,
            matrix=sparse.csr_array(self.matrix @ matrix),
            source=self.source[source],
        )

    def with_more(self, count: int) -> Decoding:
        """The way back with more variables after all others, each the same in both models."""
        assert self.source is not None
        return replace(
            self,
            base=np.append(self.base, np.zeros(count)),
            matrix=sparse.block_diag([self.matrix, sparse.eye_array(count)], format="csr"),
            divisor=None if self.divisor is None else np.append(self.divisor, np.ones(count)),
            source=np.append(self.source, len(self.base) + np.arange(count)),
        )

    def back(self, states: Array) -> Array:
        """A point of the transformed model, or a stack of them, as the original's."""
        if states.ndim == 1:
            return self.back(states[None])[0]
        points = self.base + (self.matrix @ states[:, : self.matrix.shape[1]].T).T
        if self.divisor is not None:
            points /= self.divisor
        for slacks in self.slacks:
            slacks.fill(points)
        return points

    def forward(self, point: Array) -> Array | None:
        """The transformed model's point for a valid one. None, as between the steps of a grid.

        A point that stops short of the last variables gives one that stops short of theirs.
        """
        if self.source is None:
            return np.rint(self.matrix.T @ (point - self.base)).astype(np.int8)
        given, compared = len(point), np.arange(len(self.base)) < len(point)
        point = np.append(point, np.zeros(len(self.base) - given))
        above = (point if self.divisor is None else point * self.divisor) - self.base
        worth = self.worth()
        if self.in_bits:
            state = _bits(above, self.source, worth)
        else:
            state = np.rint(above[self.source] / worth).astype(np.int64)
        for slacks in self.slacks:
            compared[slacks.variables] = False
        found = self.back(state)[compared]
        if not np.allclose(found, point[compared], rtol=1e-12, atol=TOLERANCE):
            return None
        return state[self.source < given]

    def worth(self) -> Array:
        """What one unit of each variable here adds to its source, before the divisor."""
        entries = self.matrix.tocoo()
        own = slice(None) if self.source is None else self.source[entries.col] == entries.row
        return np.bincount(entries.col[own], entries.data[own], self.matrix.shape[1])


def _bits(amounts: Array, source: Array, worth: Array) -> Array:
    """Pay each amount with its bits, the largest first. This suits every encoding."""
    bits = np.zeros(len(source), np.int8)
    left = np.rint(amounts).tolist()
    order = np.argsort(-worth, kind="stable")
    order = order[worth[order] > 0]
    for bit, variable, value in zip(
        order.tolist(), source[order].tolist(), worth[order].tolist(), strict=True
    ):
        if left[variable] >= value:
            bits[bit] = 1
            left[variable] -= value
    # One-hot has a bit for the least value, which is worth nothing.
    bits[(worth == 0) & (np.bincount(source, bits, len(amounts))[source] == 0)] = 1
    return bits
