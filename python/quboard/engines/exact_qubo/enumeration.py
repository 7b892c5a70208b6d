"""The best state of a small graph, by looking at them all.

The nodes are split into four groups, so that a cut's weight is a sum of six entries, one from the
table of each two groups. The innermost loop is then one addition and one comparison for each state.
"""

from __future__ import annotations

from itertools import combinations

import numpy as np

from quboard.core.model import Array
from quboard.engines.compiled import kernel
from quboard.engines.exact_qubo.graph import Graph

_BITS = 61
_MOST_TIES = 2000
_NONE = 2**62


def enumerate_states(graph: Graph) -> Array | None:
    """A state of least energy, in a graph of at least one node.

    Weights with too many digits for int64 are rounded, and the states that come close to the best
    are then compared exactly. Gives None if there are too many of those.
    """
    shift = max(0, int(np.abs(graph.weights).sum()).bit_length() - _BITS)
    weights = (graph.weights >> shift).astype(np.int64)
    # Each weight has lost less than 1.
    slack = len(weights) if shift else 0
    groups = _groups(graph.size)
    ab, ac, ad, bc, bd, cd = _tables(graph, weights, groups)
    lowest = np.full(ab.shape, _NONE)
    _lowest_by_halves(ab, ac, ad, bc, bd, cd, cd.min(axis=1), slack, lowest, cd[0].copy())
    limit, most = lowest.min() + slack, _MOST_TIES if shift else 1
    close = []
    for a, b in np.argwhere(lowest <= limit)[: most + 1]:
        cuts = ab[a, b] + (ac[a] + bc[b])[:, None] + ad[a] + bd[b] + cd
        for c, d in np.argwhere(cuts <= limit)[: most + 1]:
            close.append(groups[0][a] | groups[1][b] | groups[2][c] | groups[3][d])
        if shift and len(close) > most:
            return None
    return min(close, key=graph.energy)


def _groups(size: int) -> list[Array]:
    """For each group, the states in which only its nodes move. The last node never does."""
    inner = min(7, size - 1)
    middle = min(5, size - 1 - inner)
    outer = size - 1 - inner - middle
    groups, start = [], 0
    for count in (outer // 2, outer - outer // 2, middle, inner):
        groups.append((np.arange(2**count)[:, None] << start >> np.arange(size)) & 1 == 1)
        start += count
    return groups


def _tables(graph: Graph, weights: Array, groups: list[Array]) -> list[Array]:
    """The tables of each two groups. The first and the last also hold the groups' own cuts."""
    matrix = graph.matrix(weights).toarray()
    tables = [-2 * (one @ matrix @ other.T) for one, other in combinations(groups, 2)]
    a, b, c, d = ((group[:, graph.first] != group[:, graph.second]) @ weights for group in groups)
    tables[0] += a[:, None] + b
    tables[-1] += c[:, None] + d
    return tables


@kernel
def _lowest_by_halves(
    ab: Array,
    ac: Array,
    ad: Array,
    bc: Array,
    bd: Array,
    cd: Array,
    least_cd: Array,
    slack: int,
    lowest: Array,
    last: Array,
) -> None:
    """For each state of the first two groups, the lowest cut, if it is within slack of the best."""
    best = _NONE
    for a in range(ab.shape[0]):
        for b in range(ab.shape[1]):
            least_last = _NONE
            for d in range(len(last)):
                last[d] = ad[a, d] + bd[b, d]
                least_last = min(least_last, last[d])
            for c in range(cd.shape[0]):
                so_far = ab[a, b] + ac[a, c] + bc[b, c]
                if so_far + least_cd[c] + least_last <= best + slack:
                    rest = _NONE
                    for d in range(len(last)):
                        rest = min(rest, cd[c, d] + last[d])
                    lowest[a, b] = min(lowest[a, b], so_far + rest)
                    best = min(best, so_far + rest)
