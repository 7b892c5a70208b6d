"""Merging reads: the best mix of the parts in which they differ.

Good reads of a lattice are each right in most places. Joining the spins on which they agree leaves
a far smaller model, which is annealed and merged in turn: Houdayer and Martin's renormalisation.
"""

from __future__ import annotations

import numpy as np

from quboard.core.model import Array
from quboard.engines.anneal.spins.ising import Ising
from quboard.engines.anneal.spins.reduction import contract, eliminate
from quboard.engines.anneal.spins.replicas import Annealer, Halted

GROUP = 16
"""How many reads to merge at once. More would leave too few spins on which all agree."""

_LEAST_SWEEPS = 100
_MOST_SWEEPS = 1000
# Annealing alone solves a model of this size.
_SMALL = 40
# Reads that leave more than this share of the couplers have too little in common.
_MOST_LEFT = 0.75


def merge_work(ising: Ising) -> int:
    """About the least work for which a merge can be had."""
    return 2_000_000 + 300 * ising.size + 30 * ising.couplers.nnz


def merge(
    ising: Ising, states: Array, work: int, random: np.random.Generator, halted: Halted
) -> Array:
    """A state at least as good as the first of the states.

    Args:
        ising: The model.
        states: Rows of ±1, the best first.
        work: About how much to spend on annealing the smaller models.
        random: The source of chance.
        halted: Tells when to give up.
    """
    if halted() or (states == states[0]).all():
        return states[0]
    contraction = contract(ising, states)
    if contraction.model.couplers.nnz >= _MOST_LEFT * ising.couplers.nnz:
        return merge(ising, states[: len(states) // 2], work, random, halted)
    elimination = eliminate(contraction.model, halted)
    if halted():
        return states[0]
    core_state = _solve(elimination.model, work, random, halted)
    merged = contraction.back(elimination.back(core_state))
    return merged if ising.energy(merged) < ising.energy(states[0]) else states[0]


def _solve(core: Ising, work: int, random: np.random.Generator, halted: Halted) -> Array:
    reference = np.ones(core.size, np.int8)
    if core.size == 0:
        return reference
    annealer = Annealer(core)
    replicas = annealer.random_replicas(random, dense_reads=4)
    sweeps = min(max(work // 2 // replicas.sweep_work, _LEAST_SWEEPS), _MOST_SWEEPS)
    replicas.anneal(annealer.temperatures.falling(sweeps), sweeps, halted)
    replicas.descend(halted)
    reads = replicas.states(np.argsort(replicas.energies())[: GROUP - 1])
    if core.size <= _SMALL or work < merge_work(core):
        return reads[0]
    states = np.array(sorted([reference, reads[0]], key=core.energy) + list(reads[1:]))
    return merge(core, states, work // 2, random, halted)
