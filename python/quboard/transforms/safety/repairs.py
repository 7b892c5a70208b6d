"""What it costs at most to repair a miss of each row by one unit.

A row has an upper side, a lower side, or both. A side is repaired by steps of single variables. A
step may harm only those sides that are already known to be repairable, and is charged for repairing
them too. So in a covering model a row costs its cheapest set, and in a knapsack the item that must
go. Assignments, where every step harms another row, have an argument of their own.
"""

from __future__ import annotations

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from quboard.core.arrays import per_row
from quboard.core.model import Array
from quboard.transforms.safety.box import Box

_ROUNDS = 8
_MOST_BLOCKS = 100
"""How many counting rows, and how many assignments, get a closer look."""
_LONGEST_COUNT = 2000


def repair_costs(box: Box) -> Array:
    """For each row, the most that repairing one unit adds to the objective; infinite if unknown."""
    height = len(box.lower)
    # Side r is row r's upper bound, and side height + r its lower one, as sides @ x <= limit.
    sides = sparse.vstack([box.matrix, -box.matrix], format="csr")
    limit = np.concatenate([box.upper, -box.lower])
    worst_miss = sides.maximum(0) @ box.span - limit
    costs = np.where(worst_miss > 0, np.inf, 0)
    costs = np.minimum(costs, np.tile(_assignment_costs(box), 2))

    entries = sides.tocoo()
    live = (worst_miss > 0)[entries.row]
    side, variable, size = entries.row[live], entries.col[live], np.abs(entries.data[live])
    upward = entries.data[live] < 0
    down, up = box.step_costs()
    own_cost = np.where(upward, up[variable], down[variable])
    own_cost -= _saved_by_counts(box, side - height, variable)
    # A step harms the sides that the opposite step would ease.
    step, opposite_step = 2 * variable + upward, 2 * variable + ~upward
    other_side = (side + height) % max(1, 2 * height)
    two_sided = worst_miss[other_side] > 0
    overshoot = np.maximum(0, size - (box.upper - box.lower + 1)[side % max(1, height)])
    for _ in range(_ROUNDS):
        unknown, known = np.isinf(costs), np.where(np.isinf(costs), 0, costs)
        blockers = np.bincount(opposite_step, unknown[side], 2 * len(up))[step]
        harm = np.bincount(opposite_step, known[side] * size, 2 * len(up))[step]
        # The row's own other side is harmed only by what the step overshoots.
        blockers -= two_sided & unknown[other_side] & (overshoot == 0)
        harm = harm * (1 + 1e-12) - two_sided * known[other_side] * (size - overshoot)
        usable = unknown[side] & (blockers == 0)
        cost = np.maximum(0, own_cost + harm)[usable]
        found = _costliest_needed(
            side[usable], cost, (size * box.span[variable])[usable], worst_miss
        )
        if np.isinf(found).all():
            break
        costs = np.minimum(costs, found)
    return np.maximum(costs[:height], costs[height:])


def _costliest_needed(side: Array, cost: Array, easing: Array, worst_miss: Array) -> Array:
    """For each side, the least cost up to which its steps together repair its worst miss.

    While the side is missed, one of those steps is still to be had.
    """
    order = np.lexsort((cost, side))
    side, cost, easing = side[order], cost[order], easing[order].astype(np.int64)
    # An overflow of the running total cancels in the difference.
    before = easing.cumsum() - easing
    eased = before + easing - before[np.searchsorted(side, side)]
    enough = eased >= worst_miss[side]
    found = np.full(len(worst_miss), np.inf)
    np.minimum.at(found, side[enough], cost[enough])
    return found


