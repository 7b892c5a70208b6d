"""The methods between which the search divides its time. Each spends a given amount of work."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from quboard.core.incumbent import Incumbent
from quboard.core.model import Array
from quboard.engines.anneal.anytime import Candidate
from quboard.engines.anneal.spins.merging import GROUP, merge, merge_work
from quboard.engines.anneal.spins.replicas import LANES, Annealer, Halted, Replicas, SingleReplica
from quboard.engines.anneal.spins.tabu import tabu_walks

# An anneal pauses between stages to look at its energies, which costs as much as a few sweeps.
_MOST_STAGES = 64
_LEAST_STAGE_SWEEPS = 24
# The full Boltzmann weights would soon leave a population this small with a single ancestor.
_SELECTION = 0.5
# A move of tabu search looks at every spin, which beyond this size leaves it too few moves.
_TABU_SIZE = 5000
_TABU_SHARE = 0.15
# Beyond this size replicas differ too little for a choice among them to pay.
_POPULATION_SIZE = 50_000


@dataclass
class Attempt:
    """One run of one method, which keeps its best state and reports each better one."""

    annealer: Annealer
    work: int
    deadline: float
    random: np.random.Generator
    halted: Halted
    report: Callable[[Candidate, float], None]
    best: Incumbent[Candidate] = field(default_factory=Incumbent)

    def offer(self, state: Array, method: str) -> None:
        found, energy = Candidate(state, method), self.annealer.ising.energy(state)
        if self.best.offer(found, energy):
            self.report(found, energy)


Method = Callable[[Attempt], None]


def worth_trying(annealer: Annealer, work: float) -> list[Method]:
    """The methods that can do something with this much work, the likeliest first."""
    size = annealer.ising.size
    methods: list[Method] = []
    if size <= _POPULATION_SIZE or annealer.is_dense:
        methods.append(population_annealing)
    if size > _TABU_SIZE and not annealer.is_dense:
        methods.append(long_annealing)
    if work >= 2 * merge_work(annealer.ising):
        methods.append(annealing_and_merging)
    if size <= _TABU_SIZE:
        methods.append(tabu_search)
    return methods


def population_annealing(attempt: Attempt) -> None:
    """Anneal, and between stages let the low reads replace the high ones.

    Tabu search finishes the reads, since it finds the last few flips much sooner.
    """
    replicas = _random_replicas(attempt)
    tabu_share = _TABU_SHARE if attempt.annealer.ising.size <= _TABU_SIZE else 0.0
    _anneal(attempt, replicas, share=1 - tabu_share, resample=True)
    if tabu_share > 0 and not attempt.halted():
        _walk(attempt, tabu_share, starts=replicas.states(np.argsort(replicas.energies())))


def long_annealing(attempt: Attempt) -> None:
    """Give all the sweeps to one read."""
    _anneal(attempt, SingleReplica(attempt.annealer, attempt.random))


def annealing_and_merging(attempt: Attempt) -> None:
    """Anneal independent reads, merge them in groups, and merge the groups' results."""
    ising = attempt.annealer.ising
    replicas = _random_replicas(attempt)
    _anneal(attempt, replicas, share=0.6)
    if attempt.halted():
        return
    ranking = np.argsort(replicas.energies())
    groups = max(1, min(len(ranking) // GROUP, attempt.work // (6 * merge_work(ising))))
    work = attempt.work // (4 * groups)
    merged = []
    for group in range(groups):
        states = replicas.states(ranking[group : groups * GROUP : groups])
        merged.append(merge(ising, states, work, attempt.random, attempt.halted))
        attempt.offer(merged[-1], "merging reads")
    assert attempt.best.answer is not None
    states = np.array([attempt.best.answer.point, *merged])
    attempt.offer(merge(ising, states, work, attempt.random, attempt.halted), "merging reads")


def tabu_search(attempt: Attempt) -> None:
    """Walk by the best flip that is not tabu, from mixes of the best states so far."""
    _walk(attempt, share=1.0)


def _walk(attempt: Attempt, share: float, starts: Array | None = None) -> None:
    work = int(share * attempt.work)
    for state in tabu_walks(attempt.annealer.ising, work, attempt.random, starts):
        attempt.offer(state, "tabu search")
        if attempt.halted():
            return


def _random_replicas(attempt: Attempt) -> Replicas:
    # Where the number of reads is free, it grows in step with their length.
    sweeps = attempt.work // attempt.annealer.sweep_work
    dense_reads = min(LANES, 1 + math.isqrt(sweeps) // 8)
    return attempt.annealer.random_replicas(attempt.random, dense_reads)


def _anneal(
    attempt: Attempt, replicas: Replicas, share: float = 1.0, resample: bool = False
) -> None:
    """Spend a share of the attempt on annealing in stages, and offer the best read after each."""
    annealer = attempt.annealer
    sweeps = max(1, int(share * attempt.work) // replicas.sweep_work)
    count = min(_MOST_STAGES, 1 + sweeps // _LEAST_STAGE_SWEEPS)
    stages = np.array_split(annealer.temperatures.falling(sweeps), count)
    pace = _Pace(seconds=0.95 * share * (attempt.deadline - time.monotonic()))
    method = "annealing"
    for number, stage in enumerate(stages, start=1):
        stage_sweeps = pace.sweeps(planned=sweeps // count, stages_left=count - number + 1)
        if not replicas.anneal(stage, stage_sweeps, attempt.halted):
            # A read that is still hot is not worth the delay of a descent.
            if number - 1 < count / 2:
                return
            break
        if number == count:
            break
        energies = replicas.energies()
        if attempt.best.is_improved_by(energies.min()):
            attempt.offer(replicas.states(np.argmin(energies, keepdims=True))[0], method)
        if resample:
            replicas.resample(
                _parents(energies, stage.mean(), stages[number].mean(), attempt.random)
            )
            method = "population annealing"
    _offer_minima(attempt, replicas, method)


def _offer_minima(attempt: Attempt, replicas: Replicas, method: str) -> None:
    """Take the reads down to local minima, or just one if time is up, and offer the best."""
    annealer = attempt.annealer
    if not replicas.descend(attempt.halted):
        attempt.offer(annealer.ising.descend(replicas.states(slice(1))[0]), method)
        return
    # Rounded energies may rank close reads wrongly.
    finalists = 1 if annealer.precision.is_exact else GROUP
    for state in replicas.states(np.argsort(replicas.energies())[:finalists]):
        attempt.offer(state, method)
        if attempt.halted():
            break


class _Pace:
    """Shortens the stages of an anneal that would still be warm when its time is up."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.began = time.monotonic()
        self.done = 0

    def sweeps(self, planned: int, stages_left: int) -> int:
        """The sweeps for the next stage."""
        spent = time.monotonic() - self.began
        if self.done > 0 and spent > 0:
            affordable = (self.seconds - spent) * self.done / spent / stages_left
            planned = int(min(planned, max(affordable, 1)))
        self.done += planned
        return planned


def _parents(energies: Array, warmer: float, colder: float, random: np.random.Generator) -> Array:
    """Systematic resampling, by the Boltzmann weights of the step between two temperatures."""
    with np.errstate(over="ignore"):
        exponents = (energies - energies.min()) * (1 - colder / warmer) / colder
    shares = np.cumsum(np.exp(-_SELECTION * exponents))
    pointers = (np.arange(len(energies)) + random.random()) / len(energies)
    return np.searchsorted(shares, pointers * shares[-1])
