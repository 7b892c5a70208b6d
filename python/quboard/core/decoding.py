"""The way back from a transformed model's points to those of the model that it came from."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from quboard.core.model import Array


@dataclass(frozen=True, eq=False)
class Decoding:
    """The original point is ``base + matrix @ point``."""

    base: Array
    matrix: sparse.csr_array

    @classmethod
    def restoring(cls, base: Array, kept: Array) -> Decoding:
        """The way back where only the variables at ``kept`` stayed; ``base`` holds the others."""
        base = base.astype(float)
        base[kept] = 0
        entries = np.ones(len(kept)), (kept, np.arange(len(kept)))
        return cls(base, sparse.csr_array(entries, (len(base), len(kept))))

    def points(self, states: Array) -> Array:
        """A stack of the transformed model's points, as points of the original."""
        return self.base + (self.matrix @ states[:, : self.matrix.shape[1]].T).T

    def state(self, point: Array) -> Array:
        """The transformed model's point that stands for a valid point of the original."""
        return np.rint(self.matrix.T @ (point - self.base)).astype(np.int8)