def _saved_by_counts(box: Box, row: Array, variable: Array) -> Array:
    """For each entry of a lower side, the products that cannot all be paid while it is missed.

    A row that wants k ones has fewer than k then, so a new one meets at most k - 1 of them.
    """
    saved = np.zeros(len(row))
    if not box.has_products:
        return saved
    lengths, rising = np.diff(box.matrix.indptr), box.between().maximum(0)
    counts = np.flatnonzero(box.counting_rows() & (box.lower > 0) & (lengths <= _LONGEST_COUNT))
    for index in counts[np.argsort(-lengths[counts], kind="stable")][:_MOST_BLOCKS]:
        span = slice(*np.searchsorted(row, [index, index + 1]))
        products = np.sort(rising[variable[span]][:, variable[span]].toarray(), axis=1)
        saved[span] = products[:, : max(0, lengths[index] - int(box.lower[index]) + 1)].sum(axis=1)
    return saved


def _assignment_costs(box: Box) -> Array:
    """The costs for the rows of full grids of binaries with a single 1 to a line; else infinite.

    Ones are first dropped from overfull lines, and then added where an empty line meets another.
    Each drop empties at most one more line. In a square grid, each addition repairs two lines.
    """
    costs = np.full(len(box.lower), np.inf)
    lines = box.counting_rows() & (box.upper == 1)
    columns = box.matrix.tocsc()
    in_lines = per_row(np.add, lines[columns.indices].astype(int), columns.indptr, empty=0)
    cells = np.flatnonzero((in_lines == 2) & (np.diff(columns.indptr) == 2))
    if not len(cells):
        return costs
    ends = columns.indices[columns.indptr[cells, None] + np.arange(2)]
    graph = sparse.csr_array((np.ones(len(cells)), tuple(ends.T)), (len(costs), len(costs)))
    graph = graph + graph.T
    block_of = connected_components(graph, directed=False)[1]
    sizes = np.bincount(block_of[ends[:, 0]])
    down, between = box.step_costs()[0], box.between()
    for block in np.argsort(-sizes, kind="stable")[: min(_MOST_BLOCKS, np.count_nonzero(sizes))]:
        members = np.flatnonzero(block_of == block)
        across = graph[members[:1]].indices
        along = np.setdiff1d(members, across)
        grid = _grid(box, along, across)
        if grid is None or (columns.indptr[grid + 1] - columns.indptr[grid] != 2).any():
            continue
        # Every line of the shorter side needs its 1. Only in a square may the other side's too.
        shorter, longer = sorted(
            (box.lower[along] == 1, box.lower[across] == 1),
            key=lambda side: (len(side), ~side.all()),
        )
        square = len(shorter) == len(longer) and longer.all()
        if shorter.all() and (square or not longer.any()):
            addition = _costliest_addition(box, between, grid) / (2 if square else 1)
            costs[members] = addition + max(0, down[grid].max())
    return costs


def _grid(box: Box, along: Array, across: Array) -> Array | None:
    """The variable in which each two of these rows meet, if the rows are just such a grid."""
    one, other = box.matrix[along], box.matrix[across]
    if not len(along) or one.nnz != len(along) * len(across) or other.nnz != one.nnz:
        return None
    if ((one @ other.T).toarray() != 1).any():
        return None
    numbers = sparse.diags_array(np.arange(len(box.span), dtype=float))
    return (one @ numbers @ other.T).toarray().astype(int)


def _costliest_addition(box: Box, between: sparse.csr_array, grid: Array) -> float:
    """The most that a new 1 can cost while no line of the grid has two."""
    cells = grid.ravel()
    own = box.linear[cells] + box.products.diagonal()[cells] / 2
    rising = between[cells].maximum(0).tocoo()
    place = np.full(len(box.span), -1)
    place[cells] = np.arange(len(cells))
    inside = place[rising.col] >= 0
    outside = np.bincount(
        rising.row[~inside], (rising.data * box.span[rising.col])[~inside], len(cells)
    )
    cell, size = rising.row[inside], rising.data[inside]
    totals = []
    for line in np.divmod(place[rising.col[inside]], grid.shape[1]):
        keys, position = np.unique(cell.astype(int) * max(grid.shape) + line, return_inverse=True)
        largest = np.zeros(len(keys))
        np.maximum.at(largest, position, size)
        totals.append(np.bincount(keys // max(grid.shape), largest, len(cells)))
    products = outside + np.minimum(*totals)
    return float((own + products + 1e-12 * (np.abs(own) + products)).max(initial=0))
