"""A quadratic assignment problem, and its matrices in the form that the kernels read."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from quboard.core.model import Array
from quboard.core.units import in_units

BLOCK = 8
"""Rows are padded to a multiple of this, so that vector loops leave no remainder."""


@dataclass(frozen=True, eq=False)
class AssignmentCosts:
    """Put each facility at one location. The diagonals are zero, being part of ``linear``."""

    flow: Array
    distance: Array
    linear: Array

    @classmethod
    def of(cls, flow: Array, distance: Array, linear: Array | None = None) -> AssignmentCosts:
        """The problem with the given matrices, whose diagonals may hold anything."""
        flow, distance = np.array(flow, float), np.array(distance, float)
        alone = np.outer(flow.diagonal(), distance.diagonal())
        np.fill_diagonal(flow, 0)
        np.fill_diagonal(distance, 0)
        return cls(flow, distance, alone if linear is None else alone + linear)

    @property
    def size(self) -> int:
        return len(self.flow)

    def value(self, places: Array) -> float:
        """The cost of putting facility i at ``places[i]``."""
        pairs = (self.flow * self.distance[places][:, places]).sum()
        return float(pairs + self.linear[np.arange(self.size), places].sum())

    def lower_bound(self) -> float:
        """The cost if the largest flows went the shortest distances, each facility at its best."""
        apart = ~np.eye(self.size, dtype=bool)
        pairs = np.sort(self.flow[apart]) * np.sort(self.distance[apart])[::-1]
        return float(pairs.sum() + self.linear.min(axis=1, initial=np.inf).sum())


class Matrices(NamedTuple):
    """A problem scaled into int32 where that is exact, and otherwise in float64.

    Facilities i and j at locations a and b cost ``flows[k, j, i] * distances[k, b, a]``, summed
    over the layers k. One layer is enough if either matrix is symmetric; otherwise the second
    holds the transposes.
    """

    flows: Array
    distances: Array
    flow_both_ways: Array
    distance_both_ways: Array
    linear: Array


def lay_out(problem: AssignmentCosts) -> Matrices:
    """The kernels' form of a problem. Its costs are a positive multiple of the problem's."""
    flow, distance = problem.flow, problem.distance
    if np.array_equal(distance, distance.T):
        flows, distances = np.stack([flow + flow.T]), np.stack([distance])
    elif np.array_equal(flow, flow.T):
        flows, distances = np.stack([flow]), np.stack([distance + distance.T])
    else:
        flows, distances = np.stack([flow, flow.T]), np.stack([distance, distance.T])

    (flow_unit, [flows]), (distance_unit, [distances]) = in_units(flows), in_units(distances)
    linear = problem.linear / flow_unit / distance_unit
    parts = [
        flows,
        distances,
        flows.sum(axis=0),
        distances[0] + distances[0].T,
        linear,
    ]
    # A swap's change in cost is a sum of six terms, none above a facility's highest cost.
    highest = np.abs(flows).sum(axis=(0, 2)).max() * np.abs(distances).max() + np.abs(linear).max()
    largest = max(8 * highest, *(2 * np.abs(part).max() for part in parts))
    if largest < 2**31 and all(_is_whole(part) for part in parts):
        return Matrices(*(_padded(np.rint(part).astype(np.int32)) for part in parts))
    return Matrices(*(_padded(part) for part in parts))


def _is_whole(values: Array) -> bool:
    return bool(np.allclose(values, np.rint(values), rtol=1e-14, atol=0))


def _padded(values: Array) -> Array:
    size = values.shape[-1]
    padded = np.zeros((*values.shape[:-1], size + -size % BLOCK), values.dtype)
    padded[..., :size] = values
    return padded
