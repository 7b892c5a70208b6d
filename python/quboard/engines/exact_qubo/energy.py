"""A Qubo as a Graph with the same energies, without rounding. The last node's side means 0."""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from quboard.core.exact import common_step, rational
from quboard.core.model import Array
from quboard.core.qubo import Qubo
from quboard.engines.exact_qubo.graph import Graph, narrowest

BitProducts = tuple[Array, Array, Array]
"""Pairs of bits and a whole coefficient for each. A bit that is paired with itself is linear."""


def graph_of(qubo: Qubo) -> Graph:
    objective, costs, penalties = qubo.objective, qubo.objective.whole, qubo.penalties
    bits = np.arange(len(costs.linear))
    parts = [(bits, bits, costs.linear), (objective.first, objective.second, costs.products)]
    step, constant = costs.step, objective.constant
    if len(penalties.source):
        qubo.require_couplers()
        ranged = (penalties.low < penalties.high).tolist()
        prices = [rational(p) / (1 + r) for p, r in zip(qubo.price.tolist(), ranged, strict=True)]
        step = common_step([costs.step, *prices])
        parts = [(*pairs, whole * int(costs.step / step)) for *pairs, whole in parts]  # type: ignore[misc]
        for row, price in enumerate(prices):
            # The penalty is price * (a - low) * (a - high), where a is the sum of the row's terms.
            low = int(penalties.low[row])
            high = low + ranged[row]
            parts += _expanded(qubo, row, low + high, int(price / step))
            constant += price * low * high
    first, second, whole = (np.concatenate(each) for each in zip(*parts, strict=True))
    return _as_cuts(qubo.size, (first, second, narrowest(whole)), constant, step)


def _expanded(qubo: Qubo, row: int, roots: int, times: int) -> list[BitProducts]:
    """``times * a * (a - roots)`` for a row's sum a."""
    terms = qubo.penalties.terms
    span = slice(terms.indptr[row], terms.indptr[row + 1])
    bits, whole = terms.indices[span], np.array(list(map(int, terms.data[span])), object)
    one, other = np.triu_indices(len(bits), 1)
    return [
        (bits, bits, times * whole * (whole - roots)),
        (bits[one], bits[other], 2 * times * whole[one] * whole[other]),
    ]


def _as_cuts(size: int, products: BitProducts, constant: Fraction, step: Fraction) -> Graph:
    """2xy is x + y less 1 if they differ, and a bit is 1 if it differs from the last node."""
    first, second, whole = products
    to_last = np.zeros(size, whole.dtype)
    np.add.at(to_last, first, whole)
    np.add.at(to_last, second, whole)
    ends = np.append(first, np.arange(size)), np.append(second, np.full(size, size))
    return Graph.of(size + 1, *ends, np.concatenate([-whole, to_last]), constant, step / 2)


def bits_of(sides: Array) -> Array:
    return (sides[:-1] != sides[-1]).astype(np.int8)


def sides_of(bits: Array) -> Array:
    return np.append(bits > 0.5, False)
