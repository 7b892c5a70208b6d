"""Draw an assignment: on a map of the locations, or as flow against distance."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.collections import LineCollection

from quboard.core.exact import Array
from quboard.problems.drawing import INK

_MAPPED = 64
_DRAWN_FLOWS = 80
_FLOW = "#0b63c5"


def draw_assignment(axes: Any, flow: Array, distance: Array, places: Array) -> None:
    """Draw facility i at location ``places[i]``, counted from 0."""
    if len(places) > _MAPPED:
        _draw_profile(axes, flow, distance, places)
        return
    # QAPLIB often has the distances first, so the map is of whichever matrix fits a plane better.
    (by_location, misfit), (by_facility, flow_misfit) = _plane(distance), _plane(flow)
    if misfit <= flow_misfit:
        _draw_map(axes, by_location[places], flow, places)
    else:
        _draw_map(axes, by_facility, distance[np.ix_(places, places)], places)


def _plane(matrix: Array) -> tuple[Array, float]:
    """Points whose distances resemble the matrix (classical scaling), and how badly they do."""
    size = len(matrix)
    lengths = np.abs(matrix + matrix.T) * ~np.eye(size, dtype=bool)
    lengths = lengths / (lengths.max() or 1)
    centring = np.eye(size) - 1 / size
    spreads, directions = np.linalg.eigh(-centring @ lengths**2 @ centring / 2)
    points = np.zeros((size, 2))
    points[:, :size] = (directions * np.sqrt(spreads.clip(0)))[:, ::-1][:, :2]
    apart = np.linalg.norm(points[:, None] - points, axis=2)
    misfit = float(np.linalg.norm(apart - lengths) / (np.linalg.norm(lengths) or np.nan))
    if (apart + np.eye(size)).min() < 0.06:
        points = _on_a_grid(points)
    return points, float(np.nan_to_num(misfit, nan=np.inf))


def _on_a_grid(points: Array) -> Array:
    """Each point moved to a grid point of its own nearby, so that no label hides another."""
    from scipy.optimize import linear_sum_assignment

    grid = np.indices((12, 12)).reshape(2, -1).T / 11 - 0.5
    centred = points - (points.min(axis=0) + points.max(axis=0)) / 2
    scaled = centred / (np.ptp(points, axis=0).max() or 1)
    return grid[linear_sum_assignment(((scaled[:, None] - grid) ** 2).sum(axis=2))[1]]


def _draw_map(axes: Any, points: Array, links: Array, places: Array) -> None:
    size = len(places)
    first, second = np.triu_indices(size, 1)
    strengths = np.abs(links + links.T)[first, second]
    drawn = np.argsort(-strengths, kind="stable")[: min(_DRAWN_FLOWS, 2 * size)]
    drawn = drawn[strengths[drawn] > 0]
    if len(drawn):
        segments = np.stack([points[first[drawn]], points[second[drawn]]], axis=1)
        widths = 0.4 + 4 * strengths[drawn] / strengths.max()
        axes.add_collection(
            LineCollection(list(segments), linewidths=widths, colors=_FLOW, alpha=0.45)
        )
    box = {"boxstyle": "round,pad=0.25", "facecolor": "white", "edgecolor": INK, "linewidth": 0.6}
    for facility, (point, place) in enumerate(zip(points, places.tolist(), strict=True), 1):
        style = {"size": 9 if size <= 20 else 6, "ha": "center", "va": "center", "color": INK}
        axes.text(*point, f"{facility}→{place + 1}", bbox=box, **style)
    middle, reach = (points.min(axis=0) + points.max(axis=0)) / 2, np.ptp(points, axis=0).max() or 1
    left, bottom = middle - 0.58 * reach
    right, top = middle + 0.58 * reach
    axes.set(xlim=(left, right), ylim=(bottom, top), xticks=[], yticks=[], aspect=1)
    axes.set_xlabel("facility→location, placed by distance; lines are the heaviest flows")


def _draw_profile(axes: Any, flow: Array, distance: Array, places: Array) -> None:
    """The mean distance that flows of each size travel, against that in a random assignment."""
    apart = ~np.eye(len(places), dtype=bool)
    flows, travelled = flow[apart], distance[np.ix_(places, places)][apart]
    distinct, group = np.unique(flows, return_inverse=True)
    if len(distinct) > 25:
        ranks = np.searchsorted(np.sort(flows), flows)
        group = np.unique(ranks * 25 // len(flows), return_inverse=True)[1]
    members = np.bincount(group)
    means = np.bincount(group, flows) / members, np.bincount(group, travelled) / members
    axes.plot(*means, "o-", color=_FLOW, label="this assignment")
    axes.axhline(travelled.mean(), color=INK, linestyle="dashed", label="a random assignment")
    axes.set(xlabel="flow between two facilities", ylabel="mean distance between their locations")
    axes.legend(frameon=False)
