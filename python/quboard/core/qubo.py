"""A Qubo: an objective over bits, and penalties that are kept as rows, not as couplers."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from scipy import sparse

from quboard import limits
from quboard.core.decoding import Decoding
from quboard.core.exact import EXACT, whole_multiples
from quboard.core.model import Array, Model, Objective
from quboard.core.penalties import Penalties
from quboard.core.transform import Keeps
from quboard.core.variables import group_name, unused_stem
from quboard.errors import TooLarge

if TYPE_CHECKING:
    import dimod

    from quboard.core.problem import Problem


@dataclass(frozen=True, eq=False)
class Qubo:
    """A problem as an energy over bits: the objective plus each row's penalty at its price.

    Its variables are the model's bits, and then the slack bits. It is a Transform.

    Args:
        model: Free binaries, rows in whole numbers, and an objective to minimise.
        penalties: The constraints that can be broken, with their slack bits.
        decoding: From the bits to a point of the problem's own model.
        formulation: Its name, such as ``penalty``.
        weights: The weights as the user names them.
        row_weight: Each penalised constraint's weight.
        row_unit: What that weight is multiplied by to give the constraint's price.
        safe: Whether a simple bound proves that the ground states are the best solutions, if any.
        valid_energy: The energy of every solution, where all have the same.
        soft_pin: The field on a puzzle's pinned variables, if they stayed in the QUBO.
        notes: How the QUBO falls short of the model, such as by a grid or by rounded rows.
        encodings: How many integers have each encoding.
        restricted: Why some of the model's solutions may have no valid state. A grid goes before
            rounding.
        added_variables: How many of the decoding's last variables are not the problem's. Their
            bits are auxiliary, and come after those of the problem's own variables.
        problem: The problem whose labels and spins its variables have, if any.
    """

    model: Model
    penalties: Penalties
    decoding: Decoding
    formulation: str
    weights: dict[str, float]
    row_weight: Array
    row_unit: Array
    safe: bool
    valid_energy: float | None = None
    soft_pin: float | None = None
    notes: tuple[str, ...] = ()
    encodings: dict[str, int] = field(default_factory=dict)
    restricted: Literal["grid", "rounded"] | None = None
    added_variables: int = 0
    problem: Problem | None = None

    def __repr__(self) -> str:
        return f"Qubo({self.formulation!r}, size={self.size}, safe={self.safe})"

    @property
    def name(self) -> str:
        return f"{self.formulation} QUBO"

    @property
    def keeps(self) -> Keeps:
        return "some" if self.restricted else "all"

    def back(self, states: Array) -> Array:
        """The problem's point for a state, or a stack of points for a stack of states."""
        return self.decoding.back(states)[..., : self._own_variables]

    def forward(self, point: Array) -> Array | None:
        """The bits for a valid point of the problem, without the auxiliary and slack bits."""
        return self.decoding.forward(point)

    def completion(self, bits: Array) -> Model:
        """The model with its first bits fixed. Its optimum has the best auxiliary bits for them."""
        return self.model.starting_with(bits)

    def are_valid(self, states: Array) -> Array:
        """Which states keep every row, or stand for a solution in spite of their auxiliary bits."""
        valid = np.asarray(~self.penalties.misses(states).any(axis=1))
        if self.added_variables and self.problem is not None:
            valid[~valid] = list(map(self.problem.model().admits, self.back(states[~valid])))
        return valid

    @property
    def _own_variables(self) -> int:
        return len(self.decoding.base) - self.added_variables

    @property
    def auxiliary_bits(self) -> int:
        """How many bits stand for products, switches and the misses of soft constraints."""
        source = self.decoding.source
        return 0 if source is None else int((source >= self._own_variables).sum())

    @property
    def objective(self) -> Objective:
        return self.model.objective

    @property
    def size(self) -> int:
        return self.penalties.bits + int(self.penalties.slack.shape[1])

    @property
    def price(self) -> Array:
        return self.row_weight * self.row_unit

    def names(self) -> list[str]:
        """The QUBO's variables by name."""
        names, slack = self.model.variables.names(), self.penalties.slack
        if slack.nnz:
            stem, rows = unused_stem("slack", names), self.model.row_names()
            for row, bits in zip(self.penalties.source, np.diff(slack.indptr), strict=True):
                names += [f"{stem}[{rows[row]},{k + 1}]" for k in range(bits)]
        return names

    def labels(self) -> list[Hashable]:
        """Its variables by the problem's own labels. A bit that is none of those has its name."""
        labelled = self.model.variables
        if labelled.own_labels is None and self._written:
            labelled = self._written[0].variables
        label_of = dict(zip(labelled.names(), labelled.labels(), strict=True))
        return [label_of.get(name, name) for name in self.names()]

    @property
    def spins(self) -> Array:
        """Which of its variables the user knows as -1 or +1. In a model of spins alone, all."""
        if not self._written:
            return np.zeros(self.size, bool)
        model, spins = self._written
        if spins.all() or not spins.any():
            return np.full(self.size, spins.any())
        return np.isin(self.names(), np.array(model.variables.names())[spins])

    @cached_property
    def _written(self) -> tuple[Model, Array] | None:
        # A family's own formulations have variables of their own.
        if self.problem is None or self.problem.formulations:
            return None
        return self.problem.as_written()

    @cached_property
    def row_groups(self) -> tuple[list[str], Array]:
        """The names of the groups of penalised rows, and each row's position among them."""
        position: dict[str, int] = {}
        groups = [np.empty(0, int)]
        for family in self.model.groups:
            if family.members is None:
                groups.append(np.full(len(family), position.setdefault(family.name, len(position))))
            else:
                stems = map(group_name, family.members)
                groups.append(np.array([position.setdefault(s, len(position)) for s in stems], int))
        return list(position), np.concatenate(groups)[self.penalties.source]

    def slices(self, states: Array) -> Iterator[Array]:
        """A stack of states in slices that are small enough to hold as floats."""
        step = max(1, 4_000_000 // max(1, len(self.decoding.base), self.size, len(self.price)))
        return (states[k : k + step] for k in range(0, len(states), step))

    def energies(self, states: Array) -> Array:
        """The energy of each 0/1 state in a stack."""
        penalties, parts = self.penalties, [np.empty(0)]
        for some in self.slices(states):
            t = (penalties.terms @ some.T).T - penalties.low
            penalty = np.where(penalties.low == penalties.high, t * t, t * (t - 1) / 2)
            parts.append(self.objective.values(some[:, : penalties.bits]) + penalty @ self.price)
        return np.concatenate(parts)

    def require_couplers(self) -> None:
        """Refuse a model whose couplers would not fit in memory, without building them."""
        lengths = np.diff(self.penalties.terms.indptr).astype(np.int64)
        pairs = int((lengths * (lengths - 1) // 2).sum()) + len(self.objective.products)
        couplers = min(pairs, self.size * (self.size - 1) // 2)
        remedy = "The solver anneal stores no couplers for constraints; use that."
        limits.within("Couplers in the QUBO", couplers, limits.COUPLERS, remedy)

    def expand(self, only: Array | None = None) -> tuple[Array, sparse.coo_array, float]:
        """The biases, the couplers above the diagonal, and the offset.

        ``only`` picks some of the rows, and leaves the objective out.
        """
        self.require_couplers()
        penalties, objective = self.penalties, self.objective
        price = self.price if only is None else self.price * only
        ranged = penalties.low < penalties.high
        square = np.where(ranged, price / 2, price)
        # square * (a - low) * (a - low - ranged), with a the row's terms and x² = x.
        products = penalties.terms.T @ (sparse.diags_array(square) @ penalties.terms)
        biases = products.diagonal() - penalties.terms.T @ (square * (2 * penalties.low + ranged))
        offset = float(square @ (penalties.low * (penalties.low + ranged)))
        couplers = 2 * sparse.triu(products, k=1, format="csr")
        if only is None:
            places = objective.first, objective.second
            own = sparse.csr_array((objective.products, places), couplers.shape)
            couplers += sparse.triu(own, k=1, format="csr")
            biases += own.diagonal()
            biases[: penalties.bits] += objective.linear
            offset += float(objective.constant)
            self._require_exact(np.abs(np.concatenate([biases, couplers.data, [offset]])).max())
        couplers.eliminate_zeros()
        return biases, couplers.tocoo(), offset

    def _require_exact(self, largest: float) -> None:
        # Rounding must stay below the least price, and below the least step of the objective.
        if not len(self.price):
            return
        finest = min(self.price.min() / 2, finest_step(self.objective) or np.inf)
        if largest >= EXACT * finest:
            raise TooLarge(
                f"The QUBO has a coefficient of {largest:.3g} beside steps of {finest:.3g}, which "
                "float64 cannot hold exactly. Use smaller weights (--tight-weights), constraints "
                "with fewer digits, or the solver anneal."
            )

    def to_bqm(self, *, spin: bool | None = None, named: bool = True) -> dimod.BinaryQuadraticModel:
        """The QUBO as a dimod model, with its offset.

        Args:
            spin: Give the Ising model, which has the same energies, or with False the one in
                bits. By default it is in spins if the problem is.
            named: Speak in the problem's labels and vartype. With False, the variables are
                numbered from 0, and are bits unless ``spin`` is set.
        """
        import dimod

        if spin is None:
            spin = named and self.size > 0 and bool(self.spins.all())
        biases, couplers, offset = self.expand()
        bqm = dimod.BinaryQuadraticModel.from_numpy_vectors(
            biases,
            (couplers.row, couplers.col, couplers.data),
            offset,
            dimod.BINARY,
            variable_order=self.labels() if named else None,
        )
        return bqm.change_vartype(dimod.SPIN) if spin else bqm

    def beta_range(self) -> tuple[float, float] | None:
        """Inverse temperatures for simulated annealing, or None where there are no penalties.

        At the first, a flip that breaks all of its rows is still taken now and then. At the last,
        neither the cheapest miss nor a tenth of a mean cost is. Ocean's own rule looks at the
        coefficients, in which large penalties hide both.
        """
        if not len(self.price):
            return None
        objective = self.objective
        barriers = self.penalties.terms.power(2).T @ self.price
        products = abs(objective.symmetric).sum(axis=1)
        barriers[: self.penalties.bits] += (np.abs(objective.linear) + products) / 2
        gap, costs = self.price.min(), np.abs(np.append(objective.linear, objective.products))
        if costs.any():
            gap = min(gap, max(finest_step(objective), costs[costs > 0].mean() / 10))
        return float(1 / barriers.max(initial=gap)), float(np.log(100 * (self.size + 1)) / gap)

    def describe(self, on_chip: float | None = None) -> dict[str, Any]:
        """The formulation, its size and, if they are cheap to find, its coefficients' range.

        Args:
            on_chip: The largest coefficient of the embedded model, where there was one.
        """
        facts: dict[str, Any] = {
            "formulation": self.formulation,
            "weights": self.weights,
            "variables": self.size,
            "slack_bits": self.size - self.penalties.bits,
        }
        if self.auxiliary_bits:
            facts["auxiliary_bits"] = self.auxiliary_bits
        if self.encodings:
            facts["encodings"] = self.encodings
        if self.notes:
            facts["notes"] = list(self.notes)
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
                facts |= self._precision(biases, couplers, on_chip)
        return facts

    def _precision(
        self, biases: Array, couplers: sparse.coo_array, on_chip: float | None
    ) -> dict[str, Any]:
        """The largest field, coupler or chain of the Ising model, over half the finest step.

        A flip turns a coefficient c into -c, so half a step in c is a whole one in the energy.
        """
        fields = biases / 2 + (couplers.sum(axis=0) + couplers.sum(axis=1)) / 4
        sizes = np.abs(couplers.data) / 4
        largest = max(np.abs(fields).max(), sizes.max(initial=0))
        if on_chip is None:
            # Ocean's default strength: 1.414 times the couplers' RMS times the mean degree's root.
            on_chip = max(largest, 1.414 * np.sqrt(2 * (sizes**2).sum() / self.size))
        half_step = (finest_step(self.objective) or self.price.min()) / 2
        precision, without = (float(f"{size / half_step:.12g}") for size in (on_chip, largest))
        return {
            "precision": precision,
            "precision_bits": int(np.ceil(np.log2(precision + 1))),
            "precision_without_chains": without,
        }


def finest_step(objective: Objective) -> float:
    """The number of which all costs are whole multiples, or 0 without any costs.

    Where that takes more than nine digits, the smallest cost stands for it.
    """
    sizes = np.unique(np.abs(np.concatenate([objective.linear, objective.products])))
    sizes = sizes[sizes > 0]
    if not len(sizes):
        return 0.0
    # A few costs are enough to show that there are too many digits.
    for some in (sizes[:100], sizes):
        step = float(whole_multiples(some)[1])
        if step <= 1e-9 * sizes[-1]:
            return float(sizes[0])
    return step
