"""A rough solution of the continuous relaxation, which tells the variables worth searching."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from quboard.core.model import Array
from quboard.engines.anneal.constrained.program import Program, by_row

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
    """The primal-dual hybrid gradient method, restarted from its averages. Yields its work."""
    units = np.maximum(1, by_row(np.maximum, program.matrix, np.abs(program.matrix.data)))
    matrix = sparse.csr_array(sparse.diags_array(1 / units) @ program.matrix)
    transposed = sparse.csr_array(matrix.T)
    low, high = program.row_lower / units, program.row_upper / units
    column_sums, row_sums = (np.maximum(1e-9, abs(matrix).sum(axis=axis)) for axis in (0, 1))
    curvature = abs(program.quadratic).sum(axis=0) + abs(program.quadratic).sum(axis=1)
    step_work = 50_000 + 3 * (matrix.nnz + program.quadratic.nnz) + 10 * sum(matrix.shape)

    point, multipliers = np.clip(0.0, program.lower, program.upper), np.zeros(len(low))
    # The ratio of the dual step to the primal one follows that of the distances travelled.
    balance = float((np.abs(program.linear).sum() + curvature.sum()) / column_sums.sum())
    for _ in range(_RESTARTS):
        primal_step, dual_step = 1 / (balance * column_sums + curvature), balance / row_sums
        first_point, first_multipliers = point, multipliers
        point_sum, multiplier_sum = np.zeros_like(point), np.zeros_like(multipliers)
        for _ in range(_STEPS_BETWEEN_RESTARTS):
            slope = program.gradient(point) + transposed @ multipliers
            previous, point = (
                point,
                (point - primal_step * slope).clip(program.lower, program.upper),
            )
            pull = multipliers / dual_step + matrix @ (2 * point - previous)
            multipliers = dual_step * (pull - pull.clip(low, high))
            point_sum += point
            multiplier_sum += multipliers
            yield step_work
        point = point_sum / _STEPS_BETWEEN_RESTARTS
        multipliers = multiplier_sum / _STEPS_BETWEEN_RESTARTS
        primal_way = (column_sums * (point - first_point) ** 2).sum()
        dual_way = (row_sums * (multipliers - first_multipliers) ** 2).sum()
        if primal_way > 0 and dual_way > 0:
            balance = float(np.sqrt(balance * np.sqrt(dual_way / primal_way)))
    return Relaxation(program, point, multipliers / units)
