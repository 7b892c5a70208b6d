"""The whole search: reduce the graph, split it into components, and settle or bound each."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np

from quboard.core.clock import Clock
from quboard.core.incumbent import Incumbent, Number
from quboard.core.model import Array, Family, Model, Objective, Variables
from quboard.core.solver import Settings, ignore
from quboard.engines.exact_qubo import large
from quboard.engines.exact_qubo.graph import Graph
from quboard.engines.exact_qubo.reduction import back, reduced
from quboard.engines.exact_qubo.subtree import CYCLES, MOST_FOR_BOTH, SEMIDEFINITE, settle
from quboard.engines.exact_qubo.tree import Tree
from quboard.runtime.tasks import Workers

_HEURISTIC_SHARE = 0.1
_SECONDS_A_NODE = 5e-4
"""What the heuristic gets at first, within its share."""
_FIRST_PAUSE_SECONDS = 2.0
_LARGE = 400
"""With so many nodes a root may take all the time, so the plain semidefinite bound is first."""
_TRIAL_SHARE, _TRIAL_SECONDS = 0.1, 2.0
"""Before that, cycles get this long on a sparse graph. On a lattice they are far stronger."""


class GraphSearch:
    """Its ``best`` has a state of the graph and a proved bound at all times.

    Args:
        graph: What to minimise.
        settings: The time, the seed and the heuristic.
        target: An energy that is low enough to end at.
        on_change: Is called with the search after each better state or bound.
    """

    def __init__(
        self,
        graph: Graph,
        settings: Settings,
        target: Number,
        on_change: Callable[[GraphSearch], None],
    ) -> None:
        self._graph, self._settings, self._on_change = graph, settings, on_change
        self.clock, self._random = Clock(settings.time_limit), np.random.default_rng(settings.seed)
        self.best = Incumbent[Array](target=target)
        self._methods: dict[str, None] = {}
        self._trees: list[tuple[Array, Tree]] = []
        self._core, self._steps = reduced(graph, self.clock)
        # The sides and the energy of the components that are settled, and a bound on the others.
        self._sides, self._settled = np.zeros(self._core.size, bool), self._core.constant
        self._unseen = self._core.trivial_bound - self._core.constant
        if self._steps:
            self._methods["reduction"] = None

    @property
    def methods(self) -> list[str]:
        """Those that have run."""
        in_trees = (method for _, tree in self._trees for method in sorted(tree.methods))
        return list(dict.fromkeys([*self._methods, *in_trees]))

    @property
    def visited(self) -> int:
        return sum(tree.visited for _, tree in self._trees)

    def run(self, start: Array | None, workers: Workers) -> None:
        if start is not None:
            self.best.offer(start, self._graph.energy(start))
        self._gather()
        self._settle_components()
        trees = sorted((tree for _, tree in self._trees), key=lambda tree: tree.graph.size)
        if start is not None:
            for step in self._steps:
                start = start[step.labels >= 0]
            for nodes, tree in self._trees:
                tree.offer(start[nodes])
        edges = sum(len(tree.graph.weights) for tree in trees)
        for tree in trees:
            share = _HEURISTIC_SHARE * len(tree.graph.weights) / edges
            seconds = min(share * self.clock.limit, _SECONDS_A_NODE * tree.graph.size)
            self._improve(tree, seconds, use_all_time=False)
        # Each gets a fair share first, so that a hard one does not leave the others without bounds.
        for done, tree in enumerate(trees):
            clock = Clock(self.clock.left / (len(trees) - done))
            self._bound_if_large(tree, clock, workers)
            self._search(tree, clock, workers)
        for tree in trees:
            self._search(tree, self.clock, workers)

    def _is_over(self) -> bool:
        return not self.clock.left or self.best.has_reached_target or self.best.is_proved

    def _settle_components(self) -> None:
        for nodes, part in self._core.components():
            if self._is_over():
                break
            if settled := settle(part, is_root=True):
                self._sides[nodes], self._methods[settled[1]] = settled[0], None
                self._settled += part.energy(settled[0])
            else:
                self._trees.append((nodes, Tree(part, self._random, self._gather)))
            self._unseen -= part.trivial_bound
        self._gather()

    def _gather(self) -> None:
        """Put the components' best states and bounds together."""
        before = self.best.value, self.best.bound
        energy = self._settled + sum(tree.best.value for _, tree in self._trees)
        if self.best.is_improved_by(energy):
            for nodes, tree in self._trees:
                self._sides[nodes] = tree.best.answer
            self.best.offer(back(self._steps, self._sides.copy()), energy)
        bounds = (min(tree.best.bound, tree.best.value) for _, tree in self._trees)
        self.best.raise_bound(self._settled + self._unseen + sum(bounds))
        if (self.best.value, self.best.bound) != before:
            self._on_change(self)

    def _improve(self, tree: Tree, seconds: float, *, use_all_time: bool) -> None:
        """Run the heuristic on a component, as a model with one binary for each node."""
        graph, heuristic = tree.graph, self._settings.heuristic
        if heuristic is None or self._is_over() or tree.best.is_proved:
            return
        variables = Variables.binaries(Family("x", (graph.size,)))
        products = graph.first, graph.second, -2 * graph.shares
        objective = Objective(graph.at_nodes(graph.shares), *products)
        settings = replace(
            self._settings.within(self.clock, seconds),
            seed=int(self._random.integers(2**31)),
            target=None,
            start=None,
            use_all_time=use_all_time,
            report=ignore,
        )
        found = heuristic(Model.of(variables, objective=objective), settings)
        if found.point is not None:
            tree.offer(found.point > 0.5)

    def _bound_if_large(self, tree: Tree, clock: Clock, workers: Workers) -> None:
        if tree.graph.size < _LARGE:
            return
        if tree.relaxation == CYCLES and tree.graph.size > MOST_FOR_BOTH:
            self._search(tree, Clock(min(_TRIAL_SECONDS, _TRIAL_SHARE * clock.left)), workers)
        if not self._is_over() and not tree.best.is_proved:
            for bound in large.bounds(tree.graph, Fraction(tree.best.bound), clock, self._random):
                self._methods[SEMIDEFINITE] = None
                tree.best.raise_bound(bound)

    def _search(self, tree: Tree, clock: Clock, workers: Workers) -> None:
        """Branch and bound. Each time that it has run twice as long, the heuristic gets a turn."""
        while clock.left and tree.can_go_on and not self._is_over():
            turn = Clock(max(_FIRST_PAUSE_SECONDS, self.clock.spent))
            tree.search(clock, workers, partial(self._should_pause, turn))
            if clock.left:
                self._improve(tree, _HEURISTIC_SHARE * turn.spent, use_all_time=True)

    def _should_pause(self, turn: Clock) -> bool:
        return not turn.left or self._is_over()
