"""The anytime search: rounds of growing length, most of each given to the method that does best."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from quboard.engines.anneal.spins import methods
from quboard.engines.anneal.spins.batches import Annealer
from quboard.engines.anneal.spins.ising import Array, Ising, random_states
from quboard.engines.anneal.spins.merging import GROUP, merge
from quboard.engines.anneal.spins.methods import Attempt, Found, Method
from quboard.engines.anneal.spins.reads import checked_states
from quboard.engines.anneal.spins.reduction import Elimination, eliminate

_FIRST_SWEEPS = 32
_DENSE_POPULATION = 16
# A move of tabu search looks at every spin, which beyond this size leaves it too few moves.
_TABU_SIZE = 5000
# The methods that trail do the work that the leader did this many rounds before.
_LAG = 3
# An impatient search ends once it has done this many times the work that found its best.
_PATIENCE = 8


class Best(NamedTuple):
    """The best state found, its energy, when it was found, and by which method."""

    state: Array
    energy: float
    seconds_to_best: float
    method: str


def minimise(
    ising: Ising,
    *,
    seed: int,
    threads: int,
    deadline: float | None,
    patient: bool,
    target: float | None = None,
    start: Array | None = None,
    on_improvement: Callable[[Array, float], None] | None = None,
    stop: threading.Event | None = None,
) -> Best:
    """Search for the state of least energy, and return the best so far whenever it has to end.

    A model that graph reduction solves outright ends at once, since nothing is left to search.

    Args:
        ising: The model.
        seed: With `threads`, this decides the result of a search that the deadline does not press.
        threads: How many cores to use.
        deadline: A value of `time.monotonic` at which to end.
        patient: Whether to go on after the search has long stopped improving.
        target: An energy that is low enough to end at.
        start: A state of ±1 to improve on.
        on_improvement: Is called with each better state and its energy. The calls come one at a
            time, from any of the search's threads.
        stop: Ends the search when it is set.
    """
    progress = _Progress(ising, deadline, target, on_improvement, stop)
    random = np.random.default_rng(seed)
    if start is None:
        start = random_states(random, ising.size)
    else:
        start = checked_states(start, (ising.size,))
        progress.offer(start, "the starting state")
    start = ising.descend(start)
    progress.offer(start, "descent")

    elimination = eliminate(ising, progress.halted)
    start = start[elimination.kept]
    progress.offer(elimination.expand(start), "graph reduction")
    if elimination.core.size > 0 and not progress.halted():
        _Rounds(elimination, progress, start, random, threads).run(patient)
    return progress.best


class _Progress:
    """The best state of the whole model, shared by the threads, and the reasons to end."""

    def __init__(
        self,
        ising: Ising,
        deadline: float | None,
        target: float | None,
        on_improvement: Callable[[Array, float], None] | None,
        stop: threading.Event | None,
    ) -> None:
        self.began = time.monotonic()
        self.ising, self.on_improvement = ising, on_improvement
        self.deadline = math.inf if deadline is None else deadline
        self.target = -math.inf if target is None else target + ising.rounding
        self.stop = stop or threading.Event()
        self.abandoned = False
        self.best = Best(np.ones(ising.size, np.int8), math.inf, 0.0, "")
        self.lock = threading.Lock()

    def offer(self, state: Array, method: str) -> None:
        energy = self.ising.energy(state)
        with self.lock:
            if energy < self.best.energy:
                self.best = Best(state, energy, time.monotonic() - self.began, method)
                if self.on_improvement is not None:
                    self.on_improvement(state.copy(), energy)

    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def halted(self) -> bool:
        ended = self.abandoned or self.stop.is_set() or self.seconds_left() <= 0
        return ended or self.best.energy <= self.target


class _Rounds:
    """The search on the core that graph reduction leaves."""

    def __init__(
        self,
        elimination: Elimination,
        progress: _Progress,
        start: Array,
        random: np.random.Generator,
        threads: int,
    ) -> None:
        self.elimination, self.core, self.progress = elimination, elimination.core, progress
        self.random, self.threads = random, threads
        self.annealer = Annealer(self.core, dense_width=_DENSE_POPULATION)
        self.elite = [Found(start, self.core.energy(start), progress.best.method)]
        self.works: list[int] = []
        # The energy that each method reached with the work of each round. Ties go to the first.
        self.scores: dict[Method, dict[int, float]] = {methods.population_annealing: {}}
        self.scores[methods.annealing_and_merging] = {}
        if self.core.size <= _TABU_SIZE:
            self.scores[methods.tabu_search] = {}

    def run(self, patient: bool) -> None:
        work = _FIRST_SWEEPS * self.annealer.sweep_work
        enough = min(max(500, 20 * self.core.size), 10_000) * self.annealer.sweep_work
        with ThreadPoolExecutor(self.threads) as pool:
            try:
                while not self.progress.halted():
                    if not patient and sum(self.works) >= enough:
                        self._settle_ties()
                        return
                    began, before = time.monotonic(), self.elite[0].energy
                    self._play_round(pool, work)
                    if self.elite[0].energy < before - self.core.rounding:
                        enough = max(enough, _PATIENCE * sum(self.works))
                    work = self._next_work(work, seconds=time.monotonic() - began)
            finally:
                self.progress.abandoned = True

    def _play_round(self, pool: ThreadPoolExecutor, work: int) -> None:
        self.works.append(work)
        entries = self._entries()
        streams = self.random.spawn(len(entries))
        results = list(pool.map(self._attempt, entries, streams))
        for (method, level), found in zip(entries, results, strict=True):
            self.scores[method].setdefault(level, found.energy)
        self._admit(results)
        if work >= methods.MERGE_SWEEPS * self.annealer.sweep_work:
            states = np.array([found.state for found in self.elite])
            merged = merge(self.core, states, self.random, self.progress.halted)
            self._admit([Found(merged, self.core.energy(merged), "merging reads")])
            self._report(self.elite[0])

    def _entries(self) -> list[tuple[Method, int]]:
        """This round's attempts: the method of each, and the round whose work it does."""
        level = len(self.works) - 1
        leader = self._leader()
        entries = [(leader, level)] * self.threads
        if level >= _LAG:
            for method, scores in self.scores.items():
                if level - _LAG not in scores:
                    entries.append((method, level - _LAG))
        return entries

    def _leader(self) -> Method:
        """The method that did best at the greatest work that all have tried."""
        shared = set.intersection(*(set(scores) for scores in self.scores.values()))
        level = max(shared, default=None)
        if level is None:
            return methods.population_annealing
        return min(self.scores, key=lambda method: self.scores[method][level])

    def _attempt(self, entry: tuple[Method, int], random: np.random.Generator) -> Found:
        method, level = entry
        attempt = Attempt(
            self.annealer,
            work=self.works[level],
            start=self.elite[0].state,
            random=random,
            halted=self.progress.halted,
            report=self._report,
        )
        if not self.progress.halted():
            try:
                method(attempt)
            except BaseException:
                # The other threads must not run on to the end of the round.
                self.progress.abandoned = True
                raise
        return attempt.best

    def _report(self, found: Found) -> None:
        if found.energy < self.progress.best.energy + self.core.rounding:
            self.progress.offer(self.elimination.expand(found.state), found.method)

    def _admit(self, results: list[Found]) -> None:
        """Keep the best of all different states, to be merged."""
        different: dict[bytes, Found] = {}
        for found in self.elite + results:
            different.setdefault(found.state.tobytes(), found)
        self.elite = sorted(different.values(), key=lambda found: found.energy)[: GROUP // 2]

    def _next_work(self, work: int, seconds: float) -> int:
        """Twice the work, or all that fits if too little would be left for another round."""
        rounds_left = self.progress.seconds_left() / max(seconds, 1e-6)
        if rounds_left > 4:
            return 2 * work
        return max(int(0.9 * rounds_left * work), self.works[0])

    def _settle_ties(self) -> None:
        """Of equally good states, return the one that does not depend on which thread was first."""
        first, best = self.elite[0], self.progress.best
        state = self.elimination.expand(first.state)
        if self.progress.ising.energy(state) == best.energy:
            self.progress.best = best._replace(state=state, method=first.method)
