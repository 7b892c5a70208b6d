"""The search tree of one connected graph: its open nodes, and the tasks that work on them."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from fractions import Fraction

import numpy as np

from quboard.core.clock import Clock
from quboard.core.incumbent import Incumbent
from quboard.core.model import Array
from quboard.engines.exact_qubo.graph import Graph
from quboard.engines.exact_qubo.node import Node
from quboard.engines.exact_qubo.subtree import Dive, Remainder, explore, relaxation_for
from quboard.runtime.tasks import Workers

_DIVE_SECONDS = 0.5
_ROOMY_BYTES, _MOST_BYTES = 2**28, 2**30
"""Past the first the deepest node goes next, which adds few. At the second the search ends."""


class Tree:
    """Branch and bound. A node stays here until its task is back, so a lost task loses nothing."""

    def __init__(
        self, graph: Graph, random: np.random.Generator, on_change: Callable[[], object]
    ) -> None:
        self.graph, self.relaxation, self.visited = graph, relaxation_for(graph), 0
        self.methods: set[str] = set()
        self._random = random
        self._open = [Node(graph, graph.trivial_bound)]
        self._running: dict[Future[Remainder], Node] = {}
        self.best = Incumbent[Array](on_change=on_change)
        self.offer(np.zeros(graph.size, bool))
        self.best.raise_bound(graph.trivial_bound)

    def offer(self, sides: Array) -> None:
        self.best.offer(sides, self.graph.energy(sides))

    @property
    def can_go_on(self) -> bool:
        """Whether it is unproved, and there are a method and the memory for more work."""
        return not self.best.is_proved and bool(self.relaxation) and self._bytes < _MOST_BYTES

    def search(self, clock: Clock, workers: Workers, should_pause: Callable[[], bool]) -> None:
        """Work until there is a proof, the time is up or, between tasks, it should pause."""
        while True:
            goes_on = self.can_go_on and clock.left and not should_pause()
            if goes_on and not self._running and (len(self._open) == 1 or workers.is_alone):
                # Here it can report while it works, which a root of minutes must.
                dive = self._next_dive(clock, workers)
                self._take(explore(dive, self._raise_bound))
            elif goes_on and self._open and len(self._running) < workers.count:
                dive = self._next_dive(clock, workers)
                self._running[workers.submit(explore, dive)] = dive.node
            elif not self._running:
                return
            elif finished := workers.first_finished(self._running, clock.left + _DIVE_SECONDS):
                del self._running[finished[0]]
                self._take(finished[1])
            else:
                self._open += self._running.values()
                self._running.clear()

    def _next_dive(self, clock: Clock, workers: Workers) -> Dive:
        if self._bytes < _ROOMY_BYTES:
            node = min(self._open, key=lambda each: (each.bound, -each.depth))
        else:
            node = max(self._open, key=lambda each: each.depth)
        self._open.remove(node)
        # While workers lack nodes, each task does just one.
        is_wanted = len(self._open) + len(self._running) + 1 < 2 * workers.count
        seconds, seed = 0.0 if is_wanted else _DIVE_SECONDS, int(self._random.integers(2**63))
        assert self.relaxation and self.best.answer is not None
        energy = Fraction(self.best.value)
        return Dive(node, self.relaxation, self.best.answer, energy, seconds, clock.left, seed)

    def _take(self, remainder: Remainder) -> None:
        self.visited += remainder.visited
        self.methods |= remainder.relaxations
        self.best.offer(remainder.sides, remainder.energy)
        nodes = self._open + remainder.open_nodes
        self._open = [node for node in nodes if node.bound < self.best.value]
        self._raise_bound(Fraction(self.best.value))

    def _raise_bound(self, elsewhere: Fraction) -> None:
        """Given a bound on all the states that are in no open or running node."""
        nodes = (*self._open, *self._running.values())
        self.best.raise_bound(min([elsewhere, *(node.bound for node in nodes)]))

    @property
    def _bytes(self) -> int:
        return sum(node.bytes for node in self._open)
