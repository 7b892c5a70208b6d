"""The best state of a thin graph, by eliminating one node after another into tables."""

from __future__ import annotations

import heapq

import numpy as np

from quboard.core.model import Array
from quboard.engines.exact_qubo.graph import Graph

_WIDEST = 21
_PYTHON_INTEGER_COST = 16
"""How many times slower a table of Python integers is than one of int64."""


def eliminate(graph: Graph, most_entries: int) -> Array | None:
    """A state of least energy, or None if the tables would have more entries than this."""
    if graph.weights.dtype == object:
        most_entries //= _PYTHON_INTEGER_COST
    order = _least_degree_order(graph, most_entries)
    if order is None:
        return None
    rank = np.argsort(order)
    # Nodes go by their rank here. A table waits with the first of its nodes, which are ascending.
    waiting: list[list[tuple[list[int], Array]]] = [[] for _ in order]
    edges = np.sort([rank[graph.first], rank[graph.second]], axis=0).T.tolist()
    tables = graph.weights[:, None, None] * np.array([[0, 1], [1, 0]])
    for ends, table in zip(edges, tables, strict=True):
        waiting[ends[0]].append((ends, table))
    choices = []
    for node, bucket in enumerate(waiting):
        scope = sorted({node}.union(*(nodes for nodes, _ in bucket)))
        total = np.zeros([2] + [1] * (len(scope) - 1), graph.weights.dtype)
        while bucket:
            nodes, table = bucket.pop(0)
            total = total + table.reshape([2 if each in nodes else 1 for each in scope])
        choices.append((scope[1:], np.asarray(total[1] < total[0])))
        if len(scope) > 1:
            waiting[scope[1]].append((scope[1:], np.minimum(total[0], total[1])))
    sides = [0] * graph.size
    for node, (others, choice) in reversed(list(enumerate(choices))):
        sides[node] = int(choice[tuple(sides[each] for each in others)])
    return np.array(sides, bool)[rank]


def _least_degree_order(graph: Graph, most_entries: int) -> list[int] | None:
    if len(graph.weights) > _WIDEST * graph.size or 16 * graph.size > most_entries:
        return None
    neighbours: list[set[int]] = [set() for _ in range(graph.size)]
    for one, other in zip(graph.first.tolist(), graph.second.tolist(), strict=True):
        neighbours[one].add(other)
        neighbours[other].add(one)
    queue = sorted((len(around), node) for node, around in enumerate(neighbours))
    order: dict[int, None] = {}
    while queue:
        degree, node = heapq.heappop(queue)
        if node in order or degree != len(neighbours[node]):
            continue
        most_entries -= 2 << degree
        if degree > _WIDEST or most_entries < 0:
            return None
        order[node] = None
        for other in neighbours[node]:
            neighbours[other] |= neighbours[node]
            neighbours[other] -= {node, other}
            heapq.heappush(queue, (len(neighbours[other]), other))
    return list(order)
