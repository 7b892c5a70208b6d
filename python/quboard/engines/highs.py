"""HiGHS, handed a Model's arrays directly."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import highspy
import numpy as np
from scipy import sparse

from quboard.core.clock import Clock
from quboard.core.model import Array, Model
from quboard.core.solver import Outcome, Settings, ignore
from quboard.engines.highs_threads import use_threads
from quboard.engines.milp import Options, Reporter, conclude, highs_options, require_linear, start
from quboard.errors import SolverError

__all__ = ["Options", "solve", "start"]

_Status = highspy.HighsModelStatus
_ENDINGS = {
    _Status.kOptimal: "optimal",
    _Status.kInfeasible: "infeasible",
    _Status.kUnbounded: "unbounded",
    _Status.kUnboundedOrInfeasible: "unbounded",
    _Status.kTimeLimit: "time_limit",
    _Status.kObjectiveTarget: "target",
    # HiGHS ends so when its own last check of a point fails.
    _Status.kSolveError: "precision",
    _Status.kUnknown: "precision",
}


def solve(model: Model, settings: Settings) -> Outcome:
    """Solve a model as it is, in HiGHS's floats: a linear one, or a convex one without integers."""
    if model.variables.integer.any():
        require_linear(model)
    clock = Clock(settings.time_limit)
    highs = _build(model, settings)
    build_seconds = clock.spent
    if not clock.left:
        return conclude("time_limit", None, build_seconds, 0.0)
    if (point := _whole_start(model, settings.within(clock))) is not None:
        highs.setSolution(len(point), np.arange(len(point), dtype=np.int32), point.astype(float))
    _subscribe(highs, Reporter(model, settings))
    use_threads(settings.threads)
    highs.setOptionValue("time_limit", clock.left)
    highs.run()
    status, info = highs.getModelStatus(), highs.getInfo()
    found = info.primal_solution_status == highspy.kSolutionStatusFeasible
    values = np.array(highs.getSolution().col_value) if found else None
    ending = _ENDINGS.get(status) or highs.modelStatusToString(status)
    if ending == "optimal" and not found:
        ending = "precision"
    bound = info.mip_dual_bound if info.valid and model.variables.integer.any() else None
    return conclude(ending, values, build_seconds, clock.spent - build_seconds, bound=bound)


def _build(model: Model, settings: Settings) -> Any:
    highs, matrix, variables = highspy.Highs(), model.matrix, model.variables
    for option, value in {"output_flag": False, **highs_options(model, settings)}.items():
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
    start, variables = settings.start, model.variables
    if start is None or len(start) == len(variables):
        return start
    lower, upper = variables.lower.copy(), variables.upper.copy()
    lower[: len(start)] = upper[: len(start)] = start
    rest = replace(model, variables=replace(variables, lower=lower, upper=upper))
    return solve(rest, replace(settings, start=None, target=None, report=ignore)).point


def _subscribe(highs: Any, reporter: Reporter) -> None:
    def on_point(event: Any) -> None:
        found = event.data_out
        values = np.array(found.mip_solution)
        reporter.point(values, found.objective_function_value, found.mip_dual_bound)

    if reporter.wanted:
        highs.cbMipImprovingSolution.subscribe(on_point)
        highs.cbMipInterrupt.subscribe(lambda event: reporter.bound(event.data_out.mip_dual_bound))
