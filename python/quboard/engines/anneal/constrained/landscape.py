"""A program made ready for walking, with the temperatures and prices that suit it."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from quboard.core.model import Array
from quboard.engines.anneal.constrained import annealing, groups
from quboard.engines.anneal.constrained.annealing import ONE_COOLING, Schedule
from quboard.engines.anneal.constrained.followers import NOBODY, Followers, find_followers
from quboard.engines.anneal.constrained.layout import Layout, lay_out, without_assignment
from quboard.engines.anneal.constrained.program import Program, by_row
from quboard.engines.anneal.constrained.walker import Walker, at_origin


@dataclass(frozen=True, eq=False)
class Landscape:
    """What all walkers on a program share."""

    program: Program
    """As the kernels see it: any variables for holes follow the original ones."""
    layout: Layout
    origin: Walker
    schedule: Schedule
    """A default for one read."""

    def restart(self, walker: Walker, seed: int) -> None:
        """Put a walker at the origin, with a fresh assignment if there is one."""
        annealing.restart(self.layout, walker, self.origin, np.uint64(seed))


def structured_landscape(
    program: Program,
    prices: Array | None,
    *,
    swaps: bool = True,
    followers: Followers | None = None,
) -> Landscape:
    """The landscape for swaps, chains and adaptive prices.

    Args:
        program: What to walk on.
        prices: Those of the penalty QUBO, which must be safe. With none, only feasible
            points count.
        swaps: Whether an assignment is to be kept by swaps, or treated as any other constraints.
        followers: The program's, if they are to follow the variables that determine them.
    """
    one_hot = groups.one_hot_rows(program)
    family = groups.disjoint_family(program, one_hot)
    floor = groups.lower_bound(program, family)
    assignment = groups.find_assignment(program, family, one_hot) if swaps else None
    table = None
    if assignment is not None and len(assignment.first.rows) == len(assignment.second.rows):
        floor -= family.cheapest(program.linear).sum()
        program, table, source = without_assignment(program, assignment)
        prices = None if prices is None else prices[source]
        if followers is not None:
            # The rows have changed, and what swaps move cannot follow.
            followers = find_followers(program, ~np.isin(np.arange(program.size), table))
    layout = lay_out(program, table, followers)
    origin = at_origin(program, layout, prices)
    rows = origin.rows
    rows["urgency"] += program.is_counting & (rows["high"] == 1) & (rows["low"] == 1)

    scale = _typical_cost(program, family if table is None else None)
    if scale:
        # Safe prices dwarf the objective and would freeze the search. It prices a miss linearly
        # instead, at first so that a typical change trades evenly against the objective.
        rows["square"], rows["slope"] = 0.0, scale / rows["unit"]
        hot, cold = 0.08 * scale, 0.006 * scale
    else:
        if prices is None:
            rows["slope"] = np.where(rows["low"] < rows["high"], 0.5, 0) / rows["unit"] ** 2
            rows["square"] = 1 / rows["unit"] ** 2 - rows["slope"]
        hot, cold = _penalty_temperatures(
            program, rows["square"] + rows["slope"], len(layout.table)
        )
    if len(layout.followers.variables):
        _price_definitions(program, layout, origin, scale or 1.0)
    schedule = Schedule(
        sweeps=1,
        # Short first coolings pay only where a read is likely to end early, at the floor.
        first_cycle=ONE_COOLING if scale and table is None else 16,
        budget=math.inf,
        hot=hot,
        cold=cold,
        repairs=3 if len(layout.loose) else 0,
        candidates=8,
        nearness=0.0 if program.is_counting.all() else 0.8,
        rest=0.3,
        tilt=0.7,
        adaptation=1.0 if scale else 0.0,
        leniency=0.3,
        least_price=scale / 1000,
        floor=float(floor + 1e-14 * abs(floor) + 1e-9 * (0 if scale else cold)),
        feasible_only=prices is None,
    )
    return Landscape(program, layout, origin, schedule)


def _price_definitions(program: Program, layout: Layout, origin: Walker, scale: float) -> None:
    """Price a miss of a defining constraint as its follower's cost. Chains repair these last."""
    rows, definitions = origin.rows, layout.followers.definitions
    defining = definitions["follower"] != NOBODY
    prices = (
        np.abs(program.linear[definitions["follower"][defining]]) / definitions["grip"][defining]
    )
    rows["urgency"] += 1
    rows["square"][defining], rows["slope"][defining] = 0.0, prices
    rows["urgency"][defining] = np.where(prices > 0, 0, -1)
    origin.overflows["price"] = scale


