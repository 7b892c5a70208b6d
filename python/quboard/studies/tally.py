"""Count the valid reads, and turn the counts into statistics."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from quboard.model import Array
from quboard.problems.base import Problem
from quboard.qubo.own import row_labels
from quboard.qubo.qubo import Qubo


@dataclass(frozen=True)
class Tally:
    """A stack of reads, held against the problem's own rules."""

    solutions: list[Any]
    """The distinct valid solutions."""
    counts: list[int]
    broken: dict[str, int]
    """For each group of rows, how many reads break it."""
    failed: Array | None
    """The first read that is not valid, as a point of the whole model."""

    @property
    def valid(self) -> int:
        return sum(self.counts)

    def hits(self, problem: Problem, optimum: float | None) -> int:
        """The reads that are valid and, where there is an objective, reach the optimum."""
        if not problem.optimises:
            return self.valid
        values = (problem.objective(solution) or 0.0 for solution in self.solutions)
        reached = (optimum is not None and math.isclose(v, optimum, rel_tol=1e-12) for v in values)
        return sum(reads for reads, hit in zip(self.counts, reached, strict=True) if hit)


def tally(problem: Problem, qubo: Qubo, states: Array) -> Tally:
    penalties, labels = qubo.penalties, row_labels(qubo.penalties)
    groups = {name: labels == name for name in dict.fromkeys(labels)}
    broken: Counter[str] = Counter()
    seen: Counter[bytes] = Counter()
    failed = None
    for batch in qubo.batches(states):
        missed = penalties.misses(batch) > 0
        broken.update(
            {name: int(missed[:, rows].any(axis=1).sum()) for name, rows in groups.items()}
        )
        bad = missed.any(axis=1)
        if failed is None and bad.any():
            failed = penalties.points(batch[bad][:1])[0]
        seen.update(
            bits.tobytes() for bits in np.packbits(batch[~bad, : len(penalties.free)], axis=1)
        )
    solutions, counts = [], []
    for bits, reads in seen.most_common():
        state = np.unpackbits(np.frombuffer(bits, np.uint8), count=len(penalties.free))
        solution = problem.decode(penalties.points(state[None])[0])
        if problem.violations(solution):
            # The rows hold, so what is broken is a soft pin.
            broken["pins"] += reads
        else:
            solutions.append(solution)
            counts.append(reads)
    return Tally(solutions, counts, dict((+broken).most_common()), failed)


def wilson_interval(hits: int, reads: int) -> tuple[float, float]:
    """The 95% confidence interval of a share."""
    z2 = 1.959964**2
    half = math.sqrt(z2 * (hits * (reads - hits) / max(reads, 1) + z2 / 4))
    return max(0.0, (hits + z2 / 2 - half) / (reads + z2)), min(
        1.0, (hits + z2 / 2 + half) / (reads + z2)
    )


def time_to_solution(hits: float, reads: float, seconds: float) -> float | None:
    """The time to see a success with 99% confidence, and at least one read's; None without any."""
    if not hits:
        return None
    needed = 1 if hits >= 0.99 * reads else math.log(0.01) / math.log(1 - hits / reads)
    return needed * seconds / reads
