"""Merging reads: the best mix of the parts in which they differ.

Good reads of a lattice are each right in most places. Joining the spins on which they agree leaves
a far smaller model, which is annealed and merged in turn: Houdayer and Martin's renormalisation.
"""

from __future__ import annotations

import numpy as np

from quboard.engines.anneal.spins.batches import Annealer, Halted
from quboard.engines.anneal.spins.ising import Array, Ising
from quboard.engines.anneal.spins.reduction import contract, eliminate

GROUP = 16
"""How many reads to merge at once. More would leave too few spins on which all agree."""

_SWEEPS = 300
# Annealing alone solves a model of this size.
_SMALL = 40


def merge(
    ising: Ising, states: Array, random: np.random.Generator, halted: Halted, depth: int = 2
) -> Array:
    """A state at least as good as the first of the states.

    Args:
        ising: The model.
        states: Rows of ±1, the best first.
        random: The source of chance.
        halted: Tells when to give up.
        depth: How many more times the smaller model may be merged in turn.
    """
    if halted() or (states == states[0]).all():
        return states[0]
    contraction = contract(ising, states)
    elimination = eliminate(contraction.core, halted)
    if halted():
        return states[0]
    core_state = _solve(elimination.core, random, halted, depth)
    merged = contraction.expand(elimination.expand(core_state))
    return merged if ising.energy(merged) < ising.energy(states[0]) else states[0]


def _solve(core: Ising, random: np.random.Generator, halted: Halted, depth: int) -> Array:
    reference = np.ones(core.size, np.int8)
    if core.size == 0:
        return reference
    annealer = Annealer(core, dense_width=4)
    batch = annealer.batch(random)
    batch.anneal(annealer.temperatures.falling(_SWEEPS), _SWEEPS, halted)
    batch.descend(halted)
    reads = batch.states(np.argsort(batch.energies())[: GROUP - 1])
    if depth == 0 or core.size <= _SMALL:
        return reads[0]
    states = np.array(sorted([reference, reads[0]], key=core.energy) + list(reads[1:]))
    return merge(core, states, random, halted, depth - 1)
