"""Choose how a problem is put to a MILP solver, and fall back on the whole model."""

from __future__ import annotations

import math
from dataclasses import replace
from types import ModuleType

from quboard import limits
from quboard.engines.base import Clock, Outcome, Settings
from quboard.problems.base import Problem
from quboard.problems.magic import Magic
from quboard.problems.queens import Queens
from quboard.result import Method
from quboard.strategies.reduced import solve_reduced
from quboard.strategies.staged import solve_staged
from quboard.strategies.whole import solve_whole

_WHOLE_QUEENS = 24
_WHOLE_MAGIC = 3
_WHOLE_MAGIC_WITH_CLUES = 12
"""Up to this order, enough clues can bring the whole model within a solver's reach."""


def method_for(problem: Problem) -> Method:
    """The method that is tried first."""
    if isinstance(problem, Magic) and problem.n > _WHOLE_MAGIC:
        return "staged"
    if isinstance(problem, Queens) and problem.n > _WHOLE_QUEENS:
        # Greedy placing gets nowhere on a board that is mostly blocked.
        crowded = 2 * len(problem.blocked) > problem.variables
        return "full" if crowded and problem.nonzeros <= limits.NONZEROS else "reduced"
    return "full"


def solve_milp(problem: Problem, engine: ModuleType, settings: Settings, method: Method) -> Outcome:
    """Solve by the method. Only the whole model can prove that there is no solution."""
    clock = Clock(settings.time_limit)
    if method == "reduced" and isinstance(problem, Queens):
        outcome = solve_reduced(problem, engine, settings)
    elif method == "staged" and isinstance(problem, Magic):
        in_reach = not problem.plain and problem.n <= _WHOLE_MAGIC_WITH_CLUES
        share = replace(settings, time_limit=settings.time_limit / 2) if in_reach else settings
        outcome = solve_staged(problem, engine, share, problem.n if in_reach else math.inf)
    else:
        return solve_whole(problem, engine, settings)
    if outcome.status == "solved" or not clock.left:
        return outcome
    if problem.nonzeros > limits.NONZEROS:
        detail = "No part could be completed, and the whole model is too large to build."
        return replace(outcome, detail=detail)
    return solve_whole(problem, engine, clock.rest(settings))
