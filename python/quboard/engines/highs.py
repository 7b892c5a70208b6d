"""HiGHS, handed a Model's arrays directly."""

from __future__ import annotations

import importlib

import highspy
import numpy as np

from quboard.engines.base import Clock, Outcome, Settings
from quboard.engines.milp import conclude, highs_options
from quboard.errors import SolverError
from quboard.model import Model

_Status = highspy.HighsModelStatus
_ENDINGS = {
    _Status.kOptimal: "optimal",
    _Status.kInfeasible: "infeasible",
    # Every variable is bounded, so this can only mean infeasible.
    _Status.kUnboundedOrInfeasible: "infeasible",
    _Status.kTimeLimit: "time_limit",
}


def start(backend: str) -> None:
    """Load what building a Model needs, so that the first solve is not charged for it."""
    importlib.import_module("scipy.sparse")


def solve(model: Model, settings: Settings) -> Outcome:
    clock, highs, matrix = Clock(settings.time_limit), highspy.Highs(), model.matrix
    for option, value in {"output_flag": False, **highs_options(model, settings)}.items():
        if highs.setOptionValue(option, value) != highspy.HighsStatus.kOk:
            raise SolverError(f"does not know the HiGHS option {option}. Upgrade highspy.")
    loaded = highs.passModel(
        len(model.variables),
        len(model.lower),
        matrix.nnz,
        int(highspy.MatrixFormat.kRowwise),
        model.sign,
        0.0,
        model.objective,
        *model.bounds(),
        model.lower,
        model.upper,
        matrix.indptr,
        matrix.indices,
        matrix.data,
        np.ones(len(model.variables), np.int32),
    )
    if loaded == highspy.HighsStatus.kError:
        raise SolverError("refused the model. Check the size of its coefficients.")
    build_seconds = clock.spent
    highs.setOptionValue("time_limit", clock.left)
    highs.run()
    status = highs.getModelStatus()
    found = highs.getInfo().primal_solution_status == highspy.kSolutionStatusFeasible
    values = np.array(highs.getSolution().col_value) if found else None
    ending = _ENDINGS.get(status) or highs.modelStatusToString(status)
    return conclude(ending, values, build_seconds, clock.spent - build_seconds)
