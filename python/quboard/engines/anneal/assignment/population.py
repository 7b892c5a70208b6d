"""A memetic search: permutations are crossed, and each child is improved by swaps."""

from __future__ import annotations

from collections.abc import Generator

import numpy as np

from quboard.engines.anneal.assignment import swaps
from quboard.engines.anneal.assignment.anytime import SLICE, Array, Incumbent, Search
from quboard.engines.anneal.assignment.matrices import Matrices, Problem

_MEMBERS = 12

Improvement = Generator[float, None, tuple[float, Array]]
"""Yields work as a Search does, and returns the best value and permutation that it met."""


class MemeticSearch:
    """One thread's population."""

    def __init__(
        self,
        problem: Problem,
        matrices: Matrices,
        incumbent: Incumbent,
        random: np.random.Generator,
    ) -> None:
        self.problem, self.matrices = problem, matrices
        self.incumbent, self.random = incumbent, random
        self.walker = swaps.Walker.of(matrices, seed=int(random.integers(2**63)))
        layers, size = len(matrices.flows), problem.size
        self.swap_work = layers * size * size * matrices.linear.itemsize // 16 + 50
        self.step_work = 2 * self.swap_work + 10 * size

    def run(self) -> Search:
        """Evolve one population after another, each with twice the effort for a child."""
        effort = 4
        while True:
            yield from self._evolve(effort)
            effort = min(2 * effort, 4096)

    def _evolve(self, effort: int) -> Search:
        size = self.problem.size
        members = []
        for _ in range(_MEMBERS):
            members.append((yield from self._improve(self.random.permutation(size), effort)))
        failures = 0
        while failures < 2 * _MEMBERS:
            mother, father = self.random.choice(_MEMBERS, 2, replace=False)
            child = self._cross(members[mother][1], members[father][1])
            value, places = yield from self._improve(child, effort)
            # A child competes with a member that it resembles, which keeps the population varied.
            differences = [np.count_nonzero(places != other) for _, other in members]
            rival = int(np.argmin(differences))
            if differences[rival] > size * 0.2:
                rival = int(np.argmax([other for other, _ in members]))
            if value < members[rival][0]:
                members[rival], failures = (value, places), 0
            else:
                failures += 1

    def _cross(self, mother: Array, father: Array) -> Array:
        """Take the places of half the facilities from one parent, and others from the second."""
        size = self.problem.size
        child = np.where(self.random.random(size) < 0.5, mother, -1)
        taken = np.zeros(size, bool)
        taken[child[child >= 0]] = True
        inherits = (child < 0) & ~taken[father]
        child[inherits] = father[inherits]
        taken[father[inherits]] = True
        child[child < 0] = self.random.permutation(np.flatnonzero(~taken))
        return child

    def _improve(self, places: Array, effort: int) -> Improvement:
        self.walker.places[:] = places
        swaps.place(self.matrices, self.walker)
        if self.random.random() < 0.3:
            return (yield from self._anneal(effort))
        return (yield from self._tabu_search(effort))

    def _tabu_search(self, effort: int) -> Improvement:
        size = self.problem.size
        steps, stride = effort * size, max(1, SLICE // self.step_work)
        tenure = 1 + int(size * self.random.uniform(0.5, 2))
        for first in range(0, steps, stride):
            last = min(steps, first + stride)
            swaps.tabu_search(self.matrices, self.walker, first, last, tenure)
            result = self._offer("memetic tabu search")
            yield (last - first) * self.step_work + 100_000
        return result

    def _anneal(self, effort: int) -> Improvement:
        size = self.problem.size
        scale = np.abs(self.walker.changes[np.tril_indices(size, -1)]).mean()
        temperatures = np.geomspace(0.15, 0.03, effort * size // 4) * scale
        stride = max(1, SLICE // (size * size * (4 + self.swap_work // 20)))
        for first in range(0, len(temperatures), stride):
            part = temperatures[first : first + stride]
            made = swaps.anneal(self.matrices, self.walker, part)
            result = self._offer("memetic annealing")
            yield made * self.swap_work + 3 * len(part) * size * size + 100_000
        return result

    def _offer(self, method: str) -> tuple[float, Array]:
        places = self.walker.best_places.astype(np.int64)
        value = self.problem.value(places)
        self.incumbent.offer(places, value, method)
        return value, places
