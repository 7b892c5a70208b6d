"""A rough solution of the continuous relaxation, which tells the variables worth searching."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from scipy import sparse

from quboard.core.model import Array
from quboard.engines.anneal.constrained.program import Program, by_row
from quboard.transforms.primal_dual import PrimalDual

_STEPS_BETWEEN_RESTARTS = 50
_RESTARTS = 16


@dataclass(frozen=True, eq=False)
class Relaxation:
    """A point that is nearly optimal without whole numbers, and its dual values."""

    program: Program
    point: Array
    multipliers: Array
    """What a unit of each constraint's activity costs."""

    def core(self, best: Array | None, breadth: float, random: np.random.Generator) -> Program:
        """The program with most variables fixed as the relaxation has them.

        Those that stay free are fractional, differ from the best point, or have the smallest
        reduced costs. The last kind number ``breadth`` times the relaxation's nonzeros.
        """
        program, rounded = self.program, np.rint(self.point)
        is_inside = (program.lower < rounded) & (rounded < program.upper)
        is_free = is_inside | (np.abs(self.point - rounded) > 0.02)
        if best is not None:
            is_free |= best != rounded
        reduced_costs = program.gradient(self.point) + program.matrix.T @ self.multipliers
        doubt = np.abs(reduced_costs) * random.lognormal(sigma=0.3, size=program.size)
        fixed = np.flatnonzero(~is_free)
        more = int(breadth * max(20, int(np.count_nonzero(np.abs(self.point) > 0.02))))
        is_free[fixed[np.argsort(doubt[fixed])[:more]]] = True

        # An equality's multiplier shifts all feasible values alike, and evens out the costs.
        shifts = np.where(program.row_lower == program.row_upper, self.multipliers, 0.0)
        return replace(
            program,
            lower=np.where(is_free, program.lower, rounded),
            upper=np.where(is_free, program.upper, rounded),
            linear=program.linear + program.matrix.T @ shifts,
        )


def relax(program: Program) -> Generator[float, None, Relaxation]:
    """The primal-dual method, restarted from its averages. Yields its work."""
    matrix, sides = program.matrix, (program.row_lower, program.row_upper)
    units = np.maximum(1, by_row(np.maximum, matrix, np.abs(matrix.data)))
    curvature = sparse.csr_array(program.quadratic + program.quadratic.T)
    bounds = program.lower, program.upper
    method = PrimalDual(program.linear, curvature, bounds, matrix, sides, units)
    step_work = 50_000 + 3 * (matrix.nnz + program.quadratic.nnz) + 10 * sum(matrix.shape)

    point, prices = np.clip(0.0, *bounds), np.zeros(len(units))
    # The ratio of the dual step to the primal one follows that of the distances travelled.
    balance = (np.abs(program.linear) + method.bends).sum() / method.variable_weights.sum()
    for _ in range(_RESTARTS):
        mean_point, mean_prices = np.zeros_like(point), np.zeros_like(prices)
        for step in islice(method.steps(point, prices, balance), _STEPS_BETWEEN_RESTARTS):
            mean_point += step[0]
            mean_prices += step[1]
            yield step_work
        mean_point /= _STEPS_BETWEEN_RESTARTS
        mean_prices /= _STEPS_BETWEEN_RESTARTS
        primal_way = (method.variable_weights * (mean_point - point) ** 2).sum()
        dual_way = (method.row_weights * (mean_prices - prices) ** 2).sum()
        point, prices = mean_point, mean_prices
        if primal_way > 0 and dual_way > 0:
            balance = np.sqrt(balance * np.sqrt(dual_way / primal_way))
    return Relaxation(program, point, prices)
