"""Compiled annealing by swaps within an assignment, and by ejection chains.

A chain starts with one change. While the Metropolis rule refuses it and it has broken a
constraint, it adds the change that best repairs that constraint. So it shifts the 1 of a one-hot
group, trades items under a cardinality or a capacity, and sends flow round a cycle.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from quboard.engines.anneal.constrained import moves
from quboard.engines.anneal.constrained.layout import Layout
from quboard.engines.anneal.constrained.walker import Walker
from quboard.engines.compiled import accepts, below, helper, kernel

_SWAPS_WHERE_TROUBLED = 8
_PLACES_TRIED = 32
_SWAP = 4
"""The changes in a swap."""


class Schedule(NamedTuple):
    """How to anneal. The walker cools again and again, each time for twice as long."""

    sweeps: int
    first_cycle: int
    hot: float
    cold: float
    repairs: int
    """The most changes that a chain adds to its first."""
    candidates: int
    """The most variables that are compared for a repair."""
    rise: float
    """After a sweep, the prices of broken constraints are multiplied by this."""
    ease: float
    """And all prices by this."""
    least_price: float
    """For a miss by a typical coefficient."""
    floor: float
    """An energy that ends the annealing."""
    feasible_only: bool
    """Whether only a feasible point can be the best."""


@helper
def _row_to_repair(layout: Layout, walker: Walker) -> int:
    """One of the most urgent rows that the move has made worse, or -1."""
    chosen, highest = -1, -1
    salt = below(walker.stream, 1 << 30) | 1
    for k in range(walker.status[0].length):
        variable = walker.move[k].variable
        for entry in range(layout.column_start[variable], layout.column_start[variable + 1]):
            index = layout.entry_row[entry]
            row = walker.rows[index]
            if moves.miss_at(row, row.activity) > row.miss:
                rank = (row.urgency << 30) + ((index + 1) * salt & (1 << 30) - 1)
                if rank > highest:
                    chosen, highest = index, rank
        walker.status[0].work += 2 * (
            layout.column_start[variable + 1] - layout.column_start[variable]
        )
    return chosen


@helper
def _is_moving(walker: Walker, variable: int) -> bool:
    found = False
    for k in range(walker.status[0].length):
        found |= walker.move[k].variable == variable
    return found


@helper
def _best_repair(layout: Layout, walker: Walker, index: int, candidates: int) -> tuple[int, float]:
    """The cheapest of a few changes that ease a row. With none, the step is 0."""
    row = walker.rows[index]
    first, count = moves.repair_slots(row)
    best_variable, best_step, least = 0, 0.0, np.inf
    offset = below(walker.stream, count)
    # One more than is wanted, since the change that broke the row is likely among them.
    wanted = 1 + below(walker.stream, candidates)
    for _ in range(min(count, wanted + 2)):
        entry = walker.slot_entry[first + offset]
        offset = offset + 1 if offset + 1 < count else 0
        variable = layout.entry_variable[entry]
        step = moves.repair_step(layout, walker, row, entry)
        if step == 0 or _is_moving(walker, variable):
            continue
        change = moves.objective_change(layout, walker, variable, step)
        change += moves.penalty_change(layout, walker, variable, step)
        if change < least:
            best_variable, best_step, least = variable, step, change
        wanted -= 1
        if wanted == 0:
            break
    return best_variable, best_step


@helper
def _finish_move(
    layout: Layout, walker: Walker, schedule: Schedule, change: float, temperature: float
) -> bool:
    """Add repairs to a move until it is accepted. Says whether it was."""
    repairs = schedule.repairs
    while not accepts(walker.stream, change, temperature):
        index = _row_to_repair(layout, walker) if repairs else -1
        if index < 0:
            return False
        variable, step = _best_repair(layout, walker, index, schedule.candidates)
        if step == 0:
            return False
        change += moves.push(layout, walker, variable, step)
        repairs -= 1
    return True


@helper
def _push_swap(layout: Layout, walker: Walker, one: int, other: int) -> float:
    change = 0.0
    for k in range(_SWAP):
        group = other if k & 1 else one
        column = walker.held[other if k in (1, 2) else one]
        change += moves.push(layout, walker, layout.table[group, column], -1.0 if k < 2 else 1.0)
    return change


@helper
def _swaps_to_try(layout: Layout, walker: Walker, group: int) -> int:
    """Spend the tries where something is wrong or dear, and seldom stir the rest."""
    if layout.has_objective:
        return _SWAPS_WHERE_TROUBLED
    variable = layout.table[group, walker.held[group]]
    for entry in range(layout.column_start[variable], layout.column_start[variable + 1]):
        if walker.rows[layout.entry_row[entry]].miss > 0:
            return _SWAPS_WHERE_TROUBLED
    return 0 if (group + walker.status[0].sweep) % 4 else 1


@helper
def _visit(
    layout: Layout, walker: Walker, schedule: Schedule, site: int, temperature: float
) -> None:
    """Try to move a site: a row of the assignment, or after those a loose variable."""
    groups, held = len(layout.table), walker.held
    is_group = site < groups
    for _ in range(_swaps_to_try(layout, walker, site) if is_group else 1):
        other = site
        if is_group:
            other = below(walker.stream, groups - 1)
            other += other >= site
            change = _push_swap(layout, walker, site, other)
        else:
            variable = layout.loose[site - groups]
            change = moves.push(
                layout, walker, variable, moves.random_step(layout, walker, variable)
            )
        if not _finish_move(layout, walker, schedule, change, temperature):
            moves.undo(layout, walker)
            continue
        moves.commit(layout, walker, _SWAP if is_group else 0)
        moves.save_if_best(walker, schedule.feasible_only)
        if is_group:
            held[site], held[other] = held[other], held[site]
        if change < 0:
            break


@helper
def _reprice(walker: Walker, schedule: Schedule, progress: float) -> None:
    """Raise the prices of broken rows and ease all, so that the walk hugs the boundary."""
    status = walker.status[0]
    # With many rows some are always broken, unless in the end only feasibility eases the prices.
    ease = schedule.ease if status.was_feasible else schedule.ease ** max(0.0, 1 - 1.25 * progress)
    for row in walker.rows:
        highest = 1e100 if schedule.feasible_only else row.true_square + row.true_slope
        slope = row.slope * (schedule.rise if row.miss > 0 else ease)
        row.slope = min(max(slope, schedule.least_price / row.unit), highest)
    status.was_feasible = status.broken == 0
    status.work += 3 * len(walker.rows)


@helper
def _progress(schedule: Schedule, sweep: int) -> float:
    """How far a sweep is through its cycle. The last cycle takes in what is too short for one."""
    start, length = 0, schedule.first_cycle
    while start + length <= sweep and start + 3 * length <= schedule.sweeps:
        start, length = start + length, 2 * length
    if start + 3 * length > schedule.sweeps:
        length = schedule.sweeps - start
    return (sweep - start + 1) / length


@kernel
def anneal(layout: Layout, walker: Walker, schedule: Schedule, work: int) -> bool:
    """Go on annealing for about this much work. Says whether the schedule has ended."""
    status = walker.status[0]
    sites = len(layout.table) + len(layout.loose)
    status.work = 0
    moves.save_if_best(walker, schedule.feasible_only)
    while status.sweep < schedule.sweeps:
        progress = _progress(schedule, status.sweep)
        temperature = schedule.hot * (schedule.cold / schedule.hot) ** progress
        while status.site < sites:
            if status.best_energy <= schedule.floor:
                return True
            if status.work > work:
                return False
            _visit(layout, walker, schedule, status.site, temperature)
            status.site += 1
        if schedule.rise > 1:
            _reprice(walker, schedule, progress)
        status.sweep, status.site = status.sweep + 1, 0
        status.work += 50 + 10 * sites
    return True


@kernel
def assign(layout: Layout, walker: Walker) -> None:
    """Give each row of an empty assignment a random free column, if possible a harmless one."""
    held, groups = walker.held, len(layout.table)
    for group in range(groups):
        held[group] = group
    for group in range(groups):
        chosen, least = group, np.inf
        for _ in range(min(_PLACES_TRIED, groups - group)):
            other = group + below(walker.stream, groups - group)
            change = moves.penalty_change(layout, walker, layout.table[group, held[other]], 1.0)
            if change < least:
                chosen, least = other, change
            if change <= 0:
                break
        held[group], held[chosen] = held[chosen], held[group]
        moves.make(layout, walker, layout.table[group, held[group]], 1.0, True)
