"""Cycle inequalities, and the search for violated ones.

A cut meets a cycle in an even number of edges. So for an odd set F of a cycle's edges, the sum of
x over F less its sum over the others is at most |F| - 1. Give an edge the length 1 - x in F and x
outside it: the inequality is violated if the cycle is shorter than 1 (Barahona and Mahjoub).
"""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse

from quboard.core.model import Array
from quboard.engines.compiled import helper, kernel
from quboard.engines.exact_qubo.graph import Graph

_LEAST_VIOLATION = 1e-4
_TOLL = 1e-3
_FIRST_REACH = 64
"""How many nodes a search from one source settles at first."""


class Separator:
    """Finds violated cycle inequalities, as rows with 1 on the edges of F and -1 on the others."""

    def __init__(self, graph: Graph, random: np.random.Generator) -> None:
        self._graph, self._random = graph, random
        numbered = graph.matrix(np.arange(1, len(graph.weights) + 1))
        self._arc_starts, self._heads, self._edges = (
            each.astype(np.int64) for each in (numbered.indptr, numbered.indices, numbered.data - 1)
        )
        # Of cycles that are equally violated, those with few and heavy edges raise the bound most.
        sizes = np.abs(graph.shares)
        self._tolls = _TOLL * (1 - np.log(np.maximum(sizes, 1e-9)))
        self._reach = _FIRST_REACH

    def violated(self, values: Array) -> sparse.csr_array:
        """Some of them, from a search that widens while it finds few."""
        size, tolls = self._graph.size, self._tolls
        while True:
            rows = self._search(values, tolls * self._random.uniform(1, 1.2, len(tolls)))
            is_widest = self._reach >= size
            if rows.shape[0] < size / 8 and not is_widest:
                self._reach *= 2
            elif rows.shape[0] or tolls is not self._tolls:
                return rows
            else:
                tolls = tolls * 1e-5

    def _search(self, values: Array, tolls: Array) -> sparse.csr_array:
        size, edges = self._graph.size, len(values)
        quota = 2 * (edges // size + 1)
        starts, terms = np.zeros(quota * size + 1, np.int64), np.empty(32 * edges, np.int64)
        count = _short_odd_cycles(
            self._arc_starts,
            self._heads,
            self._edges,
            np.clip(values, 0, 1),
            tolls,
            self._random.permutation(size),
            self._reach,
            quota,
            np.full((7, size + 1), -1),
            np.empty((2, size)),
            np.zeros(edges, np.int64),
            starts,
            terms,
        )
        columns, in_set = np.divmod(terms[: starts[count]], 2)
        rows = sparse.csr_array((2.0 * in_set - 1, columns, starts[: count + 1]), (count, edges))
        codes = self._random.integers(2**40, size=edges).astype(float)
        return rows[np.unique(rows @ codes, return_index=True)[1]]


def limits(rows: sparse.csr_array) -> Array:
    """Each row's |F| - 1."""
    return (np.diff(rows.indptr) + rows.sum(axis=1)) / 2 - 1


@helper
def _sift(heap: Array, places: Array, keys: Array, count: Any, node: int, place: Any) -> None:
    """Put a node in a binary heap, starting from a place that is free."""
    while place and keys[heap[(place - 1) // 2]] > keys[node]:
        heap[place] = heap[(place - 1) // 2]
        places[heap[place]], place = place, (place - 1) // 2
    while 2 * place + 1 < count:
        child = 2 * place + 1
        if child + 1 < count and keys[heap[child + 1]] < keys[heap[child]]:
            child += 1
        if keys[heap[child]] >= keys[node]:
            break
        heap[place] = heap[child]
        places[heap[place]], place = place, child
    heap[place], places[node] = node, place


@kernel
def _short_odd_cycles(
    arc_starts: Array,
    heads: Array,
    edges: Array,
    values: Array,
    tolls: Array,
    sources: Array,
    reach: int,
    quota: int,
    labels: Array,
    distances: Array,
    closed: Array,
    starts: Array,
    terms: Array,
) -> int:
    """Grow a tree of shortest paths from each source, and close cycles through the source.

    A term is twice its edge, plus 1 if the edge is in F. Returns the number of cycles.
    """
    seen_from, parents, arrivals, parities = labels[0], labels[1], labels[2], labels[3]
    branches, heap, places = labels[4], labels[5], labels[6]
    # The keys are the lengths with the tolls.
    lengths, keys = distances[0], distances[1]
    count, end = 0, 0
    for source in sources:
        seen_from[source], parities[source], branches[source] = source, 0, source
        lengths[source], keys[source], heap[0] = 0.0, 0.0, source
        waiting, settled, enough = np.int64(1), 0, count + quota
        while waiting and settled < reach and count < enough:
            node, waiting, settled = heap[0], waiting - 1, settled + 1
            _sift(heap, places, keys, waiting, heap[waiting], np.int64(0))
            places[node] = -1
            for arc in range(arc_starts[node], arc_starts[node + 1]):
                other, edge = heads[arc], edges[arc]
                value, is_seen = values[edge], seen_from[other] == source
                if is_seen and places[other] < 0:
                    in_set = 1 ^ parities[node] ^ parities[other]
                    length = lengths[node] + lengths[other] + (1 - value if in_set else value)
                    if (
                        length < 1 - _LEAST_VIOLATION
                        and branches[node] != branches[other]
                        and arrivals[node] // 2 != edge
                        and not closed[edge]
                        and count < enough
                        and end + settled < len(terms)
                    ):
                        terms[end], closed[edge], end = 2 * edge + in_set, 1, end + 1
                        for tip in (node, other):
                            while tip != source:
                                terms[end], tip, end = arrivals[tip], parents[tip], end + 1
                        count += 1
                        starts[count] = end
                    continue
                step = min(value, 1 - value)
                key = keys[node] + step + tolls[edge]
                if lengths[node] + step < 0.5 and (not is_seen or key < keys[other]):
                    if not is_seen:
                        seen_from[other], places[other], waiting = source, waiting, waiting + 1
                    in_set = np.int64(value > 0.5)
                    lengths[other], keys[other] = lengths[node] + step, key
                    parents[other], arrivals[other] = node, 2 * edge + in_set
                    parities[other] = parities[node] ^ in_set
                    branches[other] = other if node == source else branches[node]
                    _sift(heap, places, keys, waiting, other, places[other])
    return count