def plain_landscape(program: Program, prices: Array) -> Landscape:
    """The landscape for single flips on the penalty QUBO's own energy."""
    layout = lay_out(program)
    origin = at_origin(program, layout, prices)
    costs = np.abs(np.concatenate([program.linear, program.quadratic.data]))
    steps = np.concatenate([costs[costs > 0], prices[prices > 0]])
    flips = np.abs(program.linear) + np.sqrt(_coupler_squares(program))
    flips = np.maximum(flips, (program.matrix.power(2).T @ prices) / 2)
    floor = groups.lower_bound(program, groups.disjoint_family(program, np.zeros(0, int)))
    cold = 0.1 * float(steps.min()) if len(steps) else 1.0
    schedule = Schedule(
        sweeps=1,
        first_cycle=ONE_COOLING,
        budget=math.inf,
        hot=max(cold, 0.5 * float(flips.mean())),
        cold=cold,
        repairs=0,
        candidates=0,
        nearness=0.0,
        rest=0.0,
        tilt=0.0,
        adaptation=0.0,
        leniency=0.0,
        least_price=0.0,
        floor=floor + 1e-9 * cold,
        feasible_only=False,
    )
    return Landscape(program, layout, origin, schedule)


def _coupler_squares(program: Program) -> Array:
    squares = program.quadratic.power(2)
    return squares.sum(axis=0) + squares.sum(axis=1)


def _typical_cost(program: Program, family: groups.DisjointGroups | None) -> float:
    """The usual size of a change in the objective, or 0 if all feasible points are alike."""
    costs = program.linear
    if not program.is_costly.any():
        return 0.0
    if family is not None:
        costs = costs - np.append(family.cheapest(costs), 0.0)[family.owner]
    higher = program.higher_costs
    squares = np.repeat((higher.coefficients / 2 ** (higher.degrees - 1)) ** 2, higher.degrees)
    squares = np.bincount(higher.factors, squares, program.size) + _coupler_squares(program) / 4
    sizes = np.sqrt(costs**2 + squares)
    return float(sizes[sizes > 0].mean()) if sizes.any() else 0.0


def _penalty_temperatures(program: Program, prices: Array, columns: int) -> tuple[float, float]:
    """From a temperature at which a typical row's least step comes easily, to where none does."""
    matrix = program.matrix
    lengths = np.diff(matrix.indptr)
    counted = (lengths > 0) & (prices > 0)
    if not counted.any():
        return 1.0, 1.0
    step = spread = np.ones(len(lengths))
    if not program.is_counting[counted].all():
        # A swap trades one coefficient for another, so their differences set the step.
        values = matrix.data.astype(np.int64)
        differences = values - np.repeat(by_row(np.minimum, matrix, values), lengths)
        step = np.maximum(1.0, by_row(np.gcd, matrix, differences))
        # The more a row's coefficients differ, the fewer moves take so small a step.
        mean, mean_square = (
            by_row(np.add, matrix, matrix.data**power) / np.maximum(1, lengths) for power in (1, 2)
        )
        spread = 1 + np.sqrt((mean_square - mean**2).clip(min=0)) / step
    least = (prices * step**2)[counted]
    spread = spread[counted]
    # Coefficients that spread no wider than the columns do change little in a nearby swap.
    hot = 0.25 * np.median(least * np.where(spread <= columns, np.minimum(spread, 6), spread))
    # Where small steps are rare, the walk freezes long before they are refused.
    return float(hot), float(0.1 * (least * np.minimum(spread, 3)).min())
