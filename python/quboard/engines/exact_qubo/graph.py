"""The Graph: a cut to minimise, in whole numbers, and the smaller graphs that are made from it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from quboard.core.model import Array
from quboard.core.objective import pair_keys

EPSILON = float(np.finfo(float).eps)
"""Twice the relative error of one operation on floats."""
_INT64_TOTAL = 2**58
"""Weights that add up to less are held as int64, with room for what a reduction adds."""


@dataclass(frozen=True, eq=False)
class Graph:
    """The energy ``constant + unit * (the weight of the edges between the two sides)``.

    A state is a boolean for each node, its side. ``Graph.of`` builds a graph from any edges.

    Args:
        size: The number of nodes.
        first: Each edge's lower node. Edges are sorted, and none is repeated.
        second: Its higher node.
        weights: Coprime and not zero: int64, or Python integers where those might overflow.
        constant: The energy with all nodes on one side.
        unit: What a weight of 1 is worth. It is positive.
    """

    size: int
    first: Array
    second: Array
    weights: Array
    constant: Fraction
    unit: Fraction

    @classmethod
    def of(
        cls,
        size: int,
        first: Array,
        second: Array,
        weights: Array,
        constant: Fraction = Fraction(),
        unit: Fraction = Fraction(1),
    ) -> Graph:
        """The graph in which parallel edges are added up, and loops are left out."""
        real = first != second
        keys, weights = pair_keys(first[real], second[real], size), narrowest(weights[real])
        order = np.argsort(keys, kind="stable")
        starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        weights = np.add.reduceat(weights[order], starts)
        keys, weights = keys[order[starts]][weights != 0], weights[weights != 0]
        divisor = abs(int(np.gcd.reduce(weights, initial=0))) or 1
        first, second = (ends.astype(np.int32) for ends in np.divmod(keys, max(size, 1)))
        return cls(size, first, second, narrowest(weights // divisor), constant, unit * divisor)

    def energy(self, sides: Array) -> Fraction:
        return self.worth(self.weights[sides[self.first] != sides[self.second]].sum())

    def worth(self, weight: int) -> Fraction:
        """The energy of a cut of this weight."""
        return self.constant + self.unit * int(weight)

    @property
    def trivial_bound(self) -> Fraction:
        """The energy if all the negative edges could be cut, and no other."""
        return self.worth(self.weights[self.weights < 0].sum())

    def at_nodes(self, amounts: Array) -> Array:
        """For each node, the exact sum of an amount over its edges."""
        sums = np.zeros(self.size, amounts.dtype)
        np.add.at(sums, self.first, amounts)
        np.add.at(sums, self.second, amounts)
        return sums

    @cached_property
    def degrees(self) -> Array:
        return self.at_nodes(np.ones(len(self.weights), np.int64))

    @cached_property
    def step(self) -> int:
        """Every cut's weight is a multiple of this. It is 2 if each node's own cut is even."""
        return 1 if (self.at_nodes(self.weights) % 2).any() else 2

    @cached_property
    def largest(self) -> int:
        return int(np.abs(self.weights).max(initial=1))

    @cached_property
    def shares(self) -> Array:
        """The weights as floats, the largest being 1. Relaxations count in these."""
        return (self.weights / self.largest).astype(float)

    def proved(self, bound: float) -> Fraction:
        """The least energy that a state can have, given a lower bound on the shares of a cut."""
        if not math.isfinite(bound):
            return self.trivial_bound
        rounding = 4 * EPSILON * float(np.abs(self.shares).sum())
        weight = (Fraction(bound) - Fraction(rounding)) * self.largest
        return self.worth(self.step * math.ceil(weight / self.step))

    def cutoff(self, energy: Fraction) -> float:
        """About the bound on the shares above which no state has less than this energy."""
        steps = math.ceil((energy - self.constant) / self.unit / self.step) - 1
        furthest = 10**100 * self.largest
        return max(-furthest, min(steps * self.step, furthest)) / self.largest

    def matrix(self, amounts: Array) -> sparse.csr_array:
        """The symmetric matrix with an amount for each edge."""
        upper = sparse.csr_array((amounts, (self.first, self.second)), (self.size, self.size))
        return sparse.csr_array(upper + upper.T)

    def parts(self, labels: Array) -> Iterator[tuple[Array, Graph]]:
        """For each label with edges within it: its nodes, and their graph without a constant."""
        count = int(labels.max(initial=0)) + 1
        inner = np.flatnonzero(labels[self.first] == labels[self.second])
        position = np.empty(self.size, np.int64)
        for nodes, among in zip(
            _grouped(labels, count), _grouped(labels[self.first[inner]], count), strict=True
        ):
            if len(edges := inner[among]):
                position[nodes] = np.arange(len(nodes))
                ends = position[self.first[edges]], position[self.second[edges]]
                yield nodes, Graph.of(len(nodes), *ends, self.weights[edges], unit=self.unit)

    def components(self) -> Iterator[tuple[Array, Graph]]:
        return self.parts(_connected(self.size, self.first, self.second))


def narrowest(whole: Array) -> Array:
    """Whole numbers as int64 if their sums are safe in it, and else as Python integers."""
    try:
        fits = np.abs(whole.astype(float)).sum() < _INT64_TOTAL
    except OverflowError:
        fits = False
    return whole.astype(np.int64 if fits else object, copy=False)


def _grouped(labels: Array, count: int) -> list[Array]:
    ends = np.cumsum(np.bincount(labels, minlength=count))
    return np.split(np.argsort(labels, kind="stable"), ends[:-1])


def _connected(size: int, first: Array, second: Array) -> Array:
    links = sparse.csr_array((np.ones(len(first), bool), (first, second)), (size, size))
    return csgraph.connected_components(links, directed=False)[1]


@dataclass(frozen=True, eq=False)
class Merging:
    """Nodes that move together: each takes the side of its label, or if flipped the other."""

    labels: Array
    flips: Array

    @classmethod
    def of(cls, size: int, first: Array, second: Array, apart: Array) -> Merging | None:
        """The merging that keeps each pair apart or together, or None if no state does."""
        # Node i on the other side is node size + i.
        ends = np.concatenate([first, first + size])
        others = np.concatenate([second + size * apart, second + size * ~apart])
        own, opposite = _connected(2 * size, ends, others).reshape(2, size)
        if (own == opposite).any():
            return None
        return cls(np.unique(np.minimum(own, opposite), return_inverse=True)[1], own > opposite)

    @property
    def size(self) -> int:
        return int(self.labels.max()) + 1

    def joining(self, one: int, other: int, apart: bool) -> Merging:
        """This merging with two nodes of different labels kept apart, or together, as well."""
        moved = self.labels == self.labels[other]
        turn = self.flips[one] ^ self.flips[other] ^ apart
        labels = np.unique(np.where(moved, self.labels[one], self.labels), return_inverse=True)[1]
        return Merging(labels, self.flips ^ (moved & turn))

    def applied(self, graph: Graph) -> Graph:
        """The graph of the labels, whose states have the energies of those that they stand for."""
        turned = self.flips[graph.first] != self.flips[graph.second]
        ends = self.labels[graph.first], self.labels[graph.second]
        weights = np.where(turned, -graph.weights, graph.weights)
        return Graph.of(self.size, *ends, weights, graph.energy(self.flips), graph.unit)

    def back(self, sides: Array) -> Array:
        return sides[self.labels] ^ self.flips
