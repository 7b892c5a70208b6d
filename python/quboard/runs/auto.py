"""The solver ``auto``: the solver that suits a problem, or annealing beside an exact solver."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from typing import Any

from quboard.core.problem import Problem
from quboard.engines import registry
from quboard.errors import InputError
from quboard.problems.puzzle import Puzzle
from quboard.runs.execute import execute
from quboard.runs.portfolio import Portfolio
from quboard.runs.result import Result
from quboard.runs.run import Run

NAME, EXACT, HEURISTIC = "auto", "highs", "anneal"

_MOST_PRODUCTS = 200_000
"""With more, a MILP solver does not finish the first relaxation of the linearised model."""


def is_auto(solver: Any) -> bool:
    return isinstance(solver, str) and solver == NAME


def exact_solver(problem: Problem, full: bool) -> str:
    """Search where the givens make a puzzle hard, and HiGHS everywhere else."""
    return "search" if isinstance(problem, Puzzle) and problem.suits_search and not full else EXACT


def exact_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options given to ``auto``, which are those of its exact solver."""
    return {key.removeprefix(f"{NAME}."): value for key, value in options.items()}


def suits_exact_solver(problem: Problem) -> bool:
    """Whether a MILP solver can be expected to give so much as a bound."""
    return problem.nonzeros <= _MOST_PRODUCTS or problem.product_count <= _MOST_PRODUCTS


def solve_with_annealer(exact: Run, cancel: threading.Event | None = None) -> Result:
    """Do the exact solver's run. Where there is an objective, the annealer runs beside it."""
    problem = exact.problem
    if exact.full or not problem.optimises:
        return execute(exact, cancel=cancel)
    shared = {key: value for key, value in exact.given.items() if key in ("threads", "target")}
    heuristic = Run(problem, registry.find(HEURISTIC), exact.settings, shared)
    if suits_exact_solver(problem):
        return Portfolio(exact, heuristic, cancel or threading.Event()).solve(NAME)
    try:
        return execute(heuristic, cancel=cancel)
    except InputError:
        # Such as a continuous variable, which the annealer does not take.
        return execute(exact, cancel=cancel)
