"""HiGHS, handed a Model's arrays directly."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import highspy
import numpy as np
from scipy import sparse

from quboard.core.clock import Clock
from quboard.core.model import Array, Model
from quboard.core.solver import Outcome, Settings, no_point
from quboard.engines.highs_threads import use_threads
from quboard.engines.milp import Options, Reporter, conclude, highs_options, require_linear, start
from quboard.errors import SolverError

__all__ = ["Options", "solve", "solve_part", "start"]

_Status = highspy.HighsModelStatus
_ENDINGS = {
    _Status.kOptimal: "optimal",
    _Status.kInfeasible: "infeasible",
    _Status.kUnbounded: "unbounded",
    _Status.kUnboundedOrInfeasible: "unbounded",
    _Status.kTimeLimit: "time_limit",
    _Status.kObjectiveTarget: "target",
    _Status.kObjectiveBound: "option",
    _Status.kIterationLimit: "option",
    _Status.kSolutionLimit: "option",
    # HiGHS ends so when its own last check of a point fails.
    _Status.kSolveError: "precision",
    _Status.kUnknown: "precision",
}
_FOR_PARTS = {
    "mip_allow_cut_separation_at_nodes": False,
    "mip_allow_restart": False,
    "mip_detect_symmetry": False,
    "mip_find_analytic_centre": False,
    "mip_heuristic_run_feasibility_jump": False,
    "mip_heuristic_run_rens": False,
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_root_reduced_cost": False,
    "mip_lp_age_limit": 1,
    "mip_pool_age_limit": 1,
    "mip_pool_soft_limit": 1,
    "mip_pscost_minreliable": 0,
}
"""These leave out the work that pays only in a long solve."""
_SECONDS_BETWEEN_LOANS, _LOAN_SHARE = 0.1, 0.05
"""How often HiGHS asks for another solver's point, and the most of its time that this may take."""


def solve(model: Model, settings: Settings) -> Outcome:
    """Solve a model as it is, in HiGHS's floats: a linear one, or a convex one without integers."""
    return _solve(model, settings, {})


def solve_part(model: Model, settings: Settings, cutoff: float = math.inf) -> Outcome:
    """Solve one of many small models to minimise. Only points below the cutoff are looked for."""
    return _solve(model, settings, {**_FOR_PARTS, "objective_bound": cutoff})


def _solve(model: Model, settings: Settings, options: dict[str, Any]) -> Outcome:
    if model.variables.integer.any():
        require_linear(model)
    clock = Clock(settings.time_limit)
    highs = _build(model, {**highs_options(model, settings), **options})
    build_seconds = clock.spent
    if not clock.left:
        return conclude("time_limit", None, build_seconds, 0.0)
    if (point := _whole_start(model, settings.within(clock))) is not None:
        highs.setSolution(len(point), np.arange(len(point), dtype=np.int32), point.astype(float))
    _subscribe(highs, Reporter(model, settings))
    if settings.borrow is not no_point:
        _subscribe_to_borrow(highs, model, settings, clock)
    use_threads(settings.threads)
    highs.setOptionValue("time_limit", min(clock.left, highs.getOptions().time_limit))
    highs.run()
    status, info = highs.getModelStatus(), highs.getInfo()
    found = info.primal_solution_status == highspy.kSolutionStatusFeasible
    values = np.array(highs.getSolution().col_value) if found else None
    ending = _ENDINGS.get(status) or highs.modelStatusToString(status)
    if ending == "optimal" and not found:
        ending = "precision"
    bound = info.mip_dual_bound if info.valid and model.variables.integer.any() else None
    return conclude(ending, values, build_seconds, clock.spent - build_seconds, bound=bound)


def _build(model: Model, options: dict[str, Any]) -> Any:
    highs, matrix, variables = highspy.Highs(), model.matrix, model.variables
    for option, value in {"output_flag": False, **options}.items():
        if highs.setOptionValue(option, value) != highspy.HighsStatus.kOk:
            raise SolverError(f"does not know the HiGHS option {option}. Upgrade highspy.")
    loaded = highs.passModel(
        len(variables),
        len(model.lower),
        matrix.nnz,
        int(highspy.MatrixFormat.kRowwise),
        model.objective.sign,
        float(model.objective.constant),
        model.objective.linear,
        variables.lower,
        variables.upper,
        model.lower,
        model.upper,
        matrix.indptr,
        matrix.indices,
        matrix.data,
        variables.integer.astype(np.int32),
    )
    if model.objective.is_quadratic and loaded != highspy.HighsStatus.kError:
        # Its default adds a little curvature, which moves the optimum.
        highs.setOptionValue("qp_regularization_value", 0.0)
        hessian = sparse.tril(model.objective.symmetric, format="csc")
        triangular = int(highspy.HessianFormat.kTriangular)
        entries = hessian.indptr, hessian.indices, hessian.data
        loaded = highs.passHessian(len(variables), hessian.nnz, triangular, *entries)
    if loaded == highspy.HighsStatus.kError:
        raise SolverError("refused the model. Check the size of its coefficients.")
    return highs


def _whole_start(model: Model, settings: Settings) -> Array | None:
    """The start, completed. HiGHS would do that, but report the completion's bound as its own."""
    start = settings.start
    if start is None or len(start) == len(model.variables):
        return start
    rest = model.starting_with(start)
    return solve(rest, Settings(settings.time_limit, settings.seed, threads=settings.threads)).point


def _subscribe(highs: Any, reporter: Reporter) -> None:
    def on_point(event: Any) -> None:
        found = event.data_out
        values = np.array(found.mip_solution)
        reporter.point(values, found.objective_function_value, found.mip_dual_bound)

    if reporter.wanted:
        highs.cbMipImprovingSolution.subscribe(on_point)
        highs.cbMipInterrupt.subscribe(lambda event: reporter.bound(event.data_out.mip_dual_bound))


def _subscribe_to_borrow(highs: Any, model: Model, settings: Settings, clock: Clock) -> None:
    """Hand HiGHS the better points of a solver beside it. It checks them as it does its own."""
    wait = Clock()

    def on_request(event: Any) -> None:
        nonlocal wait
        if wait.left:
            return
        taken = Clock()
        lent = replace(settings.within(clock), start=settings.borrow())
        if (point := _whole_start(model, lent)) is not None:
            event.data_in.setSolution(point.astype(float))
        wait = Clock(max(_SECONDS_BETWEEN_LOANS, taken.spent / _LOAN_SHARE))

    highs.cbMipUserSolution.subscribe(on_request)
