"""From a logical model to chains of qubits, and from the qubits' reads back again."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import dimod
import numpy as np
from dwave.embedding import EmbeddedStructure
from dwave.embedding.chain_strength import uniform_torque_compensation

from quboard.core.solver import Batch, Settings
from quboard.engines.batches import states_of
from quboard.engines.dwave.embedding import Chip, Embedding, graph_of, longest_chain, qubits


class Embedded:
    """A model on a chip. With no chain broken, a read has the same energy here as there."""

    def __init__(
        self,
        bqm: Any,
        chip: Chip,
        settings: Settings,
        embed: Callable[[Any, Chip, int, float], Embedding],
    ) -> None:
        self._logical = spins = bqm.change_vartype(dimod.SPIN, inplace=False)
        self._chains = embed(graph_of(spins), chip, settings.seed, settings.time_limit)
        # On the spin model, which is what chains act on: the binary one would give four times this.
        strength = float(settings.options.chain_strength or uniform_torque_compensation(spins))
        structure = EmbeddedStructure(chip.graph.edges, self._chains)
        self.bqm = structure.embed_bqm(spins, chain_strength=strength)
        coefficients = [*self.bqm.linear.values(), *self.bqm.quadratic.values()]
        self.info = {
            "chip": chip.name,
            "graph_id": chip.graph_id,
            "qubits": qubits(self._chains),
            "longest_chain": longest_chain(self._chains),
            "chain_strength": strength,
            "largest_coefficient": float(np.abs(coefficients).max(initial=0)),
        }

    def unembed(self, sampleset: Any, seconds: float, seed: int, **info: Any) -> Batch:
        """Each chain's value by majority, with a tie settled by a seeded coin."""
        physical, rng = states_of(sampleset, self.bqm), np.random.default_rng(seed)
        position = self.bqm.variables.index
        chains = ([position(qubit) for qubit in self._chains[v]] for v in self._logical.variables)
        votes = np.stack([physical[:, chain].mean(axis=1) for chain in chains], axis=1)
        states = np.where(votes == 0.5, rng.random(votes.shape) < 0.5, votes > 0.5).astype(np.int8)
        breaks = ((votes > 0) & (votes < 1)).mean(axis=1)
        energies = self.bqm.energies((2 * physical - 1, list(self.bqm.variables)))
        return Batch(states, seconds, breaks, energies, {**self.info, **info})


def nothing_drawn(bqm: Any, **info: Any) -> Batch:
    """What a dry run gives: no reads, only the facts."""
    return Batch(np.empty((0, bqm.num_variables), np.int8), 0.0, info={**info, "dry_run": True})
