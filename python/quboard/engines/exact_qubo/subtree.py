"""One task of the search: a dive into a subtree, with the method that suits each node."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from quboard.core.clock import Clock
from quboard.core.incumbent import Incumbent
from quboard.core.model import Array
from quboard.engines.exact_qubo import linear, semidefinite
from quboard.engines.exact_qubo.elimination import eliminate
from quboard.engines.exact_qubo.enumeration import enumerate_states
from quboard.engines.exact_qubo.graph import Graph
from quboard.engines.exact_qubo.node import Node, NodeContext

ENUMERATION, ELIMINATION = "enumeration", "elimination"
CYCLES, SEMIDEFINITE = linear.NAME, semidefinite.NAME

_SMALL_TABLES, _LARGE_TABLES = 2**17, 2**22
_FEW_NODES, _MOST_ENUMERATED = 28, 31
_SPARSE_DEGREE, _LARGE_SPARSE_DEGREE = 6.5, 10
MOST_FOR_BOTH = 1200
"""On a sparse graph of up to so many nodes, both relaxations are tried."""
_MOST_DENSE_NODES, _MOST_EDGES = 3000, 1_000_000


def settle(graph: Graph, *, is_root: bool) -> tuple[Array, str] | None:
    """The best state of a small or thin graph, and the method. A root is worth more work."""
    if (sides := eliminate(graph, _SMALL_TABLES)) is not None:
        return sides, ELIMINATION
    if graph.size <= (_MOST_ENUMERATED if is_root else _FEW_NODES):
        return None if (sides := enumerate_states(graph)) is None else (sides, ENUMERATION)
    if is_root and (sides := eliminate(graph, _LARGE_TABLES)) is not None:
        return sides, ELIMINATION
    return None


def relaxation_for(graph: Graph) -> str | None:
    """Cycles where a node's weight lies on few edges. None if the graph is too large for either."""
    sizes = np.abs(graph.shares)
    degree = np.median(graph.at_nodes(sizes) ** 2 / (graph.at_nodes(sizes**2) + 1e-300))
    is_sparse = degree <= (_LARGE_SPARSE_DEGREE if graph.size > MOST_FOR_BOTH else _SPARSE_DEGREE)
    if not is_sparse and graph.size <= _MOST_DENSE_NODES:
        return SEMIDEFINITE
    return CYCLES if len(sizes) <= _MOST_EDGES else None


@dataclass(frozen=True)
class Dive:
    """A task. It needs nothing else, so it can be sent to another machine, and run twice.

    Args:
        node: The top of the subtree.
        relaxation: The one to use.
        sides: The best state so far.
        energy: Its energy.
        seconds: After these no further node is begun.
        time_limit: After these the node in hand is given up too.
        seed: The seed of its random choices.
    """

    node: Node
    relaxation: str
    sides: Array
    energy: Fraction
    seconds: float
    time_limit: float
    seed: int


@dataclass(frozen=True)
class Remainder:
    """What a dive hands back: the best state, the nodes that are open, and what it did."""

    sides: Array
    energy: Fraction
    open_nodes: list[Node]
    visited: int
    relaxations: set[str]


def explore(dive: Dive, on_bound: Callable[[Fraction], None] = lambda bound: None) -> Remainder:
    """Search depth first. ``on_bound`` takes each bound on the whole subtree."""
    best, stack, visited = Incumbent[Array](), [dive.node], 0
    best.offer(dive.sides, dive.energy)

    def report(node: Node) -> None:
        on_bound(min(Fraction(best.value), *(each.bound for each in (node, *stack))))

    context = NodeContext(best, Clock(dive.time_limit), np.random.default_rng(dive.seed), report)
    while stack and context.clock.left and (not visited or context.clock.spent < dive.seconds):
        node = stack.pop()
        if context.prunes(node):
            continue
        visited += 1
        if settled := settle(node.graph, is_root=False):
            context.offer(node, settled[0])
        else:
            stack += _split(node, dive.relaxation, context)
    assert best.answer is not None
    return Remainder(best.answer, Fraction(best.value), stack, visited, context.relaxations)


def _split(node: Node, relaxation: str, context: NodeContext) -> list[Node]:
    """Where cycles leave a root open, the relaxation with the higher bound gets the tree."""
    if relaxation == SEMIDEFINITE or isinstance(node.start, semidefinite.SemidefiniteStart):
        return semidefinite.split(node, context)
    halves = linear.split(node, context)
    if node.depth or len(halves) < 2 or node.graph.size > MOST_FOR_BOTH:
        return halves
    rivals = semidefinite.split(replace(node, start=None), context)
    return rivals if all(rival.bound >= halves[0].bound for rival in rivals) else halves
