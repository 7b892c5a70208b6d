"""One checked answer."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from quboard.core.problem import Problem
from quboard.core.recipe import Recipe
from quboard.errors import InputError, naming_solver
from quboard.problems.registry import as_problem
from quboard.runs import auto
from quboard.runs.check import false_proof
from quboard.runs.execute import execute
from quboard.runs.result import Result
from quboard.runs.run import Run


def solve(
    problem: Any,
    solver: Any = "auto",
    *,
    full: bool = False,
    time_limit: float | None = None,
    seed: int = 0,
    formulation: str | None = None,
    weights: Mapping[str, float] | None = None,
    encoding: str | Mapping[str, str] | None = None,
    step: float | Mapping[str, float] | None = None,
    **options: Any,
) -> Result:
    """Solve a problem, and check the answer by the problem's own rules.

    Args:
        problem: A Quboard problem, a Pyomo, PuLP or dimod model, a matrix, a dict of pairs or a
            networkx graph.
        solver: A name from ``solvers()``, ``package.module:Class`` or a dimod sampler. ``auto``
            runs an exact solver and, where there is an objective, the annealer beside it.
        full: Give a MILP solver a puzzle's whole model, however large.
        time_limit: Seconds, which the annealer then uses up. By default there are 60, and the
            annealer stops when it has long stopped improving.
        seed: The same seed repeats a run, unless a time limit cuts it short.
        formulation: The QUBO for a solver that works on one. So are the next three.
        weights: Penalty weights by constraint, by group of constraints or for ``all``.
        encoding: How integers become bits: one name for all, or a dict by variable or group.
        step: The grid of continuous variables: one for all, or a dict by variable or group.
        **options: ``threads``, ``reads``, ``target`` (stop at this objective or better),
            ``paid_jobs`` (the most to send to D-Wave), and the solver's own, such as ``sweeps``.

    >>> import quboard
    >>> solve(quboard.Queens(4, pins=[(1, 2)])).solution.tolist()
    [2, 4, 1, 3]
    """
    recipe = Recipe.of(formulation, weights, None, encoding, step)
    return solve_as_described(
        as_problem(problem),
        solver,
        full=full,
        time_limit=time_limit,
        seed=seed,
        recipe=recipe,
        options=options,
    )


def solve_as_described(
    problem: Problem,
    solver: Any,
    *,
    full: bool,
    time_limit: float | None,
    seed: int,
    recipe: Recipe,
    options: Mapping[str, Any],
    cancel: threading.Event | None = None,
) -> Result:
    """``solve``, with the choices for the QUBO and the options each in one piece.

    Another thread may set ``cancel``, which ends the run as its deadline would.
    """
    is_auto = auto.is_auto(solver)
    chosen, why = auto.exact_choice(problem, full) if is_auto else (solver, "")
    run = Run.of(
        problem,
        chosen,
        time_limit=time_limit,
        seed=seed,
        full=full,
        recipe=recipe,
        options=auto.exact_options(options) if is_auto else options,
    )
    if not recipe.is_default and (is_auto or not run.solver.takes_qubo):
        raise InputError(
            f"{solver if is_auto else run.solver.name} uses no QUBO. Drop the formulation, "
            "weights, encoding and step, or use anneal."
        )
    if contradiction := problem.contradiction():
        return Result(
            problem=problem,
            solver="rules",
            status="infeasible",
            stop="contradiction",
            seed=seed,
            detail=contradiction,
        )
    result = auto.solve_with_annealer(run, cancel) if is_auto else execute(run, cancel=cancel)
    if result.status == "infeasible" and problem.known_solvable:
        with naming_solver(result.solver):
            raise false_proof(f"{problem} is not infeasible")
    return replace(result, detail=f"{why} {result.detail}".strip()) if why else result
