"""What ``tune`` finds: how each choice of weights did, and which to use."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from quboard.core.printable import Printable
from quboard.core.problem import Problem
from quboard.studies.tally import reads_to_solution, time_to_solution


@dataclass(frozen=True)
class Score:
    """How one choice did. A hit is a valid read that, if there is a target, reaches or beats it."""

    weights: dict[str, float]
    chain_strength: float | None = None
    reads: int = 0
    valid: int = 0
    hits: int = 0
    seconds: float = 0.0
    violations: int = 0
    """Broken groups of constraints, summed over the reads."""
    moves: str | None = None
    """Those of ``anneal``, which depend on whether the weights are proved safe."""

    @classmethod
    def pooled(cls, scores: Sequence[Score]) -> Score:
        """Several measurements of one choice as one."""
        names = "reads", "valid", "hits", "seconds", "violations"
        totals: dict[str, Any] = {name: sum(getattr(s, name) for s in scores) for name in names}
        return replace(scores[0], **totals)

    @property
    def choice(self) -> Score:
        """The choice alone, not yet measured."""
        return Score(self.weights, self.chain_strength)

    @property
    def tts99(self) -> float | None:
        return time_to_solution(self.hits, self.reads, self.seconds)

    @property
    def loss(self) -> float:
        """The log of the reads that a hit takes; without one, a worse value that favours near hits.

        It has no timing in it, so that a seed repeats the search.
        """
        if needed := reads_to_solution(self.hits, self.reads):
            return math.log(needed)
        return 50 + (self.violations - self.valid) / self.reads if self.reads else 1e6

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "valid_share": self.valid / max(self.reads, 1), "tts99": self.tts99}


@dataclass(frozen=True, kw_only=True)
class Tuning(Printable):
    """The winner and the starting weights, both measured again on fresh seeds.

    Attributes:
        problem: What was sampled, by ``solver``, in ``formulation`` and from ``seed``.
        trials: How many choices were measured.
        target: The objective that a read must reach or beat. With None, any valid read is a hit.
        default: How the starting weights did.
        tuned: How the winner of the search did.
        safe: Whether the winner's weights are known to be safe. If not, ``audit`` can tell.
        simulated: Whether the solver is a simulated chip.
    """

    problem: Problem
    solver: str
    formulation: str
    seed: int
    trials: int
    target: float | None
    default: Score
    tuned: Score
    safe: bool
    simulated: bool
    qubo_flags: list[str] = field(default_factory=list, repr=False)
    """The flags for the encodings and grids that the weights go with."""

    @property
    def conclusive(self) -> bool:
        """Whether any read was a hit. If none was, nothing can be said of the weights."""
        return bool(self.default.hits or self.tuned.hits)

    @property
    def improved(self) -> bool:
        differs = self.tuned.choice != self.default.choice
        return differs and self.tuned.hits > 0 and self.tuned.loss < self.default.loss

    @property
    def flags(self) -> list[str]:
        """The command-line flags for whichever of the two did better."""
        best = self.tuned if self.improved else self.default
        flags = ["--solver", self.solver, "--formulation", self.formulation, *self.qubo_flags]
        for group, weight in best.weights.items():
            flags += ["--weight", f"{group}={weight:.15g}"]
        if best.chain_strength:
            flags += ["--chain-strength", f"{best.chain_strength:.15g}"]
        return flags

    def to_json(self) -> dict[str, Any]:
        return {
            "schema": 1,
            **{key: value for key, value in vars(self).items() if key != "qubo_flags"},
            "problem": self.problem.describe(),
            "default": self.default.to_json(),
            "tuned": self.tuned.to_json(),
            "conclusive": self.conclusive,
            "improved": self.improved,
            "flags": self.flags,
        }
