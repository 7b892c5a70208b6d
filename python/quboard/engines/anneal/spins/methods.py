"""The methods between which the search divides its time. Each spends a given amount of work."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from quboard.engines.anneal.spins.batches import Annealer, Batch, Halted
from quboard.engines.anneal.spins.ising import Array, random_states
from quboard.engines.anneal.spins.merging import GROUP, merge
from quboard.engines.anneal.spins.tabu import move_work, tabu_walk

# An anneal pauses to look at its energies, which costs as much as a few sweeps.
_MOST_STAGES = 64
_LEAST_STAGE_SWEEPS = 24
# Merging one group of reads costs about as much as this many sweeps.
MERGE_SWEEPS = 400
# The full Boltzmann weights would soon leave a population this small with a single ancestor.
_SELECTION = 0.5


class Found(NamedTuple):
    """A state, its energy, and the name of the method that found it."""

    state: Array
    energy: float
    method: str


class Attempt:
    """One run of one method, which keeps its best state and reports each better one.

    Args:
        annealer: The model, ready for annealing.
        work: How much to spend.
        start: The best state from earlier attempts.
        random: The source of chance.
        halted: Tells when to give up.
        report: Is called with each state that is the attempt's best so far.
    """

    def __init__(
        self,
        annealer: Annealer,
        *,
        work: int,
        start: Array,
        random: np.random.Generator,
        halted: Halted,
        report: Callable[[Found], None],
    ) -> None:
        self.annealer, self.ising = annealer, annealer.ising
        self.work, self.start, self.random = work, start, random
        self.halted, self.report = halted, report
        self.sweeps = max(1, work // annealer.sweep_work)
        self.best = Found(start, np.inf, "")

    def offer(self, state: Array, method: str) -> None:
        """Keep and report the state if it is the best so far."""
        energy = self.ising.energy(state)
        if energy < self.best.energy:
            self.best = Found(state, energy, method)
            self.report(self.best)


Method = Callable[[Attempt], None]


def population_annealing(attempt: Attempt) -> None:
    """Anneal, and between stages let the low reads replace the high ones."""
    _anneal(attempt, attempt.sweeps, resample=True)


def annealing_and_merging(attempt: Attempt) -> None:
    """Anneal independent reads, merge them in groups, and merge the groups' results."""
    groups = min(attempt.sweeps // (2 * MERGE_SWEEPS), max(1, attempt.annealer.width // GROUP))
    groups = max(groups, 1)
    sweeps = max(attempt.sweeps - groups * MERGE_SWEEPS, attempt.sweeps // 2, 1)
    batch = _anneal(attempt, sweeps, resample=False)
    ranking = np.argsort(batch.energies())[: groups * GROUP]
    merged = []
    for group in range(groups):
        if attempt.halted():
            return
        states = batch.states(ranking[group::groups])
        merged.append(merge(attempt.ising, states, attempt.random, attempt.halted))
        attempt.offer(merged[-1], "merging reads")
    states = np.array([attempt.best.state, *merged])
    attempt.offer(merge(attempt.ising, states, attempt.random, attempt.halted), "merging reads")


def tabu_search(attempt: Attempt) -> None:
    """Walk again and again, each time from the attempt's best state with some spins flipped."""
    ising, random = attempt.ising, attempt.random
    moves = attempt.work // move_work(ising)
    walk_moves = max(2000, 20 * ising.size)
    start = random_states(random, ising.size)
    for done in range(0, moves + 1, walk_moves):
        state = tabu_walk(ising, start, min(walk_moves, moves - done), random, attempt.halted)
        attempt.offer(state, "tabu search")
        if attempt.halted():
            return
        flipped = random.random(ising.size) < random.uniform(0.02, 0.4)
        start = np.where(flipped, -attempt.best.state, attempt.best.state)


def _anneal(attempt: Attempt, sweeps: int, resample: bool) -> Batch:
    """Anneal a batch in stages, and offer its best read after each."""
    batch = attempt.annealer.batch(attempt.random)
    count = min(_MOST_STAGES, 1 + sweeps // _LEAST_STAGE_SWEEPS)
    stages = np.array_split(attempt.annealer.temperatures.falling(sweeps), count)
    method = "annealing"
    for number, stage in enumerate(stages, start=1):
        batch.anneal(stage, sweeps // count, attempt.halted)
        if number == count:
            batch.descend(attempt.halted)
        energies = batch.energies()
        if attempt.halted() or number == count:
            break
        if energies.min() < attempt.best.energy:
            attempt.offer(batch.states(np.argmin(energies, keepdims=True))[0], method)
        if resample:
            temperatures = stage.mean(), stages[number].mean()
            batch.resample(_parents(energies, *temperatures, attempt.random))
            method = "population annealing"
    # Rounded energies may rank close reads wrongly.
    finalists = 1 if attempt.annealer.precision.is_exact or attempt.halted() else None
    for state in batch.states(np.argsort(energies)[:finalists]):
        attempt.offer(state, method)
    return batch


def _parents(energies: Array, warmer: float, colder: float, random: np.random.Generator) -> Array:
    """Systematic resampling, by the Boltzmann weights of the step between two temperatures."""
    with np.errstate(over="ignore"):
        exponents = (energies - energies.min()) * (1 - colder / warmer) / colder
    shares = np.cumsum(np.exp(-_SELECTION * exponents))
    pointers = (np.arange(len(energies)) + random.random()) / len(energies)
    return np.searchsorted(shares, pointers * shares[-1])
