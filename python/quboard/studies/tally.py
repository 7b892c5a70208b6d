"""Count the valid reads, and turn the counts into statistics."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from quboard.core.model import Array
from quboard.core.problem import Problem, Solution
from quboard.core.qubo import Qubo
from quboard.runs.check import beats, exact_objective


@dataclass(frozen=True)
class Found:
    """One valid solution among the reads."""

    first_read: int
    reads: int
    objective: Fraction | None


@dataclass(frozen=True)
class Tally:
    """A stack of reads, held against the problem's own rules."""

    solutions: list[Found]
    """The distinct valid solutions, the most frequent first."""
    broken: dict[str, int]
    """For each group of constraints, how many reads break it."""
    first_failed: int | None
    """The first read that breaks a constraint."""

    @property
    def valid(self) -> int:
        return sum(found.reads for found in self.solutions)

    def hits(self, problem: Problem, target: Fraction | None) -> int:
        """The reads that are valid and, where there is an objective, reach or beat the target."""
        if not problem.optimises:
            return self.valid
        if target is None:
            return 0
        reached = (f for f in self.solutions if not beats(problem, target, f.objective or 0))
        return sum(found.reads for found in reached)


def solution_of(problem: Problem, qubo: Qubo, state: Array) -> Solution:
    """The solution that a read stands for, valid or not."""
    return problem.decode(qubo.back(state))


def tally(problem: Problem, qubo: Qubo, states: Array) -> Tally:
    broken, keeps_rows = _broken_groups(qubo, states)
    first_reads: dict[int, int] = {}
    counts: Counter[int] = Counter()
    for read, key in zip(
        np.flatnonzero(keeps_rows).tolist(), _keys(qubo, states[keeps_rows]), strict=True
    ):
        first_reads.setdefault(key, read)
        counts[key] += 1
    solutions = []
    for key, reads in counts.most_common():
        solution = solution_of(problem, qubo, states[first_reads[key]])
        if problem.violations(solution):
            broken["pins" if qubo.soft_pin is not None else "the problem's rules"] += reads
        else:
            solutions.append(Found(first_reads[key], reads, exact_objective(problem, solution)))
    first_failed = None if keeps_rows.all() else int(keeps_rows.argmin())
    return Tally(solutions, dict((+broken).most_common()), first_failed)


def _broken_groups(qubo: Qubo, states: Array) -> tuple[Counter[str], Array]:
    """How many reads break each group of rows, and which reads are valid."""
    names, group = qubo.row_groups
    totals = np.zeros(len(names), int)
    keeps_rows: list[Any] = [np.empty(0, bool)]
    for some in qubo.slices(states):
        valid = qubo.are_valid(some)
        reads, rows = np.nonzero(qubo.penalties.misses(some[~valid]))
        pairs = np.unique(reads * len(names) + group[rows])
        totals += np.bincount(pairs % max(1, len(names)), minlength=len(names))
        keeps_rows.append(valid)
    return Counter(dict(zip(names, totals.tolist(), strict=True))), np.concatenate(keeps_rows)


def _keys(qubo: Qubo, states: Array) -> Iterator[int]:
    """A number for each read that is the same where the point is: an encoding may have spares."""
    for some in qubo.slices(states):
        for point in np.ascontiguousarray(qubo.back(some) + 0.0):
            yield hash(point.tobytes())


def wilson_interval(hits: int, reads: int) -> tuple[float, float]:
    """The 95% confidence interval of a share."""
    z_squared = 1.959964**2
    centre = hits + z_squared / 2
    half = math.sqrt(z_squared * (hits * (reads - hits) / max(reads, 1) + z_squared / 4))
    scale = reads + z_squared
    return max(0.0, (centre - half) / scale), min(1.0, (centre + half) / scale)


def reads_to_solution(hits: float, reads: float) -> float | None:
    """The reads that give a success with 99% confidence, and at least 1; None without any."""
    if not hits:
        return None
    return 1.0 if hits >= 0.99 * reads else math.log(0.01) / math.log(1 - hits / reads)


def time_to_solution(hits: float, reads: float, seconds: float) -> float | None:
    """The time that ``reads_to_solution`` takes."""
    needed = reads_to_solution(hits, reads)
    return None if needed is None else needed * seconds / reads
