"""Drop parts of an infeasible problem until each that is left is needed."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from quboard.core.clock import Clock
from quboard.core.model import Array

_GROWTH = 4
"""Parts whose test ran out of time are tried again at the end, with this many times as long."""


@dataclass(frozen=True, eq=False)
class Feasibility:
    """Whether some parts can hold together.

    Attributes:
        status: ``later`` if time ran out, and ``unsure`` if more time would not help.
        broken: The parts that the solution breaks, if one is known.
    """

    status: Literal["feasible", "infeasible", "later", "unsure"]
    broken: Array | None = None


Test = Callable[[Array, Clock], Feasibility]
"""Decides on the parts that are flagged."""


class Shrinking:
    """A conflict that gets smaller. At any moment the test has shown ``kept`` to be infeasible."""

    def __init__(
        self, test: Test, trim: Callable[[Array], Array], kept: Array, clock: Clock
    ) -> None:
        self._test, self._trim, self._clock = test, trim, clock
        self.kept = trim(kept)
        self.needed = np.zeros(len(kept), bool)
        """The parts without which the test has found a solution."""
        self._unsure = np.zeros(len(kept), bool)

    @property
    def minimal(self) -> bool:
        return not (self.kept & ~self.needed).any()

    def steps(self, seconds: float) -> Iterator[None]:
        """Shrink until the time is up, and pause after each test. At first one gets ``seconds``."""
        while self._clock.left and (untried := self.kept & ~self.needed & ~self._unsure).any():
            yield from self._bisect(np.flatnonzero(untried), seconds)
            seconds *= _GROWTH

    def _bisect(self, parts: Array, seconds: float) -> Iterator[None]:
        """Try to drop all the parts at once, and failing that each half."""
        pending: list[tuple[Array, Array | None]] = [(parts, None)]
        while pending and self._clock.left:
            parts, broken = pending.pop()
            parts = parts[self.kept[parts] & ~self.needed[parts]]
            if not len(parts):
                continue
            finding = self._without(parts, broken, seconds)
            if finding.status == "feasible":
                broken = self._still_broken(finding, parts)
                self.needed[broken] |= len(broken) == 1
            if finding.status != "infeasible" and len(parts) > 1:
                pending += [(half, broken) for half in np.array_split(parts, 2)[::-1]]
            elif finding.status == "unsure":
                self._unsure[parts] = True
            yield

    def _still_broken(self, finding: Feasibility, dropped: Array) -> Array:
        """The kept parts that a solution breaks. Within the tolerance, it may break none."""
        if finding.broken is None or not self.kept[finding.broken].any():
            return dropped
        return finding.broken[self.kept[finding.broken]]

    def _without(self, parts: Array, broken: Array | None, seconds: float) -> Feasibility:
        """Drop the parts if the rest conflicts. ``broken`` is what an earlier solution breaks."""
        rest = self.kept.copy()
        rest[parts] = False
        if broken is not None and not rest[broken].any():
            return Feasibility("feasible", broken)
        rest = self._trim(rest)
        finding = self._test(rest, Clock(min(seconds, self._clock.left)))
        if finding.status == "infeasible":
            self.kept = rest
        return finding
