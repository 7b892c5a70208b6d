"""The bridge to the Julia package: JuMP with HiGHS or Cbc, through juliacall."""

from __future__ import annotations

import os
from functools import cache
from typing import Any

import numpy as np

from quboard.engines import julia_env
from quboard.engines.base import Outcome, Settings
from quboard.engines.milp import wants_presolve
from quboard.errors import SolverError, SolverUnavailable, one_line
from quboard.model import Array, Family, Model, Rows
from quboard.problems.base import Puzzle
from quboard.problems.queens import Queens


@cache
def _julia() -> Any:
    """Start Julia and load the package, once for the process."""
    environment = julia_env.find()
    if environment is None:
        raise SolverUnavailable(f"is not ready: {julia_env.missing()}")
    # With both of these set, juliacall never asks juliapkg to resolve, so it cannot download.
    os.environ[julia_env.EXE] = environment.executable
    os.environ[julia_env.PROJECT] = str(environment.project)
    # Only this process's parent takes Ctrl-C, and Julia's threads need its own handlers.
    os.environ["PYTHON_JULIACALL_HANDLE_SIGNALS"] = "yes"
    os.environ.setdefault("PYTHON_JULIACALL_STARTUP_FILE", "no")
    try:
        from juliacall import Main

        Main.seval("path -> push!(LOAD_PATH, path)")(str(julia_env.shipped("julia")))
        Main.seval("import Quboard")
    except Exception as error:
        raise SolverUnavailable(
            f"could not start Julia: {one_line(error, 200)} Check the project "
            f"{environment.project}, or delete it and run: quboard setup julia"
        ) from None
    return Main


@cache
def start(backend: str) -> None:
    """Start Julia, and cross the bridge once by each entry so that no solve pays for compiling."""
    from quboard.problems.magic import Magic

    settings = Settings(3600, backend=backend, read_back=True)
    for puzzle in (Queens(4, [(1, 2)]), Magic(1)):
        solve_puzzle(puzzle, settings)
    solve(Queens(4).model(), Settings(3600, backend=backend))


def _vector(values: Array, kind: type) -> Any:
    """A NumPy array as a Julia Vector, in one copy."""
    return _julia().Vector(np.ascontiguousarray(values, kind).ravel())


def _options(settings: Settings, presolve: bool, read_back: bool) -> tuple[Any, ...]:
    return settings.backend, float(settings.time_limit), settings.seed, presolve, read_back


def solve(model: Model, settings: Settings) -> Outcome:
    matrix = model.matrix.sorted_indices()
    whole = (_vector(a, np.int64) for a in (matrix.indptr, matrix.indices, model.fixed))
    costs = model.sign * model.objective
    real = (_vector(a, np.float64) for a in (matrix.data, model.lower, model.upper, costs))
    options = _options(settings, wants_presolve(model), False)
    return outcome(*_julia().Quboard.bridge_binary(*whole, *real, *options))


def solve_puzzle(puzzle: Puzzle, settings: Settings) -> Outcome:
    """Solve a whole puzzle from the Julia package's own formulation."""
    package, pins = _julia().Quboard, _vector(puzzle.pins, np.int64)
    options = _options(settings, not isinstance(puzzle, Queens), settings.read_back)
    if isinstance(puzzle, Queens):
        blocked = _vector(puzzle.blocked, np.int64)
        return outcome(*package.bridge_queens(puzzle.n, pins, blocked, *options))
    return outcome(*package.bridge_magic(puzzle.n, pins, *options))


def outcome(status: Any, stop: Any, point: Any, build: float, solve: float, built: Any) -> Outcome:
    """What the Julia package returns, as an Outcome."""
    if status not in ("solved", "feasible", "infeasible", "unknown"):
        raise SolverError(f"returned the unknown status {status}. Reinstall Quboard.")
    values = np.array(point, np.int8) if status in ("solved", "feasible") else None
    model = None if built is None else _model(*built)
    return Outcome(status, stop, values, build_seconds=build, solve_seconds=solve, built=model)


def _model(variable_names: str, row_names: str, *arrays: Any) -> Model:
    fixed, row, column, coefficient, lower, upper = (np.array(a) for a in arrays)
    variables = Family.labelled("x", variable_names.split("\n"))
    family = Family.labelled("all", row_names.split("\n"))
    rows = Rows.of(family, row - 1, column - 1, len(variables), (lower, upper), coefficient)
    return Model.of(variables, [rows], fixed=fixed)
