"""A Qubo: penalties with their prices, a linear term and an offset. It stores no couplers."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from quboard import limits
from quboard.errors import TooLarge
from quboard.model import Array
from quboard.problems.integers import EXACT, common_step
from quboard.qubo.penalties import Penalties

if TYPE_CHECKING:
    import dimod


@dataclass(frozen=True, eq=False)
class Qubo:
    """Energy is ``offset + linear @ x`` plus each row's penalty at ``weight * unit``."""

    penalties: Penalties
    formulation: str
    weights: dict[str, float]
    """The weights as the user names them."""
    row_weight: Array
    row_unit: Array
    linear: Array
    offset: float
    safe: bool
    """Whether a simple bound proves that the ground states are the best solutions, if any."""
    valid_energy: float | None = None
    """The energy of every solution, where all have the same."""
    soft_pin: float | None = None

    @property
    def size(self) -> int:
        return self.penalties.size

    @property
    def price(self) -> Array:
        return self.row_weight * self.row_unit

    def batches(self, states: Array) -> Iterator[Array]:
        """A stack of states in slices that are small enough to hold as floats."""
        step = max(
            1, 4_000_000 // max(1, len(self.penalties.model.fixed), self.size, len(self.price))
        )
        return (states[k : k + step] for k in range(0, len(states), step))

    def energies(self, states: Array) -> Array:
        """The energy of each 0/1 state in a stack."""
        p, parts = self.penalties, [np.empty(0)]
        for batch in self.batches(states):
            t = (p.terms @ batch.T).T - p.low
            penalty = np.where(p.low == p.high, t * t, t * (t - 1) / 2)
            parts.append(self.offset + batch[:, : len(p.free)] @ self.linear + penalty @ self.price)
        return np.concatenate(parts)

    def require_couplers(self) -> None:
        """Refuse a model whose couplers would not fit in memory, without building them."""
        lengths = np.diff(self.penalties.terms.indptr).astype(np.int64)
        couplers = min(int((lengths * (lengths - 1) // 2).sum()), self.size * (self.size - 1) // 2)
        remedy = "The solver anneal stores no couplers; use that."
        limits.within("Couplers in the QUBO", couplers, limits.COUPLERS, remedy)

    def expand(self, only: Array | None = None) -> tuple[Array, sparse.coo_array, float]:
        """The biases, the couplers above the diagonal, and the offset.

        ``only`` picks some of the rows, and leaves the linear term out.
        """
        self.require_couplers()
        p = self.penalties
        price = self.price if only is None else self.price * only
        ranged = p.low < p.high
        square = np.where(ranged, price / 2, price)
        # square * (a - low) * (a - low - ranged), with a the row's terms and x² = x.
        products = p.terms.T @ (sparse.diags_array(square) @ p.terms)
        biases = products.diagonal() - p.terms.T @ (square * (2 * p.low + ranged))
        offset = float(square @ (p.low * (p.low + ranged)))
        couplers = 2 * sparse.triu(products, k=1, format="coo")
        couplers.eliminate_zeros()
        if only is None:
            biases[: len(p.free)] += self.linear
            offset += self.offset
            self._require_exact(
                max(abs(offset), *(np.abs(c).max(initial=0) for c in (biases, couplers.data)))
            )
        return biases, couplers, offset

    def _require_exact(self, largest: float) -> None:
        # Rounding must stay below the least price, and below the least step of the objective.
        steps = np.abs(self.linear[self.linear != 0])
        finest = min(self.price.min(initial=np.inf) / 2, steps.min(initial=np.inf))
        if len(steps) and (step := float(common_step(steps))) > 1e-9 * steps.max():
            finest = min(finest, step)
        if largest >= EXACT * finest:
            raise TooLarge(
                f"The QUBO has a coefficient of {largest:.3g} beside steps of {finest:.3g}, which "
                "float64 cannot hold exactly. Use smaller weights (--tight-weights), rows with "
                "fewer digits, or the solver anneal."
            )

    def to_bqm(self, *, spin: bool = False, named: bool = True) -> dimod.BinaryQuadraticModel:
        """The QUBO, or with ``spin`` the Ising model, with its offset: energies are the same."""
        import dimod

        biases, couplers, offset = self.expand()
        bqm = dimod.BinaryQuadraticModel.from_numpy_vectors(
            biases,
            (couplers.row, couplers.col, couplers.data),
            offset,
            dimod.BINARY,
            variable_order=self.penalties.names() if named else None,
        )
        return bqm.change_vartype(dimod.SPIN) if spin else bqm

    def describe(self) -> dict[str, Any]:
        """The formulation, its size and, if they are cheap to find, its coefficients' range."""
        facts: dict[str, Any] = {
            "formulation": self.formulation,
            "weights": self.weights,
            "variables": self.size,
            "slack_bits": self.size - len(self.penalties.free),
        }
        if (np.diff(self.penalties.terms.indptr).astype(np.int64) ** 2).sum() <= 4_000_000:
            try:
                biases, couplers, _ = self.expand()
            except TooLarge:
                return facts
            sizes = np.abs(np.concatenate([biases, couplers.data]))
            sizes = sizes[sizes > 0]
            facts["couplers"] = couplers.nnz
            if len(sizes):
                facts["coefficient_range"] = [float(sizes.min()), float(sizes.max())]
        return facts
