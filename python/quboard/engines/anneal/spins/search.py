"""The anytime search: rounds of growing length, most of each given to the method that does best."""

from __future__ import annotations

import math
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import NamedTuple

import numpy as np

from quboard.engines.anneal.spins import methods
from quboard.engines.anneal.spins.ising import Array, Ising, random_states
from quboard.engines.anneal.spins.merging import GROUP, merge, merge_work
from quboard.engines.anneal.spins.methods import Attempt, Found, Method
from quboard.engines.anneal.spins.reduction import Elimination, eliminate
from quboard.engines.anneal.spins.replicas import Annealer

_FIRST_SWEEPS = 32
_FIRST_WORK = (200_000, 100_000_000)
# The methods that trail do the work that the leader did this many rounds before.
_LAG = 2
# The last round begins once the time that is left would hold fewer rounds like the latest.
_LAST_ROUND = 10
# An impatient search ends once it has done this many times the work that found its best.
_PATIENCE = 8
# Before that it gives the model a fair try: sweeps in step with its size, up to this much work.
_FAIR_TRY = 500_000_000


class Best(NamedTuple):
    """The best state found, its energy, and the method that found it."""

    state: Array
    energy: float
    method: str


def minimise(
    ising: Ising,
    *,
    seed: int,
    threads: int,
    deadline: float | None,
    patient: bool,
    target: float | None = None,
    on_improvement: Callable[[Array, float], None] | None = None,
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
        on_improvement: Is called with each better state and its energy. The calls come one at a
            time, from any of the search's threads.
    """
    offset, (ising, unit) = ising.offset, ising.normalised

    def report(state: Array, energy: float) -> None:
        if on_improvement is not None:
            on_improvement(state, offset + unit * energy)

    if target is not None:
        target = (target - offset + 1e-15 * abs(offset)) / unit
    progress = _Progress(ising, deadline, target, report)
    random = np.random.default_rng(seed)
    start = ising.descend(random_states(random, ising.size))
    progress.offer(start, "descent")

    elimination = eliminate(ising, progress.halted)
    start = start[elimination.kept]
    progress.offer(elimination.expand(start), "graph reduction")
    if elimination.core.size > 0 and not progress.halted():
        _Rounds(elimination, progress, start, random, threads).run(patient)
    return progress.best._replace(energy=offset + unit * progress.best.energy)


class _Progress:
    """The best state of the whole model, shared by the threads, and the reasons to end."""

    def __init__(
        self,
        ising: Ising,
        deadline: float | None,
        target: float | None,
        on_improvement: Callable[[Array, float], None] | None,
    ) -> None:
        self.ising, self.on_improvement = ising, on_improvement
        self.deadline = math.inf if deadline is None else deadline
        self.target = -math.inf if target is None else target + ising.rounding
        self.abandoned = False
        self.best = Best(np.ones(ising.size, np.int8), math.inf, "")
        self.lock = threading.Lock()

    def offer(self, state: Array, method: str) -> None:
        energy = self.ising.energy(state)
        with self.lock:
            if energy < self.best.energy:
                self.best = Best(state, energy, method)
                if self.on_improvement is not None:
                    self.on_improvement(state.copy(), energy)

    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def halted(self) -> bool:
        return self.abandoned or self.seconds_left() <= 0 or self.best.energy <= self.target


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
        self.annealer = Annealer(self.core)
        self.elite = [Found(start, self.core.energy(start), progress.best.method)]
        self.leader = methods.worth_trying(self.annealer, work=0)[0]
        # The work of each round, and the energy that each method reached with that work.
        self.works: list[int] = []
        self.scores: dict[Method, dict[int, float]] = defaultdict(dict)

    def run(self, patient: bool) -> None:
        work = int(np.clip(_FIRST_SWEEPS * self.annealer.sweep_work, *_FIRST_WORK))
        enough = min(max(500, 20 * self.core.size) * self.annealer.sweep_work, _FAIR_TRY)
        is_last = False
        with ThreadPoolExecutor(self.threads) as pool:
            try:
                while not self.progress.halted():
                    if not patient and sum(self.works) >= enough:
                        self._settle_ties()
                        return
                    before = self.elite[0].energy
                    seconds = self._play_round(pool, work, with_rivals=not is_last)
                    if self.elite[0].energy < before - self.core.rounding:
                        enough = max(enough, _PATIENCE * sum(self.works))
                    # The last round takes all the time that is left, since long anneals do best.
                    rounds_left = self.progress.seconds_left() / max(seconds, 1e-6)
                    is_last = rounds_left < _LAST_ROUND
                    work = max(int(work * (rounds_left if is_last else 2)), self.works[0])
            finally:
                self.progress.abandoned = True

    def _play_round(self, pool: ThreadPoolExecutor, work: int, with_rivals: bool) -> float:
        """Run the leader on every thread and its rivals once. Returns the leader's seconds."""
        level = len(self.works)
        self.works.append(work)
        if with_rivals and level >= _LAG:
            worth_trying = methods.worth_trying(self.annealer, self.works[level - _LAG])
            rivals = [method for method in worth_trying if level - _LAG not in self.scores[method]]
            self._run(pool, rivals, level - _LAG)
            self._choose_leader(level - _LAG)
        began = time.monotonic()
        self._run(pool, [self.leader] * self.threads, level)
        seconds = time.monotonic() - began
        if work >= 4 * merge_work(self.core):
            states = np.array([found.state for found in self.elite])
            merged = merge(self.core, states, work // 16, self.random, self.progress.halted)
            self._admit([Found(merged, self.core.energy(merged), "merging reads")])
            self._report(self.elite[0])
        return seconds

    def _choose_leader(self, level: int) -> None:
        """Hand the lead to a method that beat all that the leader did with as much work or less."""
        records = {
            method: min((scores[tried] for tried in scores if tried <= level), default=math.inf)
            for method, scores in self.scores.items()
        }
        challenger = min(records, key=records.__getitem__)
        if records[challenger] < records[self.leader] - self.core.rounding:
            self.leader = challenger

    def _run(self, pool: ThreadPoolExecutor, entrants: list[Method], level: int) -> None:
        """Run methods side by side, each with the work of one round, and keep what they find."""
        attempts = [
            Attempt(
                annealer=self.annealer,
                work=self.works[level],
                deadline=self.progress.deadline,
                random=random,
                halted=self.progress.halted,
                report=self._report,
            )
            for random in self.random.spawn(len(entrants))
        ]
        running = [pool.submit(*entry) for entry in zip(entrants, attempts, strict=True)]
        for future in as_completed(running):
            future.result()
        for method, attempt in zip(entrants, attempts, strict=True):
            # One attempt is scored, since the best of several would favour the leader.
            self.scores[method].setdefault(level, attempt.energy)
        self._admit([attempt.best for attempt in attempts if attempt.best is not None])

    def _report(self, found: Found) -> None:
        if found.energy < self.progress.best.energy + self.core.rounding:
            self.progress.offer(self.elimination.expand(found.state), found.method)

    def _admit(self, results: list[Found]) -> None:
        """Keep the best of all different states, to be merged."""
        different: dict[bytes, Found] = {}
        for found in self.elite + results:
            different.setdefault(found.state.tobytes(), found)
        self.elite = sorted(different.values(), key=lambda found: found.energy)[: GROUP // 2]

    def _settle_ties(self) -> None:
        """Of equally good states, return the one that does not depend on which thread was first."""
        first, best = self.elite[0], self.progress.best
        state = self.elimination.expand(first.state)
        if self.progress.ising.energy(state) == best.energy:
            self.progress.best = best._replace(state=state, method=first.method)
