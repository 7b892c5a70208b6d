"""Remove the nodes whose best side is a simple function of their neighbours', without rounding."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from quboard.core.clock import Clock
from quboard.core.model import Array
from quboard.engines.exact_qubo.graph import Graph, Merging

_LEAST_SHARE = 0.002
"""A round costs a pass over the whole graph, which fewer nodes than this share do not repay."""


@dataclass(frozen=True, eq=False)
class Removal:
    """Nodes that were removed together, no two of them neighbours, with the edges that they had."""

    kept: Array
    removed_ends: Array
    kept_ends: Array
    weights: Array

    @property
    def labels(self) -> Array:
        """Each node's position in the smaller graph, or -1."""
        return np.where(self.kept, np.cumsum(self.kept) - 1, -1)

    @property
    def flips(self) -> Array:
        return np.zeros(len(self.kept), bool)

    def back(self, sides: Array) -> Array:
        """The state in which each removed node is on its better side."""
        whole, change = np.zeros(len(self.kept), bool), np.zeros(len(self.kept), self.weights.dtype)
        whole[self.kept] = sides
        signed = np.where(whole[self.kept_ends], -self.weights, self.weights)
        np.add.at(change, self.removed_ends, signed)
        return whole | (change < 0)


Step = Merging | Removal


def back(steps: Sequence[Step], sides: Array) -> Array:
    """The state of the first graph for one of the last, with the same energy."""
    for step in reversed(steps):
        sides = step.back(sides)
    return sides


def reduced(graph: Graph, clock: Clock) -> tuple[Graph, tuple[Step, ...]]:
    """A graph with the same least energy, and the steps that led to it.

    A node goes if it has at most three neighbours, or an edge as heavy as all its others together.
    """
    steps: list[Step] = []
    random = np.random.default_rng(0)
    while clock.left:
        sizes, heaviest = np.abs(graph.weights), np.zeros(graph.size, graph.weights.dtype)
        np.maximum.at(heaviest, graph.first, sizes)
        np.maximum.at(heaviest, graph.second, sizes)
        follows = 2 * heaviest >= graph.at_nodes(sizes)
        going = follows | (graph.degrees <= 3)
        if going.sum() <= _LEAST_SHARE * graph.size:
            break
        # Of two neighbours, the one with fewer edges goes first. Chance settles ties.
        ranks = graph.degrees + random.random(graph.size)
        later = np.where(ranks[graph.first] > ranks[graph.second], graph.first, graph.second)
        going[later[going[graph.first] & going[graph.second]]] = False
        graph, step = _without(graph, going, follows)
        steps.append(step)
    return graph, tuple(steps)


def _without(graph: Graph, going: Array, follows: Array) -> tuple[Graph, Removal]:
    touched = going[graph.first] | going[graph.second]
    first, second, weights = graph.first[touched], graph.second[touched], graph.weights[touched]
    centres = np.where(going[first], first, second)
    order = np.lexsort((-np.abs(weights), centres))
    centres, others, weights = centres[order], (first + second - centres)[order], weights[order]
    step = Removal(~going, centres, others, weights)
    # The position of the heaviest edge of each edge's centre.
    heads, led = np.searchsorted(centres, centres), follows[centres]

    # A follower is apart from its leader if their edge is negative, and hands it its other edges.
    apart = weights[heads[led]] < 0
    handed = np.where(apart, -weights[led], weights[led])
    constant = weights[led][apart].sum()

    # Any other has three edges. At its best it adds an amount that depends on which neighbour, if
    # any, is alone on its side, as a triangle on them does: the star-triangle transformation.
    corners, rays = others[~led].reshape(-1, 3), weights[~led].reshape(-1, 3)
    total = rays.sum(axis=1, keepdims=True)
    together = np.minimum(total, 0)
    alone = np.minimum(rays, total - rays) - together
    twice_opposite = alone.sum(axis=1, keepdims=True) - 2 * alone

    ends = [graph.first[~touched], others[heads[led]], corners[:, [1, 2, 0]].ravel()]
    other_ends = [graph.second[~touched], others[led], corners[:, [2, 0, 1]].ravel()]
    doubled = [2 * graph.weights[~touched], 2 * handed, twice_opposite.ravel()]
    smaller = Graph.of(
        int(step.kept.sum()),
        step.labels[np.concatenate(ends)],
        step.labels[np.concatenate(other_ends)],
        np.concatenate(doubled),
        graph.worth(constant + together.sum()),
        graph.unit / 2,
    )
    return smaller, step
