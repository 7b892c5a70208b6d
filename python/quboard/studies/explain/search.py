"""The worker's job: find a conflict, make it smaller, and report each one that is confirmed."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from quboard.core.abilities import HasGivens
from quboard.core.clock import Clock
from quboard.core.model import Array
from quboard.core.solver import ignore
from quboard.runs.run import Run
from quboard.runs.work import begin
from quboard.runtime.events import Progress, emit
from quboard.studies.explain.parts import Givens, ModelParts
from quboard.studies.explain.shrink import Shrinking

_QUICK_SHARE = 0.3
"""The share of the time left that a quick test may take to make a conflict small."""
_LEAST_SECONDS, _PATIENCE = 1.0, 2
"""At first a test gets this long, or this many times as long as the first proof took."""


@dataclass(frozen=True, eq=False)
class Conflict:
    """How far the search has come.

    Attributes:
        parts: The positions of the parts that cannot hold together.
        imprecise: Whether the solver's arithmetic, and not the time limit, left something open.
        no_form: Which constraint the solver could not take, if that was the cause.
    """

    status: Literal["infeasible", "feasible", "unknown"]
    parts: Array
    minimal: bool = False
    imprecise: bool = False
    no_form: str = ""


UNKNOWN = Conflict("unknown", np.empty(0, int))


def find_conflict(run: Run) -> Conflict:
    engine, settings = begin(run)
    clock, settings = Clock(settings.time_limit), replace(settings, report=ignore)
    family = Givens if isinstance(run.problem, HasGivens) else ModelParts
    parts = family(run, engine, settings)
    for suspects in (_suspects(parts, clock), parts.every):
        if suspects is None:
            continue
        first_proof = Clock(clock.left)
        finding = parts.test(suspects, first_proof)
        if finding.status == "infeasible":
            seconds = max(_LEAST_SECONDS, _PATIENCE * first_proof.spent)
            conflict = _shrunk(Shrinking(parts.test, parts.trim, suspects, clock), seconds, clock)
            return replace(conflict, no_form=parts.doubt)
    if finding.status == "feasible":
        return replace(UNKNOWN, status="feasible")
    return replace(UNKNOWN, imprecise=finding.status == "unsure", no_form=parts.doubt)


def _suspects(parts: ModelParts | Givens, clock: Clock) -> Array | None:
    """A small conflict by the first quick test that sees one. It is still to be confirmed."""
    for test, kept in parts.leads():
        share = Clock(_QUICK_SHARE * clock.left)
        if test(kept, share).status == "infeasible":
            shrinking = Shrinking(test, parts.trim, kept, share)
            for _ in shrinking.steps(share.limit):
                _show_progress(shrinking)
            return shrinking.kept
    return None


def _shrunk(shrinking: Shrinking, seconds: float, clock: Clock) -> Conflict:
    reported = shrinking.kept
    emit(Conflict("infeasible", np.flatnonzero(reported)))
    for _ in shrinking.steps(seconds):
        _show_progress(shrinking)
        if shrinking.kept is not reported:
            reported = shrinking.kept
            emit(Conflict("infeasible", np.flatnonzero(reported)))
    imprecise = not shrinking.minimal and clock.left > 0
    return Conflict("infeasible", np.flatnonzero(reported), shrinking.minimal, imprecise)


def _show_progress(shrinking: Shrinking) -> None:
    size, needed = shrinking.kept.sum(), (shrinking.kept & shrinking.needed).sum()
    emit(Progress(f"a conflict of {size:,}, of which {needed:,} must stay"))
